"""A row under `a2t-strong` or `a2t-turbo`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from textattack_a2t.components.constraints import BatchedConstraint, SamePartOfSpeech
from textattack_a2t.components.rough import Rough
from textattack_a2t.components.row import Row
from textattack_a2t.components.span_text import SpanText, columns_of
from textattack_a2t.components.strict import CloseWords, StrictWords
from textattack_a2t.engine import edits
from textattack_a2t.engine.edits import Edits, Swap
from textattack_a2t.engine.scheduler import Service, Steps, ask
from textattack_a2t.engine.search import Outcome, Scored
from textattack_a2t.engine.strong import strong_search
from textattack_a2t.engine.turbo import turbo_search

_WORD_LEVEL = (SamePartOfSpeech, StrictWords, CloseWords)
_TOO_ROUGH = 0.2  # A difference in probability, on the original text.
_CLOSE = 0.1  # Between the two likeliest classes, within which a rough answer may be on the wrong side.


class EditRow(Row):
    """The engine's `EditSpace`."""

    _order: list[int] | None = None

    @property
    def length(self) -> int:
        return self._original.num_words - len(self._original.unread)

    @property
    def is_long(self) -> bool:
        column_of, unread = self._original.source.column_of, self._original.unread
        edited = {column_of[index] for index in self.editable(self._original)}
        return sum(column in edited and index not in unread for index, column in enumerate(column_of)) > edits.LONG

    @property
    def had_candidates(self) -> bool:
        return self._words_with_candidates > 0

    def rank(self) -> Steps[list[int]]:
        if self._order is None:
            self._order = yield from super().rank()
        return self._order

    def swaps(self, indices: Sequence[int]) -> Steps[list[Swap]]:
        texts = yield from self._proposed(self._original, indices)
        cheap = [constraint for constraint in self._attack.constraints if isinstance(constraint, _WORD_LEVEL)]
        texts = yield from self._passing(cheap, self._original, texts)
        return [swaps[0] for swaps in map(_edits_in, texts) if len(swaps) == 1]

    def screen(self, swaps: Sequence[Swap]) -> Steps[list[float]]:
        source = self._original.source
        unchanged = [Swap(place, source.words[place]) for place, _ in swaps]
        asked = list(dict.fromkeys([*swaps, *unchanged]))
        outputs = yield from self._outputs(self._predict, [edits.window(source, *swap) for swap in asked])
        self._screens += len(asked)
        odds = {
            swap: edits.odds(float(self._goal._get_score(output, self._original)))
            for swap, output in zip(asked, outputs, strict=True)
        }
        return [odds[swap] - odds[base] for swap, base in zip(swaps, unchanged, strict=True)]

    def edited(self, swaps: Iterable[Swap]) -> SpanText:
        text = self._original.swapped(dict(swaps))
        text.attack_attrs["last_transformation"] = self._attack.transformation
        return text

    def edits_of(self, scored: Scored) -> Edits:
        return _edits_in(scored.candidate.attacked_text)

    def _called(self, constraint: Any, texts: list[SpanText], reference: SpanText) -> list[SpanText]:
        """Some of TextAttack's constraints look at only one new word, so each of a text's must pass as the newest."""
        passed = super()._called(constraint, texts, reference)
        if isinstance(constraint, BatchedConstraint) or not self.separable:
            return passed

        def passes_as_newest(swap: Swap, others: Edits) -> bool:
            parent = self.edited(other for other in others if other != swap)
            child = parent.replace_word_at_index(*swap)
            child.attack_attrs["last_transformation"] = self._attack.transformation
            return bool(
                constraint.call_many([child], self._original if constraint.compare_against_original else parent)
            )

        return [
            text
            for text in passed
            if len(text.attack_attrs["newly_modified_indices"]) < 2
            or all(passes_as_newest(swap, _edits_in(text)) for swap in _edits_in(text))
        ]


