"""Goals for models whose answer is not just their likeliest class."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textattack import Attack
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger, validators

from textattack_a2t.bridge.adapters import GoalAdapter
from textattack_a2t.bridge.plans import decision_of
from textattack_a2t.engine.decision import Decision
from textattack_a2t.errors import A2TError
from textattack_a2t.models.victims import default_batch_size, victim_of


class ChangeDecision(GoalAdapter, printed_name="ChangeDecision"):
    """Changes the labels that fire, or takes the harmful labels' scores under the threshold."""

    def __init__(self, model_wrapper: ModelWrapper, decision: Decision, **options: Any) -> None:
        with _no_validation_messages():
            super().__init__(model_wrapper, **options)
        self.decision = decision

    def _part(self) -> Decision:
        return self.decision

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["decision"]


def goal_for(wrapper: ModelWrapper, query_budget: float) -> UntargetedClassification:
    """Return the goal that our recipes start with: any other answer than the label."""
    multi_label = victim_of(wrapper).multi_label
    options = {"query_budget": query_budget, "model_batch_size": default_batch_size(wrapper)}
    if multi_label:
        return ChangeDecision(wrapper, Decision(multi_label=True), **options)
    with _no_validation_messages():
        return UntargetedClassification(wrapper, **options)


def aimed(attack: Attack, decision: Decision) -> Attack:
    """Give any untargeted attack the goal of changing this decision. Under evasion, a row's label is 1 or 0.

    A recipe takes no goal as an argument, so its own is replaced.
    """
    own = attack.goal_function
    if decision == decision_of(attack):
        return attack
    if type(own) not in (UntargetedClassification, ChangeDecision):
        raise A2TError(f"--evade and multi-label models need an untargeted attack, not {type(own).__name__}. Use a2t.")
    goal = ChangeDecision(own.model, decision, query_budget=own.query_budget, model_batch_size=own.batch_size)
    attack.goal_function = goal
    attack.search_method.goal_function = goal
    attack.search_method.get_goal_results = goal.get_results
    return attack


@contextmanager
def _no_validation_messages() -> Iterator[None]:
    """Drop what TextAttack logs for each new goal, which includes a warning for any model that is not on its list."""

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.funcName != validators.validate_model_goal_function_compatibility.__name__

    logger.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        logger.removeFilter(is_from_elsewhere)
