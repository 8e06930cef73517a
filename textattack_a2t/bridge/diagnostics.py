"""Warnings for runs whose figures would mislead, and our rows of TextAttack's summary.

Checkpoints store the summary's metrics under these class names.
"""

from collections.abc import Sequence

from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset
from textattack.metrics import Metric
from textattack.shared import logger

from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.results import DecidedResult, OurResult, outcome_of, result_of
from textattack_a2t.data.dataset import evaded_classes
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.checks.guards import InColumns

ENOUGH_ROWS = 10  # With fewer, none of these signs means anything.
FEW_CANDIDATES = 0.25
_ENOUGH_WORDS = 10
_FEW_TEXTS = 3


def one_answer(answers: Sequence[Label], labels: Sequence[Label]) -> bool:
    """Tell whether a model gives one answer to everything, though some of the rows have another label."""
    return len(labels) >= ENOUGH_ROWS and len(set(answers)) == 1 and set(labels) != set(answers)


def below_chance(right: int, rows: int, classes: int) -> bool:
    """Tell whether a model is right far less often than guessing would be, as when its labels are in another order."""
    chance = 1 / max(2, classes)
    if rows < ENOUGH_ROWS or right >= 0.6 * chance * rows:
        return False
    from scipy.stats import binom  # It is slow to import, and most runs do not get here.

    return bool(binom.cdf(right, rows, chance) < 0.05)


def few_candidates(with_candidates: int, tried: int) -> bool:
    """Tell whether so few of the words that were tried had a candidate that the attack says little."""
    return tried >= _ENOUGH_WORDS and with_candidates < FEW_CANDIDATES * tried


def announce_columns(attack: Attack, dataset: Dataset) -> None:
    """Say which columns of a pair will be edited."""
    names = list(dataset.input_columns)
    for guard in map(part_of, attack.pre_transformation_constraints):
        if isinstance(guard, InColumns) and guard.among(names) != names:
            edited = guard.among(names)
            logger.info(f"Of the columns {names}, only {edited} will be edited. --attack-columns changes that.")


def warn_about_sample(dataset: Dataset, indices: Sequence[int]) -> None:
    """Warn if the rows to attack all hold one class."""
    if len(indices) >= ENOUGH_ROWS and not evaded_classes(dataset):
        label = dataset[indices[0]][1]
        if all(dataset[index][1] == label for index in indices):
            logger.warning(f"All {len(indices)} rows hold one class, {label}. If the data is sorted, add --shuffle.")


def warn_about_candidates(tried: int, offered: int) -> None:
    """Warn if few of the words that were tried had a candidate."""
    if few_candidates(offered, tried):
        logger.warning(
            f"Few words have candidates ({offered} of {tried}), so a low success rate does not show a robust model. "
            "For another language or domain, pass its vectors or table with --synonyms."
        )


def warn_about_records(records: Sequence[Record]) -> None:
    """Warn of whatever makes a finished run's success rate misleading."""
    tried = sum(record.words_tried for record in records)
    warn_about_candidates(tried, sum(record.words_with_candidates for record in records))
    if len(records) < ENOUGH_ROWS:
        return
    right = sum(record.outcome != "skipped" for record in records)
    barely = sum(record.withstood and _barely_tried(record.queries, record) for record in records)
    if barely > right / 2:
        logger.warning(
            f"Little was tried: {barely} of the {right} attacked rows withstood fewer than {_FEW_TEXTS} edited texts, "
            "so the accuracy under attack does not show a robust model. Check --synonyms, --min-similarity and "
            "--query-budget."
        )
    first = result_of(records[0]).original_result
    if isinstance(first, DecidedResult):  # A threshold has no chance level.
        return
    answers = [answer for record in records for answer in (record.original_output, record.perturbed_output)]
    if one_answer(answers, [record.label for record in records]):
        logger.warning(
            f"The model gives one answer, class {answers[0]}, to all {len(records)} rows, so its accuracy under "
            "attack is only that class's share. Check that it is trained, and on data like this."
        )
    if below_chance(right, len(records), first.raw_output.size):
        logger.warning(
            f"The model is right on {right} of {len(records)} rows, far below chance. The data may number its "
            "labels in another order: name them with --label-names."
        )


def _barely_tried(queries: int, counts: Record | OurResult) -> bool:
    edited_texts = queries - 1 + counts.screens + counts.repeats  # The first query is the original's.
    return edited_texts < _FEW_TEXTS


def _counts_of(result: AttackResult) -> OurResult:
    """Return our counts for a result. They are all 0 for one that TextAttack made."""
    return result if isinstance(result, OurResult) else OurResult()


class OutcomeCount(Metric):
    """The number of rows with one outcome."""

    def __init__(self, outcome: str) -> None:
        self.outcome = outcome

    def calculate(self, results: Sequence[AttackResult]) -> int:
        """Count the results that have this outcome."""
        return sum(outcome_of(result) == self.outcome for result in results)


class Screens(Metric):
    """The mean number of screening passes for an attacked row."""

    def __init__(self) -> None:
        """Do nothing. The parent's is abstract."""

    def calculate(self, results: Sequence[AttackResult]) -> float:
        """Return the mean number of screening passes over the rows that were not skipped."""
        counts = [_counts_of(result).screens for result in results if outcome_of(result) != "skipped"]
        return round(sum(counts) / max(1, len(counts)), 2)


class BarelyTried(Metric):
    """The number of rows that withstood the attack after next to no edited texts."""

    def __init__(self) -> None:
        """Do nothing. The parent's is abstract."""

    def calculate(self, results: Sequence[AttackResult]) -> int:
        """Count the rows on which the attack failed after trying very few edited texts."""
        withstood = [result for result in results if outcome_of(result) not in ("succeeded", "skipped")]
        return sum(_barely_tried(result.num_queries, _counts_of(result)) for result in withstood)


SUMMARY_ROWS = {
    "Avg num screening passes:": Screens(),
    "Of the failed, out of budget:": OutcomeCount("out_of_budget"),
    "Of the failed, not attackable:": OutcomeCount("not_attackable"),
    f"Of the failed, under {_FEW_TEXTS} texts tried:": BarelyTried(),
}
