"""Setting an attack up for a run. Every command and function that attacks does it here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from textattack import Attack
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_a2t.attacks import catalog, thresholds
from textattack_a2t.attacks.components.editable import confine, limit_length
from textattack_a2t.attacks.components.evasions import give_harmless_rows, give_seed, texts_asked_once
from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.bridge.plans import decision_of, require_evasion
from textattack_a2t.data.dataset import TableDataset, evaded_classes
from textattack_a2t.data.labels import classes_of
from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.models.victims import victim_of
from textattack_a2t.options.attack import Options
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.kinds import PADDINGS


class Prepared(NamedTuple):
    """An attack that is ready to run, and how it reads the model's answers."""

    attack: Attack
    decided: thresholds.Decided


def prepare_attack(
    build: Callable[[ModelWrapper], Attack],
    wrapper: ModelWrapper,
    options: Options,
    *,
    dataset: Dataset | None = None,
    goal: GoalOptions | None = None,
    query_budget: int | None = None,
    seed: int = 0,
    announce: Callable[[float, int], None] | None = None,
    warn_unused: bool = True,
) -> Prepared:
    """Build an attack, ours or anyone's, and hold it to the user's limits and goal.

    Args:
        build: Makes the attack for a model. Our parts in it take `options` as their defaults.
        dataset: The data, still with its harmless rows. They set the threshold, and padding is drawn from them.
        goal: Sets the threshold and the attack's goal. With None the goal stays as it was built.
        query_budget: Replaces the recipe's own.
        seed: For the edits that draw at random.
        announce: Is called before the model is asked anything, with the budget of a row and the number of other texts.
        warn_unused: Warn of each option that nothing in this attack uses, and of rows over --max-characters.
    """
    at_least(1, query_budget=query_budget)
    _refuse_evading_everything(dataset)
    if goal and any(kind in PADDINGS for kind in options.kinds(["synonym"])):
        require_evasion(goal.evade)
    with options.as_defaults():
        attack = build(wrapper)
        if not isinstance(attack, Attack):
            raise A2TError(f"The attack's function returns a {type(attack).__name__}. It must return an `Attack`.")
        pairs = isinstance(dataset, TableDataset) and len(dataset.input_columns) > 1
        confine(attack, options.attack_columns, pairs=pairs)
    limit_length(attack, options.max_characters)
    if dataset and options.max_characters and warn_unused:
        _warn_of_long_rows(dataset, options.max_characters)
    give_seed(attack, seed)
    if isinstance(dataset, TableDataset) and dataset.evaded:
        give_harmless_rows(attack, [row.texts for row in dataset.rows if row.label == 0])
    if warn_unused:
        catalog.warn_of_unused(attack, vars(options))
    if query_budget:
        attack.goal_function.query_budget = query_budget
    harmless = thresholds.harmless_rows(dataset, goal) if dataset and goal else []
    if announce:
        announce(attack.goal_function.query_budget, len(harmless) + texts_asked_once(attack))
    if goal is None or not _needs_threshold(wrapper, goal):
        return Prepared(attack, thresholds.Decided(decision_of(attack), np.zeros(0, bool), []))
    decided = thresholds.decide(victim_of(wrapper), goal, evaded_classes(dataset), harmless)
    for warning in decided.warnings:
        logger.warning(warning)
    return Prepared(aimed(attack, decided.decision), decided)


def _refuse_evading_everything(dataset: Dataset | None) -> None:
    """Refuse --evade with every one of a model's rival classes."""
    classes = dataset.classes if isinstance(dataset, TableDataset) else None
    if classes and not classes.multi_label and len(evaded_classes(dataset)) == classes.size:
        raise A2TError("--evade names every class of the model, so no text could get past it. Leave the harmless out.")


def _warn_of_long_rows(dataset: Dataset, max_characters: int) -> None:
    """Warn of rows that the platform would not accept even before an edit."""
    examples = [dataset[index] for index in range(len(dataset))]
    attacked = [columns for columns, label in examples if label == 1 or not evaded_classes(dataset)]
    too_long = sum(max(map(len, columns.values())) > max_characters for columns in attacked)
    if too_long:
        logger.warning(
            f"{too_long} of {len(attacked)} rows are already longer than --max-characters {max_characters}. Next to no "
            "edit of them is allowed, so they will count as withstood."
        )


def _needs_threshold(wrapper: ModelWrapper, goal: GoalOptions) -> bool:
    """Tell whether a threshold gives the model's answer. A stock attack's model may be no classifier at all."""
    return goal != GoalOptions() or classes_of(wrapper).multi_label
