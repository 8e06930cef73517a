"""A checked table as a TextAttack data set."""

import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import datasets
import pandas as pd
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.columns import Columns, find_columns, labels_column
from textattack_a2t.data.label_sets import read_any, read_holds
from textattack_a2t.data.labels import UNLABELLED, Classes, class_number, classes_of, names_in, read_scores
from textattack_a2t.data.sources import TEST, Hints, read_source
from textattack_a2t.data.table import DATA_SET, Table
from textattack_a2t.errors import A2TError

LABEL = "label"


class TableDataset(Dataset):
    """Remembers each row's place in its table, through shuffling and filtering."""

    evade: int | None = None  # If set, a label is 1 where this one of the model's classes holds, and 0 where not.

    def __init__(self, table: Table, columns: Columns, labels: Sequence[Any], classes: Classes | None) -> None:
        texts = zip(*(table.columns[column] for column in columns.inputs), strict=True)
        rows = list(zip(texts, labels, table.places or range(len(labels)), strict=True))
        kept = [row for row in rows if classes is None or row[1] != UNLABELLED]
        if not kept:
            raise A2TError(f"{table.name}: every label is -1, which means none. Use a file or split with labels.")
        if len(kept) < len(rows):
            logger.warning(f"{table.name}: {len(rows) - len(kept)} unlabelled rows (label -1) are left out.")
        super().__init__(kept, input_columns=columns.inputs, label_names=classes.names if classes else None)
        self.classes = classes

    def filter_by_labels_(self, labels_to_keep: Iterable[int]) -> None:
        """A row with several labels stays if any of them is asked for."""
        kept, labels = set(labels_to_keep), {row[1] for row in self._dataset}
        sets = {label for label in labels if isinstance(label, tuple) and any(label[n : n + 1] == (1,) for n in kept)}
        super().filter_by_labels_(kept | sets)

    def source_index(self, index: int) -> int:
        return self._dataset[index][2]

    @property
    def places(self) -> list[int]:
        return [row[2] for row in self._dataset]


def load_dataset(
    source: str | Path | pd.DataFrame | datasets.Dataset | datasets.DatasetDict,
    model: Any = None,
    *,
    input_columns: str | Sequence[str] | None = None,
    label_column: str | None = None,
    label_names: Sequence[str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
    data_format: str | None = None,
    quote_char: str | None = None,
    labels_from_file: str | Path | None = None,
) -> Dataset:
    """Read and check labelled texts.

    Args:
        source: A data file, a folder of splits, a data frame, or a `datasets` data set.
        model: A model or its wrapper, whose classes the labels are matched to. Without one, names are numbered in
            alphabetical order. For a multi-label model or data, a row's label is a 0 or 1 for each class.
        input_columns: One column, or the two of a pair. Inferred where that is possible, as is `label_column`.
        label_names: The name of each of the data's classes, from class 0 up.
        split: Of a folder, or a workbook's sheet. By default the first of test, validation and train that exists.
        encoding: Of a text file that is in neither Unicode nor Windows-1252.
        data_format: Of a file whose name does not say it: `csv`, `tsv`, `json`, `lines` and so on.
        quote_char: What a CSV file puts around a cell, if not a double quotation mark, or `none`.
        labels_from_file: A file with a label for each of the source's rows.
    """
    file = {"data_format": data_format, "quote_char": quote_char}
    hints = Hints.of(encoding, input_columns, label_column, labels_from_file=labels_from_file, **file)
    table = read_source(source, split or TEST, hints)
    columns = find_columns(table, input_columns, label_column)
    return classified(table, columns, label_names, None if model is None else classes_of(model))


def table_of(source: Any, split: str | None, hints: Hints) -> Table:
    """Any source that `load_dataset` takes, or a TextAttack data set."""
    if not isinstance(source, Dataset):
        return read_source(source, split or TEST, hints)
    if hints.labels_from_file:
        raise A2TError("A TextAttack data set has its own labels. Leave out --labels-from-file.")
    rows, names = [source[index] for index in range(len(source))], source.label_names
    columns: dict[str, Any] = {name: [texts[name] for texts, _ in rows] for name in source.input_columns}
    columns[LABEL] = [label for _, label in rows]
    table = Table(DATA_SET, columns, {LABEL: list(names)} if names else {}, inputs=tuple(source.input_columns))
    table.places = source.places if isinstance(source, TableDataset) else None
    return table


def classified(
    table: Table, columns: Columns, names: Sequence[str] | None, model: Classes | None, evade: str | int | None = None
) -> TableDataset:
    """With `evade`, one of the model's classes, a row's label is 1 if that one holds and 0 if not."""
    if evade is None:
        return TableDataset(table, columns, *read_any(table, columns, names, model))
    model = model or read_any(table, columns, names, None)[1]
    classes = model.named(names_in(table, columns.label, names))
    holds, number = read_holds(table, columns, names, model, evade), class_number(classes, evade)
    dataset, name = TableDataset(table, columns, holds, classes), classes.name_of(number)
    if 1 not in holds:
        raise A2TError(
            f"{table.name} has no row with the label {name!r}. Give --evade another, or check --label-column and "
            "--label-names."
        )
    dataset.evade, dataset.label_names = number, [f"not {name}", name]
    return dataset


def scored(table: Table, columns: Columns) -> TableDataset:
    return TableDataset(table, columns, read_scores(table, labels_column(table, columns)), None)


def with_rows(dataset: TableDataset, rows: list[Any]) -> TableDataset:
    part = copy.copy(dataset)
    part._dataset = rows
    return part
