"""What is measured on one seed of one model, row by row. An array has one entry for each row of the sample."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textattack_a2t.bridge.records import Record
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.decision import Decision
from textattack_a2t.evaluation.models import Run
from textattack_a2t.report.summary import Rule


class Answers(NamedTuple):
    """A model's answers to the clean rows, at one threshold."""

    sample: list[Label]
    harmless: list[Label]  # To the rows of `Sample.harmless`.


@dataclass(frozen=True)
class Clean:
    """How a model answers rows that no attack has touched."""

    decision: Decision  # How its scores become answers in this evaluation.
    answers: Answers
    own_answers: Answers | None  # At its own threshold, if `decision` has another.
    right: np.ndarray
    misspelt_flagged: np.ndarray  # Whether it flags each of some harmless rows once they are misspelt.
    domains_right: dict[str, np.ndarray]
    domains_flagged: dict[str, np.ndarray]  # Whether it flags each of another domain's harmless rows.
    saturated: float  # The share of its right rows on which 1 − P(y) is too coarse to rank candidates by.
    label_only: float  # The share of rows on which it returns only 0 and 1.
    one_answer: bool  # Whether it gives one answer to all the rows, though their labels differ.
    seems_constant: bool  # Whether it treats everyday sentences just as it does the rows, which all get one answer.
    warnings: list[str]

    @property
    def served_answers(self) -> Answers:
        """Its answers at the threshold that it would be served at."""
        return self.own_answers or self.answers


@dataclass(frozen=True)
class Attacked:
    """What one attack did to one model."""

    records: list[Record]
    judge_scores: dict[int, float] | None  # By each example's row index. None if the attack is not judged.
    reused: int  # How many of the records an earlier run made.
    passed_over: str | None  # Why other stored rows were not used.
    words_that_pass: float | None  # Measured only if the attack seldom succeeds.


@dataclass(frozen=True)
class Measured:
    """All that was found while one model was being attacked."""

    run: Run
    kind: str
    can_train: bool
    has_gradients: bool
    weights_sha256: str | None
    rejected: int  # The edited texts that a service would not score.
    clean: Clean
    attacks: dict[str, Attacked]
    aopc: list[float]
    rules: list[Rule]
    notes: list[str]  # Which stored rows were used, and which were not.


class Example(NamedTuple):
    """A text that fooled a model."""

    found_on: int  # That model's place among all the runs.
    attack: str
    row: int  # Its row's place in the sample.
    record: Record


@dataclass(frozen=True)
class Transfer:
    """How a model answers the examples that were found against others."""

    fooled_by: dict[tuple[int, str, int], Label]  # Its wrong answers, by each example's `found_on`, `attack` and `row`.
    right_on_first: dict[str, np.ndarray]  # By attack, whether it is right on each example of the first run.
    distances: dict[str, np.ndarray]  # By attack, how far each of those examples moves its [CLS] vector.


def examples_in(measured: Sequence[Measured]) -> list[Example]:
    """Return every example that was found, against any of these models."""
    return [
        Example(found_on, attack, row, record)
        for found_on, one in enumerate(measured)
        for attack, attacked in one.attacks.items()
        for row, record in enumerate(attacked.records)
        if record.succeeded
    ]


@dataclass(frozen=True)
class Result:
    """One run's measurements, with every example that fools it and the answer that each gets."""

    measured: Measured
    transfer: Transfer
    failures: list[tuple[Example, Label]]

    @property
    def ignores_text(self) -> bool:
        """Whether the model gives one answer to everything, so that withstanding attacks is no merit."""
        clean = self.measured.clean
        return clean.one_answer or (clean.seems_constant and not self.failures)


def results_of(measured: Sequence[Measured], transfers: Sequence[Transfer]) -> list[Result]:
    """Join each run's measurements to the examples that fool it, whichever run they were found against."""
    examples = examples_in(measured)
    results = []
    for place, (one, transfer) in enumerate(zip(measured, transfers, strict=True)):
        failures = []
        for example in examples:
            key = (example.found_on, example.attack, example.row)
            if example.found_on == place:
                failures.append((example, example.record.perturbed_output))
            elif key in transfer.fooled_by:
                failures.append((example, transfer.fooled_by[key]))
        results.append(Result(one, transfer, failures))
    return results
