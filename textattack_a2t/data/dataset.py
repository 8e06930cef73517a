"""A checked table as a TextAttack data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import pandas as pd
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.columns import Columns, find_columns
from textattack_a2t.data.labels import UNLABELLED, Classes, classes_of, read_labels, read_scores
from textattack_a2t.data.sources import TEST, Hints, read_source
from textattack_a2t.data.table import DATA_SET, Table
from textattack_a2t.errors import A2TError

LABEL = "label"


class TableDataset(Dataset):
    """Remembers each row's place in its table, through shuffling and filtering."""

    def __init__(self, table: Table, columns: Columns, labels: Sequence[float], classes: Classes | None) -> None:
        texts = zip(*(table.columns[column] for column in columns.inputs), strict=True)
        rows = list(zip(texts, labels, table.places or range(len(labels)), strict=True))
        kept = [row for row in rows if classes is None or row[1] != UNLABELLED]
        if not kept:
            raise A2TError(f"{table.name}: every label is -1, which means none. Use a file or split with labels.")
        if len(kept) < len(rows):
            logger.warning(f"{table.name}: {len(rows) - len(kept)} unlabelled rows (label -1) are left out.")
        super().__init__(kept, input_columns=columns.inputs, label_names=classes.names if classes else None)
        self.classes = classes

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
) -> Dataset:
    """Read and check labelled texts.

    Args:
        source: A data file, a folder of splits, a data frame, or a `datasets` data set.
        model: A model or its wrapper, whose classes the labels are matched to. Without one, names are numbered in
            alphabetical order.
        input_columns: One column, or the two of a pair. Inferred where that is possible, as is `label_column`.
        label_names: The name of each of the data's classes, from class 0 up.
        split: Of a folder, or a workbook's sheet. By default the first of test, validation and train that exists.
        encoding: Of a text file that is in neither Unicode nor Windows-1252.
    """
    table = read_source(source, split or TEST, Hints.of(encoding, input_columns, label_column))
    columns = find_columns(table, input_columns, label_column)
    return classified(table, columns, label_names, None if model is None else classes_of(model))


def table_of(source: Any, split: str | None, hints: Hints) -> Table:
    """Any source that `load_dataset` takes, or a TextAttack data set."""
    if not isinstance(source, Dataset):
        return read_source(source, split or TEST, hints)
    rows, names = [source[index] for index in range(len(source))], source.label_names
    columns: dict[str, Any] = {name: [texts[name] for texts, _ in rows] for name in source.input_columns}
    columns[LABEL] = [label for _, label in rows]
    table = Table(DATA_SET, columns, {LABEL: list(names)} if names else {}, inputs=tuple(source.input_columns))
    table.places = source.places if isinstance(source, TableDataset) else None
    return table


def classified(table: Table, columns: Columns, names: Sequence[str] | None, model: Classes | None) -> TableDataset:
    return TableDataset(table, columns, *read_labels(table, columns.label, names, model))


def scored(table: Table, columns: Columns) -> TableDataset:
    return TableDataset(table, columns, read_scores(table, columns.label), None)
