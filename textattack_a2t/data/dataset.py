"""A checked table as a TextAttack data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.columns import Columns, find_columns
from textattack_a2t.data.labels import UNLABELLED, Classes, classes_of, read_labels, read_scores
from textattack_a2t.data.tables import Table, from_dataset, read_file
from textattack_a2t.errors import A2TError


class TableDataset(Dataset):
    """Remembers each row's place in its table, through shuffling and filtering."""

    def __init__(self, table: Table, columns: Columns, labels: Sequence[float], classes: Classes | None) -> None:
        texts = zip(*(table.columns[column] for column in columns.inputs), strict=True)
        rows = [(*row, index) for index, row in enumerate(zip(texts, labels, strict=True))]
        kept = [row for row in rows if classes is None or row[1] != UNLABELLED]
        if not kept:
            raise A2TError(f"Every label in {table.name} is -1, which means none. Use a file or split with labels.")
        if len(kept) < len(rows):
            logger.warning(f"{table.name}: {len(rows) - len(kept)} unlabelled rows (label -1) are left out.")
        super().__init__(kept, input_columns=columns.inputs, label_names=classes.names if classes else None)
        self.classes = classes

    def source_index(self, index: int) -> int:
        return self._dataset[index][2]


def load_dataset(
    source: str | Path | datasets.Dataset,
    model: Any = None,
    *,
    input_columns: str | Sequence[str] | None = None,
    label_column: str | None = None,
    label_names: Sequence[str] | None = None,
) -> Dataset:
    """Read and check labelled texts.

    Args:
        source: A CSV, TSV, JSON, JSON Lines or Parquet file, or a `datasets.Dataset`.
        model: A model or its wrapper, whose classes the labels are matched to. Without one, names are numbered in
            alphabetical order.
        input_columns: One column, or the two of a pair. Inferred where that is possible, as is `label_column`.
        label_names: The name of each of the data's classes, from class 0 up.
    """
    table = from_dataset("The data set", source) if isinstance(source, datasets.Dataset) else read_file(source)
    columns = find_columns(table, input_columns, label_column)
    return classified(table, columns, label_names, None if model is None else classes_of(model))


def classified(table: Table, columns: Columns, names: Sequence[str] | None, model: Classes | None) -> TableDataset:
    return TableDataset(table, columns, *read_labels(table, columns.label, names, model))


def scored(table: Table, columns: Columns) -> TableDataset:
    return TableDataset(table, columns, read_scores(table, columns.label), None)
