"""TextAttack's kinds of component, each an adapter around a part of the engine, which `_part` returns.

Our search calls the engine's parts directly. TextAttack's searches call these adapters.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from textattack.constraints import Constraint, PreTransformationConstraint
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import UntargetedClassification
from textattack.shared import AttackedText
from textattack.shared.utils import default_class_repr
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
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.models.victims import victim_of
from textattack_a2t.overrides import behaves_as


class Printed:
    """A component whose printed name is fixed, so that its class can be renamed. Stored files hash that name.

    Write `class Swap(SwapAdapter, printed_name="Swap")`. A user's subclass, which gives none, prints its own name.
    """

    printed_name: str

    def __init_subclass__(cls, printed_name: str | None = None) -> None:
        super().__init_subclass__()
        cls.printed_name = printed_name or cls.__name__

    def __repr__(self) -> str:
        return self.printed_name + default_class_repr(self).removeprefix(type(self).__name__)

    __str__ = __repr__


def printed_name_of(component: object) -> str:
    """Return the name under which any component is printed and hashed."""
    return component.printed_name if isinstance(component, Printed) else type(component).__name__


def part_of(component: Any) -> Any:
    """Return the engine's part behind one of our components. It is None for anyone else's, or an altered subclass."""
    if isinstance(component, _Generic):
        return component._part()
    ours = next((cls for cls in type(component).__mro__ if "_part" in vars(cls)), None)
    return component._part() if ours and behaves_as(component, ours) else None


class SwapAdapter(Printed, WordSwap):
    """A transformation around a `Proposer`."""

    @abstractmethod
    def _part(self) -> Proposer: ...

    @staticmethod
    def of(
        part: Proposer, printed_name: str, unprinted: Mapping[str, object] | None = None, **settings: object
    ) -> "SwapAdapter":
        """Wrap a part that needs no class of its own. `settings` are printed, and all become attributes."""
        return _GenericSwap().holding(part, printed_name, unprinted or {}, settings)

    def _get_transformations(self, current_text: AttackedText, indices_to_modify: Iterable[int]) -> list[AttackedText]:
        proposer = self._part()
        if proposer.at_ends:  # TextAttack's searches know only words.
            return []
        current = Candidate(row_of(current_text))
        offers = proposer.propose([(current, index) for index in sorted(indices_to_modify)])
        edits = (edit for candidates in offers for candidate in candidates for edit in candidate.new)
        return [_replaced(current_text, current.row.text.touched(edit), edit.new) for edit in edits]


def _replaced(text: AttackedText, touched: range, new: str) -> AttackedText:
    """Replace the touched words. An edit of two words, such as an article and its noun, keeps them two."""
    return text.replace_words_at_indices(list(touched), new.split() if len(touched) > 1 else [new])


class CheckAdapter(Printed, Constraint):
    """A constraint around a `Check`."""

    only_for: Any = None  # One of a recipe's transformations, if the others have rules of their own.

    def __init__(self) -> None:
        super().__init__(compare_against_original=True)

    @abstractmethod
    def _part(self) -> Check: ...

    @staticmethod
    def of(
        part: Check, printed_name: str, unprinted: Mapping[str, object] | None = None, **settings: object
    ) -> "CheckAdapter":
        """Wrap a part that needs no class of its own. `settings` are printed, and all become attributes."""
        return _GenericCheck().holding(part, printed_name, unprinted or {}, settings)

    def check_compatibility(self, transformation: Any) -> bool:
        """Tell whether this constraint judges that transformation's texts."""
        return self.only_for is None or transformation is self.only_for

    def _check_constraint_many(self, transformed_texts: list[AttackedText], reference_text: AttackedText) -> list[Any]:
        row = row_of(reference_text)
        candidates = [candidate_of(text, row) for text in transformed_texts]
        verdicts = self._part().accept(candidates)
        for text, candidate in zip(transformed_texts, candidates, strict=True):
            if candidate.similarity is not None:
                text.attack_attrs["similarity_score"] = candidate.similarity
        return [text for text, passed in zip(transformed_texts, verdicts, strict=True) if passed]

    def _check_constraint(self, transformed_text: AttackedText, reference_text: AttackedText) -> bool:
        return bool(self._check_constraint_many([transformed_text], reference_text))


