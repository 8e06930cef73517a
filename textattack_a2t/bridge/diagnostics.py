"""Warnings for runs whose figures would mislead, and our rows of TextAttack's summary."""

from collections.abc import Sequence

from scipy.stats import binom
from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset
from textattack.metrics import Metric
from textattack.shared import logger

from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.results import DecidedResult, outcome_of
from textattack_a2t.engine.checks.guards import InColumns

ENOUGH_ROWS = 10
_ENOUGH_WORDS = 10
FEW_CANDIDATES = 0.25
_FEW_TEXTS = 3


class OutcomeCount(Metric):
    def __init__(self, outcome: str) -> None:
        self.outcome = outcome

    def calculate(self, results: Sequence[AttackResult]) -> int:
        return sum(outcome_of(result) == self.outcome for result in results)


class Screens(Metric):
    def __init__(self) -> None:
        """The parent's is abstract."""

    def calculate(self, results: Sequence[AttackResult]) -> float:
        counts = [getattr(result, "screens", 0) for result in results if outcome_of(result) != "skipped"]
        return round(sum(counts) / max(1, len(counts)), 2)


class BarelyTried(Metric):
    def __init__(self) -> None:
        """The parent's is abstract."""

    def calculate(self, results: Sequence[AttackResult]) -> int:
        withstood = (result for result in results if outcome_of(result) not in ("succeeded", "skipped"))
        # The first query is the original's.
        tried = (r.num_queries - 1 + getattr(r, "screens", 0) + getattr(r, "repeats", 0) for r in withstood)
        return sum(count < _FEW_TEXTS for count in tried)


OutcomeCount.__module__ = Screens.__module__ = "textattack_a2t.components.diagnostics"  # Where checkpoints look.

SUMMARY_ROWS = {
    "Avg num screening passes:": Screens(),
    "Of the failed, out of budget:": OutcomeCount("out_of_budget"),
    "Of the failed, not attackable:": OutcomeCount("not_attackable"),
    f"Of the failed, under {_FEW_TEXTS} texts tried:": BarelyTried(),
}


def announce_columns(attack: Attack, dataset: Dataset) -> None:
    names = list(dataset.input_columns)
    for constraint in attack.pre_transformation_constraints:
        if isinstance(guard := part_of(constraint), InColumns) and (edited := guard.among(names)) != names:
            logger.info(f"Of the columns {names}, only {edited} will be edited. --attack-columns changes that.")


def warn_about_sample(attack: Attack, dataset: Dataset, indices: Sequence[int]) -> None:
    announce_columns(attack, dataset)
    if len(indices) >= ENOUGH_ROWS and getattr(dataset, "evade", None) is None:
        label = dataset[indices[0]][1]
        if all(dataset[index][1] == label for index in indices):
            logger.warning(f"All {len(indices)} rows hold one class, {label}. If the data is sorted, add --shuffle.")


def warn_about_candidates(tried: int, offered: int) -> None:
    if tried >= _ENOUGH_WORDS and offered < FEW_CANDIDATES * tried:
        logger.warning(
            f"Few words have candidates ({offered} of {tried}), so a low success rate does not show a robust model. "
            "For another language or domain, pass its vectors or table with --synonyms."
        )


def warn_about_results(results: Sequence[AttackResult]) -> None:
    tried = sum(getattr(result, "words_tried", 0) for result in results)
    warn_about_candidates(tried, sum(getattr(result, "words_with_candidates", 0) for result in results))
    if len(results) < ENOUGH_ROWS:
        return
    right = sum(outcome_of(result) != "skipped" for result in results)
    if (barely := BarelyTried().calculate(results)) > right / 2:
        logger.warning(
            f"Little was tried: {barely} of the {right} attacked rows withstood fewer than {_FEW_TEXTS} edited texts, "
            "so the accuracy under attack does not show a robust model. Check --synonyms, --min-similarity and "
            "--query-budget."
        )
    if isinstance(results[0].original_result, DecidedResult):  # A threshold has no chance level.
        return
    answers = {int(end.output) for result in results for end in (result.original_result, result.perturbed_result)}
    chance = 1 / max(2, results[0].original_result.raw_output.size)
    if len(answers) == 1 and right < len(results):
        logger.warning(
            f"The model gives one answer, class {min(answers)}, to all {len(results)} rows, so its accuracy under "
            "attack is only that class's share. Check that it is trained, and on data like this."
        )
    if right < 0.6 * chance * len(results) and binom.cdf(right, len(results), chance) < 0.05:
        logger.warning(
            f"The model is right on {right} of {len(results)} rows, far below chance. The data may number its "
            "labels in another order: name them with --label-names."
        )
