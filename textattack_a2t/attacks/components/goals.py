"""Goals for models whose answer is not just their likeliest class."""

from typing import Any
from unittest.mock import patch

from textattack import Attack
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import validators

from textattack_a2t.bridge.adapters import GoalAdapter
from textattack_a2t.engine.decision import Decision
from textattack_a2t.errors import A2TError
from textattack_a2t.models.victims import default_batch_size, victim_of


class ChangeDecision(GoalAdapter):
    """Changes the labels that fire, or takes one label's score under the threshold."""

    def __init__(self, model_wrapper: ModelWrapper, decision: Decision, **options: Any) -> None:
        with _unvalidated():
            super().__init__(model_wrapper, **options)
        self.decision = decision

    def _part(self) -> Decision:
        return self.decision

    def extra_repr_keys(self) -> list[str]:
        return ["decision"]


def goal_for(wrapper: ModelWrapper, query_budget: float) -> UntargetedClassification:
    multi_label = victim_of(wrapper).multi_label
    options = {"query_budget": query_budget, "model_batch_size": default_batch_size(wrapper)}
    if multi_label:
        return ChangeDecision(wrapper, Decision(True), **options)
    with _unvalidated():
        return UntargetedClassification(wrapper, **options)


def _unvalidated() -> Any:
    """TextAttack logs a line for every goal that is built, and warns of any model that is not on its list."""
    return patch.object(validators, "validate_model_goal_function_compatibility")


def aimed(attack: Attack, decision: Decision) -> Attack:
    """Any untargeted attack, with the goal of changing this decision. Under evasion, a row's label is 1 or 0."""
    own = attack.goal_function
    if decision == getattr(own, "decision", Decision()):
        return attack
    if type(own) not in (UntargetedClassification, ChangeDecision):
        raise A2TError(f"--evade and multi-label models need an untargeted attack, not {type(own).__name__}. Use a2t.")
    goal = ChangeDecision(own.model, decision, query_budget=own.query_budget, model_batch_size=own.batch_size)
    attack.goal_function = attack.search_method.goal_function = goal
    attack.search_method.get_goal_results = goal.get_results
    return attack