class GuardAdapter(Printed, PreTransformationConstraint):
    """A pre-transformation constraint around a `Guard`."""

    @abstractmethod
    def _part(self) -> Guard: ...

    @staticmethod
    def of(
        part: Guard, printed_name: str, unprinted: Mapping[str, object] | None = None, **settings: object
    ) -> "GuardAdapter":
        """Wrap a part that needs no class of its own. `settings` are printed, and all become attributes."""
        return _GenericGuard().holding(part, printed_name, unprinted or {}, settings)

    def _get_modifiable_indices(self, current_text: AttackedText) -> set[int]:
        guard = self._part()
        row = row_of(current_text)
        return guard.next(candidate_of(current_text, row), guard.ever(row, set(range(current_text.num_words))))


class _Generic(Printed):
    """An adapter that is handed its part, its name and its settings."""

    def holding(self, part: Any, name: str, unprinted: Mapping[str, object], settings: Mapping[str, object]) -> Any:
        """Store the engine's part, the printed name and the settings on this adapter, and return the adapter."""
        vars(self).update(unprinted, **settings)
        self.printed_name = name
        self._given_part = part
        self._printed_settings = list(settings)
        return self

    def _part(self) -> Any:
        return self._given_part

    def extra_repr_keys(self) -> list[str]:
        """Return the names of the settings that TextAttack prints for this component."""
        return self._printed_settings


class _GenericSwap(_Generic, SwapAdapter):
    """What `SwapAdapter.of` makes."""


class _GenericCheck(_Generic, CheckAdapter):
    """What `CheckAdapter.of` makes."""


class _GenericGuard(_Generic, GuardAdapter):
    """What `GuardAdapter.of` makes."""


class GoalAdapter(Printed, UntargetedClassification):
    """A goal function around a `Decision`."""

    @abstractmethod
    def _part(self) -> Decision: ...

    def get_results(self, attacked_text_list: list[AttackedText], check_skip: bool = False) -> tuple[list[Any], bool]:
        """Judge as many of the texts as the budget allows, and tell whether it is spent."""
        texts = attacked_text_list[: int(min(len(attacked_text_list), self.query_budget - self.num_queries))]
        self.num_queries += len(texts)
        row = Row(Text.split([""]), ["text"], plain_label(self.ground_truth_output))
        goal = goal_of(self._part(), row)
        results = []
        for text, logits in zip(texts, self._call_model(texts), strict=True):
            if check_skip and goal.skips(Candidate(row), logits[None]):
                status = Status.SKIPPED
            elif goal.reached(logits[None])[0]:
                status = Status.SUCCEEDED
            else:
                status = Status.SEARCHING
            probabilities, output, score = goal.answer(logits)
            results.append(DecidedResult(text, probabilities, output, status, score, self.num_queries, row.label))
        return results, self.num_queries == self.query_budget

    def get_output(self, attacked_text: AttackedText) -> Any:
        """Return the model's answer to a text, which --interactive takes for its label."""
        logits = victim_of(self.model, self.batch_size).logits_of([columns_of(attacked_text)], ["The text"])
        return self._part().answers(logits)[0]

    def _call_model_uncached(self, attacked_text_list: list[AttackedText]) -> list[np.ndarray]:
        if not attacked_text_list:
            return []
        victim = victim_of(self.model, self.batch_size)
        return list(logits_for_search(victim, attacked_text_list, self.initial_attacked_text))


def logits_for_search(victim: Victim, texts: list[AttackedText], original: AttackedText) -> np.ndarray:
    """Answer the queries of someone else's search. A text that a service rejects gets the original's logits."""
    logits = now(victim.predict([columns_of(text) for text in texts]))
    rejected = np.isnan(logits).any(1)
    if rejected.any() and victim.rejects_texts:
        logits[rejected] = victim.logits_of([columns_of(original)], [f"{original.text!r:.60}"])
    if not np.isfinite(logits).all():
        raise A2TError(
            f"The model's outputs are NaN or infinite on an edit of {original.text!r:.60}. Check its weights, or run "
            "it in float32."
        )
    return logits
