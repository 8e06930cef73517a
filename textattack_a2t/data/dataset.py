"""Texts with their matched labels, as a TextAttack data set."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.cells import UNLABELLED
from textattack_a2t.data.columns import ColumnRoles
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError

Texts = tuple[str, ...]  # One text, or a pair.
Evade = str | int | Sequence[str | int] | None  # The harmful classes, by name or number.


class LabelledRow(NamedTuple):
    """One row of a `TableDataset`."""

    texts: Texts
    label: Any  # A class number, a 0 or 1 for each class, or a regression's target.
    source_index: int  # The row's index in its file, from 0.


class TableDataset(Dataset):
    """A TextAttack data set that knows its classes, and each row's index in its file through shuffling and filtering.

    If `evaded` holds any of the model's class numbers, a row's label is 1 if it has any of those classes, else 0.
    """

    evaded: tuple[int, ...] = ()

    def __init__(self, table: Table, roles: ColumnRoles, labels: Sequence[Any], classes: Classes | None) -> None:
        """Take the rows whose label is known. `classes` is None for a regression, in which -1 is a target too."""
        texts = zip(*(table.columns[column] for column in roles.inputs), strict=True)
        indices = table.source_indices or range(len(labels))
        rows = [LabelledRow(*row) for row in zip(texts, labels, indices, strict=True)]
        kept = [row for row in rows if classes is None or row.label != UNLABELLED]
        if not kept:
            raise A2TError(
                f"{table.name}: every label is missing, or is -1, which means none. Use a file or split with labels."
            )
        if len(kept) < len(rows):
            first = next(index for index, label in enumerate(labels) if label == UNLABELLED)
            logger.warning(
                f"{len(rows) - len(kept):,} unlabelled rows of {len(rows):,} are left out, since their label is "
                f"missing or -1. The first is {table.where(first)}."
            )
        super().__init__(kept, input_columns=roles.inputs, label_names=classes.names if classes else None)
        self.name = table.name
        self.classes = classes

    @property
    def rows(self) -> Sequence[LabelledRow]:
        """The rows, in their present order."""
        return self._dataset

    @property
    def texts(self) -> list[Texts]:
        """Each row's text or pair of texts, as a tuple."""
        return [row.texts for row in self.rows]

    @property
    def labels(self) -> list[Any]:
        """Each row's label."""
        return [row.label for row in self.rows]

    @property
    def source_indices(self) -> list[int]:
        """Each row's index in its file."""
        return [row.source_index for row in self.rows]

    def source_index(self, index: int) -> int:
        """Return the index in its file of the row that is now at `index`."""
        return self.rows[index].source_index

    def with_rows(self, rows: Iterable[tuple[Texts, Any, int]]) -> "TableDataset":
        """Return a data set like this one that holds other rows."""
        other = copy.copy(self)
        other._dataset = [LabelledRow(*row) for row in rows]
        return other

    def with_labels(self, labels: Iterable[Any]) -> "TableDataset":
        """Return the same texts under these labels, which are the model's classes. Nothing is evaded in the result."""
        other = self.with_rows(row._replace(label=label) for row, label in zip(self.rows, labels, strict=True))
        other.evaded = ()
        other.label_names = self.classes.names if self.classes else None
        return other

    def filter_by_labels_(self, labels_to_keep: Iterable[int]) -> None:
        """Keep only the rows that have one of these labels. A multi-label row stays if it has any of them."""
        wanted = set(labels_to_keep)

        def is_wanted(label: Any) -> bool:
            if isinstance(label, tuple):
                return any(holds and number in wanted for number, holds in enumerate(label))
            return label in wanted

        self._dataset = [row for row in self.rows if is_wanted(row.label)]


def source_index(dataset: Dataset, index: int) -> int:
    """Return a row's index in its file, for any TextAttack data set. One that does not know gives `index`."""
    return dataset.source_index(index) if hasattr(dataset, "source_index") else index


def evaded_classes(dataset: Dataset | None) -> tuple[int, ...]:
    """Return the model's numbers of the classes that any TextAttack data set's label 1 stands for under `--evade`."""
    return dataset.evaded if isinstance(dataset, TableDataset) else ()
