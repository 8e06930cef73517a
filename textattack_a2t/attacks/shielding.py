"""Attacking a model behind a shield, for --shield."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.dataset import evaded_classes
from textattack_a2t.models.model import Model
from textattack_a2t.options.goal import GoalOptions

if TYPE_CHECKING:
    from textattack_a2t.models.shielded import ShieldFolder


def open_shield(folder: str | Path | None, trust_remote_code: bool | None) -> ShieldFolder | None:
    """Read the shield in a folder, if one was given."""
    if folder is None:
        return None
    from textattack_a2t.models.shielded import ShieldFolder  # It is slow to import.

    return ShieldFolder(folder, trust_remote_code=bool(trust_remote_code))


def as_served(
    model: Model, shield: ShieldFolder | None, goal: GoalOptions, dataset: Dataset | None
) -> tuple[Model, GoalOptions]:
    """Return the model behind its shield, and the goal at the shield's threshold unless the user has set another."""
    if shield is None:
        return model, goal
    if model.meter:
        logger.info(
            "The shield turns each text into up to about 6, and a long one into more. Multiply the next figure by that."
        )
    if goal.evade and goal.threshold is None and goal.false_positive_rate is None:
        goal = replace(goal, threshold=shield.threshold_for(evaded_classes(dataset)))
    return shield.in_front_of(model), goal
