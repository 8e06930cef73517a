"""Finding validation rows, or holding some out. The sampling ignores the run's seed, so that runs can be compared."""

import random
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.data.dataset import TableDataset, Texts, source_index
from textattack_a2t.data.rows import Rows, load_rows
from textattack_a2t.data.sources import HubDataset
from textattack_a2t.data.split_names import VALIDATION, NoSuchSplit
from textattack_a2t.errors import A2TError

_MOST_HELD_OUT_ROWS = 5000


def find_validation_rows(
    train: Rows,
    source: Any,
    *,
    file: Any = None,
    split: str | None = None,
    file_splits: Sequence[str] = VALIDATION,
) -> Rows | None:
    """Return the validation rows that go with the training rows, or None if there are none.

    Args:
        train: The training rows.
        source: Where they came from. A folder's or hub data set's validation split is found unasked.
        file: A separate source that the user gave for validation.
        split: The split that the user named. It must exist.
        file_splits: The splits of `file` to try, if none was named.
    """
    options = train.options.for_other_file()
    if file is not None:
        return _of_same_width(train, load_rows(file, options, split=split or file_splits))
    is_hub = isinstance(source, HubDataset)
    is_folder = isinstance(source, str | Path) and Path(source).expanduser().is_dir()
    if not (split or is_hub or is_folder):
        return None
    try:
        found = load_rows(source, options, split=split or VALIDATION)
    except NoSuchSplit:
        if split:
            raise
        return None
    # A source with no splits gives its only rows, whichever split is asked for.
    if found.table.columns == train.table.columns and not (is_hub and split):
        return None
    return _of_same_width(train, found)


def _of_same_width(train: Rows, validation: Rows) -> Rows:
    if len(validation.input_columns) != len(train.input_columns):
        raise A2TError(
            f"The training rows have the text columns {list(train.input_columns)}, and {validation.name} has "
            f"{list(validation.input_columns)}. Name the ones to use with --input-columns."
        )
    return validation


def hold_out_rows(dataset: TableDataset) -> tuple[TableDataset, TableDataset | None]:
    """Hold out a tenth of the rows, and at most 5,000. Return the rest and those, or None if there are too few."""
    count = min(len(dataset) // 10, _MOST_HELD_OUT_ROWS)
    if not count:
        return dataset, None
    held = set(random.Random(0).sample(range(len(dataset)), count))
    rest = [row for index, row in enumerate(dataset.rows) if index not in held]
    return dataset.with_rows(rest), dataset.with_rows(dataset.rows[index] for index in sorted(held))


def distinct_texts(dataset: TableDataset) -> list[Texts]:
    """Return each different text once, in a fixed random order."""
    texts = list(dict.fromkeys(dataset.texts))
    return random.Random(0).sample(texts, len(texts))


def hold_out_texts(dataset: TableDataset, count: int) -> tuple[TableDataset, TableDataset]:
    """Hold out the first `count` of `distinct_texts`, so that copies of a text stay together. Return (rest, held)."""
    return split_by_texts(dataset, set(distinct_texts(dataset)[:count]))


def split_by_texts(dataset: TableDataset, texts: Collection[Texts]) -> tuple[TableDataset, TableDataset]:
    """Return the rows whose text is not among `texts`, and the rows whose text is."""
    rest = dataset.with_rows(row for row in dataset.rows if row.texts not in texts)
    return rest, dataset.with_rows(row for row in dataset.rows if row.texts in texts)


def in_order_of(train: Dataset, evaluation: Dataset) -> Dataset:
    """Return the evaluation rows with a pair's texts in the order of the training rows, going by the columns' names.

    A `TableDataset` stays one.
    """
    wanted = [name.strip().casefold() for name in train.input_columns]
    own = [name.strip().casefold() for name in evaluation.input_columns]
    if len(own) < 2 or own == wanted:
        return evaluation
    if sorted(own) != sorted(wanted):
        logger.warning(
            f"The evaluation columns {list(evaluation.input_columns)} stand for the training columns "
            f"{list(train.input_columns)}, in that order. If they should not, name them alike and start a new run."
        )
        return evaluation
    columns = tuple(evaluation.input_columns[own.index(name)] for name in wanted)
    if isinstance(evaluation, TableDataset):
        turned = evaluation.with_rows(row._replace(texts=row.texts[::-1]) for row in evaluation.rows)
        turned.input_columns = columns
        return turned
    examples = (evaluation[index] for index in range(len(evaluation)))
    rows = [(tuple(texts[column] for column in columns), label) for texts, label in examples]
    rebuilt = Dataset(rows, input_columns=columns, label_names=evaluation.label_names)
    rebuilt.source_index = partial(source_index, evaluation)
    return rebuilt