class StrongRow(EditRow):
    def _solve(self, original: Scored) -> Steps[tuple[Outcome, Scored]]:
        self._known: dict[tuple[str, ...], Scored] = {}
        return strong_search(self, original)

    def score(self, candidates: Sequence[SpanText]) -> Steps[list[Scored]]:
        """Its stages meet some texts twice, which costs no second query."""
        keys = list(map(columns_of, candidates))
        new = {key: text for key, text in zip(keys, candidates, strict=True) if key not in self._known}
        self._known.update(zip(new, (yield from super().score(list(new.values()))), strict=False))
        return [self._known[key] for key in keys if key in self._known]


class TurboRow(EditRow):
    """Searches on rough answers. Only a text that the model itself and the exact constraints confirm fools it."""

    def __init__(self, rough: Rough, *row: Any) -> None:
        super().__init__(*row)
        self._rough = rough

    def _solve(self, original: Scored) -> Steps[tuple[Outcome, Scored]]:
        start = yield from self._start(original)
        outcome, best = yield from turbo_search(self, start)
        if outcome == "succeeded":
            return outcome, best
        if self._goal.maximizable and best is not start:
            best = yield from self._confirmed(best, rough=self._batched_goal)
            return outcome, max(original, best, key=lambda scored: scored.score)
        return outcome, original  # The best text has no exact answer.

    def _start(self, original: Scored) -> Steps[Scored]:
        """Rough scores are compared with a rough start. If that is far off, the row is searched exactly."""
        if self._rough.predict is None or not self._batched_goal:
            return original
        [output] = yield from ask(self._rough.predict, [columns_of(self._original)])
        self._screens += 1
        if not abs(output.numpy() - original.candidate.raw_output).max() < _TOO_ROUGH:
            self._rough.warn_of_error()
            return original
        self._predict = self._rough.predict
        return original._replace(score=float(self._goal._get_score(output, self._original)))

    def check(self, current: Scored, candidates: list[SpanText]) -> Steps[list[SpanText]]:
        return self._passing(self._rough.constraints, current.candidate.attacked_text, candidates)

    def score(self, candidates: Sequence[SpanText]) -> Steps[list[Scored]]:
        if self._goal.query_budget - self._goal.num_queries < 2 * len(candidates):
            self._predict = self._victim.predict  # The budget might not cover the confirmations.
        scored = yield from super().score(candidates)
        rough = self._predict is self._rough.predict
        hopes = [n for n, one in enumerate(scored) if one.fools or (rough and _is_close(one.candidate.raw_output))]
        answers = [one._replace(fools=False) for one in scored]
        for number in sorted(hopes, key=lambda n: (not scored[n].fools, -scored[n].similarity)):
            answers[number] = yield from self._confirmed(scored[number], rough=rough)
            if answers[number].fools:
                break
        return answers

    def _outputs(self, predict: Service, rows: list[tuple[str, ...]]) -> Steps[list[Any]]:
        if predict is self._rough.predict:
            outputs = yield from ask(predict, rows)
            if all(math.isfinite(output.sum()) for output in outputs):
                return outputs
            self._rough.warn_of_error()
            predict = self._predict = self._victim.predict
        return (yield from super()._outputs(predict, rows))

    def _confirmed(self, hope: Scored, *, rough: bool) -> Steps[Scored]:
        text = hope.candidate.attacked_text
        approximated = [c for c in self._attack.constraints if c not in self._rough.constraints]
        if (yield from self._passing(approximated, text.attack_attrs["previous_attacked_text"], [text])):
            if not rough:
                return hope
            if exact := (yield from self._scored([text], self._victim.predict)):
                return exact[0]
        return hope._replace(score=-math.inf, fools=False)


def _edits_in(text: SpanText) -> Edits:
    return tuple(Swap(place, text.words[place]) for place in sorted(text.attack_attrs["modified_indices"]))


def _is_close(probabilities: Any) -> bool:
    first, second = sorted(probabilities, reverse=True)[:2]
    return first - second < _CLOSE
