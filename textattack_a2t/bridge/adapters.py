"""TextAttack's kinds of component, each standing for a part of the engine, which `_part` gives.

Our search takes the part and never calls the face. Other searches call the face, which calls the part.
"""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import UntargetedClassification
from textattack.shared import AttackedText
from textattack.transformations import WordSwap

from textattack_a2t.bridge.results import DecidedResult
from textattack_a2t.bridge.span_text import candidate_of, columns_of, row_of
from textattack_a2t.engine.candidates import Candidate, Row, plain_label
from textattack_a2t.engine.checks import Check, Guard
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.goals import goal_of
from textattack_a2t.engine.scheduler import now
from textattack_a2t.engine.text import Text
from textattack_a2t.errors import A2TError
from textattack_a2t.models.victims import victim_of
from textattack_a2t.overrides import behaves_as


def part_of(component: Any) -> Any:
    """None unless it is one of our faces, with nothing overridden."""
    face = next((cls for cls in type(component).__mro__ if "_part" in vars(cls)), None)
    return component._part() if face and behaves_as(component, face) else None


class SwapAdapter(WordSwap):
    @abstractmethod
    def _part(self) -> Proposer: ...

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        current, part = Candidate(row_of(current_text)), self._part()
        offers = [] if part.at_ends else part.propose([(current, index) for index in sorted(indices_to_modify)])
        edits = (edit for candidates in offers for candidate in candidates for edit in candidate.new)
        return [_replaced(current_text, current.row.text.touched(edit), edit.new) for edit in edits]


def _replaced(text: AttackedText, touched: range, new: str) -> AttackedText:
    """An edit of two words, such as an article and its noun, keeps them two."""
    return text.replace_words_at_indices(list(touched), new.split() if len(touched) > 1 else [new])


class CheckAdapter(Constraint):
    only_for: Any = None  # One of a recipe's transformations, if the others have rules of their own.

    def __init__(self) -> None:
        super().__init__(compare_against_original=True)

    @abstractmethod
    def _part(self) -> Check: ...

    def check_compatibility(self, transformation: Any) -> bool:
        return self.only_for is None or transformation is self.only_for

    def _check_constraint_many(self, transformed_texts: list[AttackedText], reference_text: AttackedText) -> list[Any]:
        row = row_of(reference_text)
        pairs = [(text, candidate_of(text, row)) for text in transformed_texts]
        verdicts = self._part().accept([candidate for _, candidate in pairs])
        for text, candidate in pairs:
            text.attack_attrs.update({} if candidate.similarity is None else {"similarity_score": candidate.similarity})
        return [text for text, passed in zip(transformed_texts, verdicts, strict=True) if passed]

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return bool(self._check_constraint_many([transformed_text], reference_text))


class GuardAdapter(PreTransformationConstraint):
    @abstractmethod
    def _part(self) -> Guard: ...

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        guard, row = self._part(), row_of(current_text)
        return guard.next(candidate_of(current_text, row), guard.ever(row, set(range(current_text.num_words))))


class GoalAdapter(UntargetedClassification):
    @abstractmethod
    def _part(self) -> Decision: ...

    def get_results(self, attacked_text_list: list[AttackedText], check_skip: bool = False) -> tuple[list[Any], bool]:
        texts = attacked_text_list[: int(min(len(attacked_text_list), self.query_budget - self.num_queries))]
        self.num_queries += len(texts)
        row = Row(Text.split([""]), ["text"], plain_label(self.ground_truth_output))
        goal, original, results = goal_of(self._part(), row), Candidate(row), []
        for text, logits in zip(texts, self._call_model(texts), strict=True):
            status = Status.SUCCEEDED if goal.reached(logits[None])[0] else Status.SEARCHING
            status = Status.SKIPPED if check_skip and goal.skips(original, logits[None]) else status
            shares, output, score = goal.answer(logits)
            results.append(DecidedResult(text, shares, output, status, score, self.num_queries, row.label))
        return results, self.num_queries == self.query_budget

    def _call_model_uncached(self, attacked_text_list: list[AttackedText]) -> list[np.ndarray]:
        rows = list(map(columns_of, attacked_text_list))
        logits = now(victim_of(self.model, self.batch_size).predict(rows)) if rows else np.zeros((0, 2))
        if not np.isfinite(logits).all():
            raise A2TError("The model's outputs are NaN or infinite. Check its weights, or run it in float32.")
        return list(logits)
