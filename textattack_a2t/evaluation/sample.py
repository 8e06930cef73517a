"""The rows that every model and attack of an evaluation share."""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from textattack_a2t.bridge import fingerprints
from textattack_a2t.data.cells import key_of
from textattack_a2t.data.dataset import Evade, TableDataset, Texts
from textattack_a2t.data.rows import Rows
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.evaluation.models import Run
from textattack_a2t.options.evaluation import ALL_ROWS
from textattack_a2t.report.summary import Data

HARMLESS = 0
HARMFUL = 1


class Sample:
    """A seeded sample of labelled rows. A smaller sample is the start of a larger one.

    When evading, it is drawn from the harmful rows, and a label is `HARMFUL` or `HARMLESS`.
    """

    def __init__(
        self, rows: Rows, runs: Sequence[Run], evade: Evade, size: int, seed: int, *, needs_evaded: bool = True
    ) -> None:
        self.is_evading = evade is not None
        if not self.is_evading:
            _require_one_task(runs)
        self.rows = _with_shared_names(rows, runs)
        self._datasets = _labelled_for_each(self.rows, runs, evade, needs_evaded)
        self.first = self._datasets[runs[0]]  # The data, labelled with the first model's class numbers.

        labels = self.first.labels
        order = random.Random(seed).sample(range(len(labels)), len(labels))
        # Every row that may be attacked, and every other row, each as an index into the data in the seeded order.
        self.attackable = [index for index in order if not self.is_evading or labels[index] == HARMFUL]
        self.harmless = [index for index in order if self.is_evading and labels[index] == HARMLESS]
        self.indices = self.attackable if size == ALL_ROWS else self.attackable[:size]

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def evaded(self) -> str | None:
        """The name of the evaded label."""
        return self.first.label_names[HARMFUL] if self.is_evading else None

    @cached_property
    def ids(self) -> list[int]:
        """Each sampled row's index in the user's file."""
        return [self.first.source_index(index) for index in self.indices]

    @cached_property
    def texts(self) -> list[Texts]:
        """Each sampled row's texts."""
        return self.texts_at(self.indices)

    def texts_at(self, indices: Sequence[int]) -> list[Texts]:
        """Return the texts of some rows of the data."""
        return [self.first.rows[index].texts for index in indices]

    def dataset(self, run: Run) -> TableDataset:
        """Return all the data, labelled with this model's class numbers."""
        return self._datasets[run]

    def labels(self, run: Run) -> list[Label]:
        """Return each sampled row's label, in this model's class numbers."""
        return [self._datasets[run].rows[index].label for index in self.indices]

    def logits(self, victim: Victim, indices: Sequence[int]) -> np.ndarray:
        """Return a model's logits for some rows of the data. There must be at least one."""
        titles = [f"{self.rows.name}, the row at index {self.first.source_index(index)}" for index in indices]
        return victim.logits_of(self.texts_at(indices), titles)

    def class_names(self, run: Run) -> list[str]:
        """Return what this model's labels and answers stand for, from 0 up."""
        names = self._datasets[run].label_names
        return list(names) if names else [str(number) for number in range(run.classes.size or 0)]

    def in_first_numbers(self, run: Run, answers: Sequence[Label]) -> list[Label]:
        """Translate a model's answers into the class numbers of the first model."""
        own = [key_of(name) for name in self.class_names(run)]
        shared = [key_of(name) for name in self.first.label_names or own]
        if own == shared or sorted(own) != sorted(shared):
            return list(answers)
        return [
            tuple(answer[own.index(name)] for name in shared)
            if isinstance(answer, tuple)
            else shared.index(own[answer])
            for answer in answers
        ]

    def describe(self) -> Data:
        """Return what the summary says of this data."""
        return Data(
            name=self.rows.name,
            sha256=fingerprints.of_dataset(self.first),
            rows=len(self.first),
            unlabelled=len(self.rows) - len(self.first),
            row_ids=self.ids,
            columns=list(self.rows.input_columns),
            label_names=self.first.label_names,
            harmless_rows=len(self.harmless),
        )


def _require_one_task(runs: Sequence[Run]) -> None:
    """Raise unless the models' answers can be compared class by class."""
    if len({run.classes.multi_label for run in runs}) > 1:
        raise A2TError("Only some of the models are multi-label. Compare them on one label, with --evade.")
    if len({run.classes.size for run in runs}) > 1:
        sizes = {run.name: run.classes.size for run in runs}
        raise A2TError(f"The models have different numbers of classes: {sizes}. Compare models of the same task.")


def _with_shared_names(rows: Rows, runs: Sequence[Run]) -> Rows:
    """Name the data's classes after a model's, so that a number in the file means the same class to every model."""
    if rows.label_names or len({run.classes.size for run in runs}) > 1:
        return rows
    return rows.named(next((run.classes.names for run in runs if run.classes.names), None))


def _labelled_for_each(rows: Rows, runs: Sequence[Run], evade: Evade, needs_evaded: bool) -> dict[Run, TableDataset]:
    """Match the labels to each model's classes. Models with the same classes share a data set."""
    by_classes: dict[str, TableDataset] = {}
    for run in runs:
        if repr(run.classes) not in by_classes:
            try:
                by_classes[repr(run.classes)] = rows.labelled(run.classes, evade, needs_evaded=needs_evaded)
            except A2TError as error:
                raise A2TError(f"Model {run.name!r}: {error}") from error
    return {run: by_classes[repr(run.classes)] for run in runs}
