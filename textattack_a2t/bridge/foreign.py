"""Other people's goal functions, transformations and constraints, behind the engine's interfaces."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.shared import AttackedText

from textattack_a2t.bridge.span_text import SpanText, columns_of
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Check, Guard
from textattack_a2t.engine.decision import softmax
from textattack_a2t.engine.edits import Proposer, Slot, WordProposer
from textattack_a2t.engine.goals import Goal, own_gradient
from textattack_a2t.engine.ranking import by_importance
from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.session import Session
from textattack_a2t.engine.text import BACK, FRONT, Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim


class ForeignGoal(Goal):
    """Someone else's goal function, as the goal of one row. It holds one example's state, so each row has a copy.

    If it is `fed`, we inject the logits from our batches and it never calls the model.
    """

    def __init__(self, row: Row, function: Any, *, fed: bool) -> None:
        self.row = row
        self.maximizing = function.maximizable
        self._fed = fed
        self._function = object.__new__(type(function))  # `copy.copy` would allocate it a large cache too.
        vars(self._function).update(vars(function), use_cache=False, query_budget=math.inf)
        self.results: dict[Candidate, Any] = {}

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        """Start the goal function on the original text, and tell whether it skips the row."""
        self._feed(logits)
        self.initial, _ = self._function.init_attack_example(SpanText.of(original), self.row.label)
        return self.initial.goal_status == Status.SKIPPED

    def judge(self, candidates: Sequence[Candidate], logits: np.ndarray) -> tuple[list[float], list[bool]]:
        """Ask the goal function for each candidate's score, as log-odds, and whether the candidate succeeds."""
        self._feed(logits)
        results, _ = self._function.get_results(list(map(SpanText.of, candidates)))
        self.results.update(zip(candidates, results, strict=True))
        margins = [_odds(float(result.score)) for result in results]
        return margins, [result.goal_status == Status.SUCCEEDED for result in results]

    def gradient(self, logits: np.ndarray) -> np.ndarray:
        """Return the gradient that ranks words. If the label is not a class, use the model's own answer instead."""
        return super().gradient(logits) if isinstance(self.row.label, int) else own_gradient(logits)

    def _feed(self, logits: np.ndarray) -> None:
        if self._fed:
            self._label(logits)
            self._function._call_model = lambda _: torch.from_numpy(softmax(logits)).float()


class GradientsOnly(Victim):
    """A victim for a goal function that calls the model in its own way. It ranks words, and its logits are zeros."""

    def __init__(self, victim: Victim) -> None:
        self._victim = victim
        self.runtime = victim.runtime
        self.has_gradients = victim.has_gradients
        self.metered = victim.metered

    def predict(self, rows: list[Columns]) -> np.ndarray:
        """Return zeros as logits, without calling the model."""
        return np.zeros((len(rows), 2))

    def as_read(self, rows: list[Columns]) -> Sequence[Hashable]:
        """Return a key for each text, which is the same for texts that the wrapped victim cannot tell apart."""
        return self._victim.as_read(rows)

    def clip(self, columns: Columns) -> Columns:
        """Cut the columns to as much text as can matter to the wrapped victim."""
        return self._victim.clip(columns)

    def align(self, text: Text) -> list[list[int]]:
        """Return the positions of each word's tokens in the wrapped victim's input."""
        return self._victim.align(text)

    def importance(self, requests: list[GradientRequest]) -> Any:
        """Return the importance of each word, from the wrapped victim's gradients."""
        return self._victim.importance(requests)


@dataclass(eq=False)
class ForeignWords(WordProposer):
    """A plain `WordSwap`, whose replacements depend on the word alone."""

    swap: Any
    kind: str

    def words(self, word: str) -> Sequence[str]:
        """Return the replacements that the `WordSwap` offers for a word."""
        return self.swap._get_replacement_words(word)


@dataclass(eq=False)
class ForeignSwap(Proposer):
    """Any other transformation that swaps words. It is called with the whole text, for one word at a time."""

    swap: Any
    kind: str

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Call the transformation on each slot's word, and return a list of candidates for each slot."""
        offers = []
        for parent, place in slots:
            texts = self.swap(SpanText.of(parent), indices_to_modify=[place])
            offers.append([self._candidate(parent, text) for text in texts])
        return offers

    def _candidate(self, parent: Candidate, text: SpanText) -> Candidate:
        changed = (i for i, (old, new) in enumerate(zip(parent.text.words, text.words, strict=True)) if old != new)
        candidate = parent.plus(*(parent.row.text.edit(index, text.words[index], self.kind) for index in changed))
        candidate.view = text
        text.as_proposed = True
        return candidate


@dataclass(eq=False)
class ForeignCheck(Check):
    """Someone else's constraint."""

    constraint: Any
    swaps: Mapping[str, Any]  # By their kind.

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell which candidates pass.

        Some constraints look only at the newest word. So where a search has combined edits, each takes a turn as that.
        """
        verdicts = self._passing(candidates)
        for number, candidate in enumerate(candidates):
            if verdicts[number] and len(candidate.new) > 1 and not SpanText.of(candidate).as_proposed:
                root = Candidate(candidate.row)
                edits = candidate.edits
                turns = (root.plus(*(other for other in edits if other != edit)).plus(edit) for edit in edits)
                verdicts[number] = all(self._passing([turn])[0] for turn in turns)
        return verdicts

    def _passing(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Ask the constraint about candidates that share a parent."""
        if not candidates:
            return []
        texts = list(map(SpanText.of, candidates))
        reference = candidates[0].parent or candidates[0]
        while self.constraint.compare_against_original and reference.parent:
            reference = reference.parent
        for candidate, text in zip(candidates, texts, strict=True):
            text.attack_attrs.setdefault("last_transformation", self.swaps[candidate.new[-1].kind])
        passed = set(map(id, self.constraint.call_many(texts, SpanText.of(reference))))
        for candidate, text in zip(candidates, texts, strict=True):
            if "similarity_score" in text.attack_attrs:
                candidate.similarity = float(text.attack_attrs["similarity_score"])
        return [id(text) in passed for text in texts]


@dataclass(eq=False)
class ForeignGuard(Guard):
    """Someone else's constraint on which words may be edited."""

    constraint: Any
    swap: Any

    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        """Return the places that the constraint lets be edited next. It never rules out the text's two ends."""
        text = SpanText.of(candidate)
        text.unread = candidate.row.unread
        return places & {FRONT, BACK, *self.constraint(text, self.swap)}


def stock_ranking(wrapper: Any, session: Session) -> Steps[list[int]]:
    """Rank words as stock does: cut a single text after its last editable word, and match tokens by spelling."""
    places = sorted(session.editable(session.original))
    text = AttackedText(SpanText.of(session.original)._text_input)
    if places and len(text.column_labels) == 1:
        text = AttackedText(text.text_of_first_n_words(places[-1] + 1))
    with keeping_settings(getattr(wrapper, "tokenizer", None)):
        tokens = text.align_with_model_tokens(wrapper)
    return by_importance(
        session, places, GradientRequest(columns_of(text), own_gradient, [tokens[i] or [] for i in places])
    )


def _odds(score: float) -> float:
    """Turn a score of 1 − P(y|x) into log-odds, in which edits add up far better. Any other score keeps its order."""
    probability = min(max(score, 1e-9), 1 - 1e-9)
    return math.log(probability / (1 - probability)) + (score - probability)
