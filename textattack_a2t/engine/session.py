"""One row under a plan. Every search takes its steps here, where the budget, the cache and the counts are."""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.plan import Plan
from textattack_a2t.engine.runtime.frozen import Context, MarginGradient
from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.text import Columns, Edit, spliced
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError

Outcome = Literal["succeeded", "failed", "out_of_budget", "skipped", "not_attackable"]
LONG = 60  # Words, past which a window is much cheaper than the text.
_REACH = 4  # Words on each side of an edit, in a window.
_CONTEXT = 200  # Characters that it keeps of a pair's other text.


class Scored(NamedTuple):
    """A text that the victim has been asked about."""

    candidate: Candidate
    margin: float
    fools: bool
    logits: np.ndarray

    @property
    def similarity(self) -> float:
        """Of two texts that are otherwise alike, the one with less padding is the more similar."""
        padding = sum(len(edit.new) for edit in self.candidate.edits if edit.place < 0)
        return (self.candidate.similarity or 0.0) - 1e-6 * padding


Found = tuple[Outcome, Scored]


class Session:
    def __init__(self, plan: Plan, row: Row) -> None:
        self.plan, self.row, self.goal, self.original = plan, row, plan.goal(row), Candidate(row)
        # A search may put rough stand-ins here. `doubt` is the margin within which one may be on the wrong side.
        self.victim, self.stand_ins, self.doubt = plan.victim, dict[Check, Check](), 0.0
        self.queries = self.screens = self.repeats = 0  # A repeat was answered from the cache.
        self.offers: dict[int, bool] = {}  # Whether each place that was tried had a candidate.
        self.separable = True  # False once a proposer has made several edits at once, which must stay together.
        self._answers: dict[tuple[Victim, Hashable], np.ndarray] = {}
        self._editable: tuple[Candidate | None, set[int]] = (None, set())
        self._order: list[int] | None = None
        self._frozen: Context | None = None

    def run(self) -> Steps[Found]:
        logits = yield from self.query([self.original], self.victim)
        skipped = self.goal.skips(self.original, logits)
        [self.start] = self._judged([self.original], logits)
        return ("skipped", self.start) if skipped else (yield from self.plan.search(self, self.start))

    @property
    def length(self) -> int:
        """The words that the victim reads."""
        return len(self.row.text.words) - len(self.row.unread)

    @cached_property
    def is_long(self) -> bool:
        """Whether the columns under attack are, so that screening on windows pays."""
        if self.plan.victim.metered:
            return False
        column_of = self.row.text.column_of
        edited = {column_of[place] for place in self.editable_words()}
        return sum(column in edited and index not in self.row.unread for index, column in enumerate(column_of)) > LONG

    @property
    def is_label_only(self) -> bool:
        return self.plan.victim.gives_no_scores(self.start.logits)

    def editable(self, candidate: Candidate) -> set[int]:
        if self._editable[0] is not candidate:
            self._editable = candidate, self.plan.editable(candidate)
        return self._editable[1]

    def editable_words(self) -> list[int]:
        return sorted(place for place in self.editable(self.original) if place >= 0)

    def rank(self) -> Steps[list[int]]:
        """Editable places by falling importance. The text's ends, which have no rank, come first."""
        if self._order is None:
            words = yield from self.plan.ranking(self)
            self._order = [*sorted(place for place in self.editable(self.original) if place < 0), *words]
        return self._order

    def propose(self, current: Candidate, places: Sequence[int]) -> Steps[list[Candidate]]:
        """T(x*, i): the texts with one of these places edited."""
        slots = [(current, place) for place in places if place in self.editable(current)]
        found: dict[int, list[Candidate]] = {place: [] for _, place in slots}
        for proposer, _ in self.plan.sources:
            if own := [slot for slot in slots if proposer.at_ends == (slot[1] < 0)]:
                offers = (yield from ask(proposer.propose, own)) if proposer.batched else proposer.propose(own)
                for (_, place), offered in zip(own, offers, strict=True):
                    seen = {current.columns, *(candidate.columns for candidate in found[place])}
                    found[place] += [candidate for candidate in offered if candidate.columns not in seen]
        self.offers.update((place, bool(offered)) for place, offered in found.items())
        proposed = [candidate for candidates in found.values() for candidate in candidates]
        self.separable &= all(len(candidate.new) == 1 for candidate in proposed)
        return proposed

    def offering(self, places: list[int]) -> Steps[list[int]]:
        """Those that have an edit, unless it would take a model to tell."""
        if any(proposer.batched for proposer, _ in self.plan.sources):
            return places
        offering = {edit.place for edit in (yield from self.swaps(places))}
        return sorted(offering) if self.separable else places

    def check(self, candidates: list[Candidate], checks: Iterable[Check] | None = None) -> Steps[list[Candidate]]:
        """Those that pass the plan's checks or their stand-ins, or else exactly these `checks`."""
        candidates = [candidate for candidate in candidates if not candidate.overlaps]
        for own in self.plan.checks if checks is None else checks:
            check, kinds = self.stand_ins.get(own, own) if checks is None else own, self.plan.checks[own]
            judged = asked = candidates
            if len(kinds) < len(self.plan.sources):
                judged = [candidate for candidate in candidates if any(edit.kind in kinds for edit in candidate.new)]
                asked = [_only(candidate, kinds) for candidate in judged]
            if asked:
                verdicts = (yield from ask(check.accept, asked)) if check.batched else check.accept(asked)
                if not all(verdicts):
                    refused = {candidate for candidate, passed in zip(judged, verdicts, strict=True) if not passed}
                    candidates = [candidate for candidate in candidates if candidate not in refused]
        return candidates

    def score(self, candidates: Sequence[Candidate]) -> Steps[list[Scored]]:
        """As many of them, from the first, as the budget allows. Only a confirmed one fools the victim."""
        if self.plan.budget - self.queries < 2 * len(candidates):
            self.victim = self.plan.victim  # The budget might not cover the confirmations.
        scored, rough = (yield from self._scored(candidates, self.victim)), self.victim is not self.plan.victim
        if not rough and not self.stand_ins:
            return scored
        hopes = [n for n, one in enumerate(scored) if one.fools or (rough and self.goal.gap(one.logits) < self.doubt)]
        answers = [one._replace(fools=False) for one in scored]
        for number in sorted(hopes, key=lambda n: (not scored[n].fools, -scored[n].similarity)):
            answers[number] = yield from self.confirmed(scored[number])
            if answers[number].fools:
                break
        return answers

    def confirmed(self, hope: Scored) -> Steps[Scored]:
        """By the victim itself and the exact checks."""
        exact = yield from self._scored((yield from self.check([hope.candidate], self.stand_ins)), self.plan.victim)
        return exact[0] if exact else hope._replace(margin=-math.inf, fools=False)

    def query(self, candidates: Sequence[Candidate], victim: Victim) -> Steps[np.ndarray]:
        known, keys = self._answers, []
        new: dict[tuple[Victim, Hashable], Columns] = {}
        for candidate, form in zip(candidates, self._forms(candidates), strict=True):
            if (key := (victim, form)) not in known and key not in new:
                if self.queries + len(new) >= self.plan.budget:
                    break
                new[key] = candidate.columns
            keys.append(key)
        self.repeats += len(keys) - len(new)
        if new:
            known.update(zip(new, (yield from self._logits(list(new.values()), victim)), strict=True))
            self.queries += len(new)
        return np.array([known[key] for key in keys])

    def swaps(self, places: Sequence[int]) -> Steps[list[Edit]]:
        """The edits of these places of the original that pass the checks on single words."""
        proposed = yield from self.propose(self.original, places)
        allowed = yield from self.check(proposed, [check for check in self.plan.checks if check.on_words])
        return [candidate.new[0] for candidate in allowed if len(candidate.new) == 1]

    def edited(self, edits: Iterable[Edit]) -> Candidate:
        return self.original.plus(*edits)

    def freeze(self) -> Steps[Context]:
        """One forward and backward pass over the original, which serves the ranking and all the screening."""
        if self._frozen is None:
            asked: tuple[Columns, MarginGradient] = self.original.columns, self.goal.margin_gradient
            [context] = yield from ask(self.victim.freeze, [asked])
            if self.victim is self.plan.victim:
                self.require_finite(context.gradient, "gradients")
            self._frozen, self.screens = context, self.screens + 1
        return self._frozen

    def use_exact(self) -> None:
        self.victim, self._frozen = self.plan.victim, None

    def screen(self, edits: Sequence[Edit]) -> Steps[list[float]]:
        """What each would add to the original's margin, roughly. These passes are no queries."""
        local = [edit for edit in edits if edit.place >= 0] if self.plan.frozen else []
        gains = {}
        if local:
            context = yield from self.freeze()
            texts = [spliced(self.original.columns, [edit]) for edit in local]
            [found] = yield from ask(self.victim.estimate, [(context, self.original.columns, texts)])
            gains, self.screens = (
                dict(zip(local, np.nan_to_num(found).tolist(), strict=True)),
                self.screens + len(local),
            )
        rest = [edit for edit in edits if edit not in gains]
        gains.update(zip(rest, (yield from self._on_windows(rest)), strict=True))
        return [gains[edit] for edit in edits]

    def _forms(self, candidates: Sequence[Candidate]) -> Sequence[Hashable]:
        texts = [candidate.columns for candidate in candidates]
        return self.plan.victim.as_read(texts) if self.plan.respells else texts if self.plan.cached else candidates

    def _on_windows(self, edits: Sequence[Edit]) -> Steps[list[float]]:
        columns = self.row.text.columns
        undone = [edit._replace(new=columns[edit.column][edit.start : edit.end], kind="") for edit in edits]
        if not (asked := list(dict.fromkeys([*edits, *undone]))):
            return []
        logits = yield from self._logits([self._window(edit) for edit in asked], self.victim)
        self.screens += len(asked)
        margins = dict(zip(asked, self.goal.judge([self.original] * len(asked), logits)[0], strict=True))
        return [margins[edit] - margins[base] for edit, base in zip(edits, undone, strict=True)]

    def require_finite(self, values: np.ndarray, what: str) -> None:
        if not np.isfinite(values).all():
            raise A2TError(
                f"{self.row.title}: the model's {what} are NaN or infinite. Check its weights, or run it in float32."
            )

    def _logits(self, texts: list[Columns], victim: Victim) -> Steps[np.ndarray]:
        logits = yield from ask(victim.predict, texts)
        if victim is not self.plan.victim and not np.isfinite(logits).all():  # Fewer bits can overflow.
            self.victim = self.plan.victim
            logits = yield from ask(self.victim.predict, texts)
        self.require_finite(logits, "outputs")
        return logits

    def _scored(self, candidates: Sequence[Candidate], victim: Victim) -> Steps[list[Scored]]:
        logits = yield from self.query(candidates, victim)
        return self._judged(candidates[: len(logits)], logits) if len(logits) else []

    def _judged(self, candidates: Sequence[Candidate], logits: np.ndarray) -> list[Scored]:
        return list(map(Scored, candidates, *self.goal.judge(candidates, logits), logits))

    def _window(self, edit: Edit) -> Columns:
        text, column = self.row.text, self.row.text.columns[edit.column]
        if edit.place < 0:
            return spliced(text.columns, [edit])
        near = range(max(0, edit.place - _REACH), min(len(text.words), edit.place + _REACH + 1))
        spans = [text.span(index) for index in near if text.column_of[index] == edit.column]
        cut = column[spans[0][1] : edit.start] + edit.new + column[edit.end : spans[-1][2]]
        return tuple(cut if number == edit.column else other[:_CONTEXT] for number, other in enumerate(text.columns))


def _only(candidate: Candidate, kinds: set[str]) -> Candidate:
    """A check does not see the edits that are not its to judge, as a sentence encoder would see typos."""
    if all(edit.kind in kinds for edit in candidate.edits):
        return candidate
    edits, new = (tuple(edit for edit in some if edit.kind in kinds) for some in (candidate.edits, candidate.new))
    return Candidate(candidate.row, edits, new, candidate.parent)
