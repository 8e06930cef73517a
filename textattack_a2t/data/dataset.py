"""A checked table as a TextAttack data set."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.columns import Columns, labels_column
from textattack_a2t.data.label_sets import read_any, read_holds
from textattack_a2t.data.labels import UNLABELLED, Classes, class_number, names_in, read_scores
from textattack_a2t.data.sources import TEST, read_source
from textattack_a2t.data.table import DATA_SET, Table
from textattack_a2t.errors import A2TError
from textattack_a2t.options.data import DataOptions

LABEL = "label"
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

    def __init__(self, table: Table, columns: Columns, labels: Sequence[Any], classes: Classes | None) -> None:
        texts = zip(*(table.columns[column] for column in columns.inputs), strict=True)
        indices = table.places or range(len(labels))
        rows = [LabelledRow(*row) for row in zip(texts, labels, indices, strict=True)]
        kept = [row for row in rows if classes is None or row.label != UNLABELLED]
        if not kept:
            raise A2TError(f"{table.name}: every label is -1, which means none. Use a file or split with labels.")
        if len(kept) < len(rows):
            logger.warning(f"{table.name}: {len(rows) - len(kept)} unlabelled rows (label -1) are left out.")
        super().__init__(kept, input_columns=columns.inputs, label_names=classes.names if classes else None)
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

    places = source_indices

    @property
    def evade(self) -> int | None:
        """The first of `evaded`."""
        return self.evaded[0] if self.evaded else None

    @evade.setter
    def evade(self, number: int | None) -> None:
        self.evaded = () if number is None else (number,)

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


def table_of(source: Any, split: str | Sequence[str] | None, options: DataOptions) -> Table:
    """Read any source that `load_rows` takes."""
    if not isinstance(source, Dataset):
        return read_source(source, split or TEST, options)
    if options.labels_from_file:
        raise A2TError("A TextAttack data set has its own labels. Leave out --labels-from-file.")
    examples = [source[index] for index in range(len(source))]
    table = Table(DATA_SET, {}, inputs=tuple(source.input_columns))
    for column in source.input_columns:
        table.columns[column] = [texts[column] for texts, _ in examples]
    table.columns[LABEL] = [label for _, label in examples]
    if source.label_names:
        table.class_names[LABEL] = list(source.label_names)
    if isinstance(source, TableDataset):
        table.places = source.source_indices
    return table


def classified(
    table: Table, columns: Columns, names: Sequence[str] | None, model: Classes | None, evade: Evade = None
) -> TableDataset:
    """Match a table's labels to a model's classes. See `Rows.labelled`."""
    if evade is None or evade in ((), []):
        return TableDataset(table, columns, *read_any(table, columns, names, model))
    model = model or read_any(table, columns, names, None)[1]
    classes = model.named(names_in(table, columns.label, names))
    labels = evade if isinstance(evade, list | tuple) else [evade]
    evaded = tuple(dict.fromkeys(class_number(classes, label) for label in labels))
    holds = read_holds(table, columns, names, model, evaded)
    dataset = TableDataset(table, columns, holds, classes)
    name = " or ".join(classes.name_of(number) for number in evaded)
    if 1 not in holds:
        raise A2TError(
            f"{table.name} has no row with the label {name!r}. Give --evade another, or check --label-column and "
            "--label-names."
        )
    dataset.evaded = evaded
    dataset.label_names = [f"not {name}", name]
    return dataset


def scored(table: Table, columns: Columns) -> TableDataset:
    """Read a table's labels as the targets of a regression."""
    return TableDataset(table, columns, read_scores(table, labels_column(table, columns)), None)


with_rows = TableDataset.with_rows
