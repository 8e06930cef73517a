"""A trainer's data sets, checked and in the one form that its steps, attacks and files take."""

import math
from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.bridge.running import row_index
from textattack_a2t.errors import A2TError


def label_width(dataset: Dataset) -> int:
    """How many labels a row has a 0 or 1 for. Zero where rows have one class each."""
    label = _plain(dataset[0][1])
    return len(label) if isinstance(label, tuple) and len(label) > 1 else 0


def with_plain_labels(name: str, dataset: Dataset, size: int | None, *, multi_label: bool) -> Dataset:
    """Each label as a class number, or as a tuple of 0 and 1. A data set that has them so is left as it is."""
    labels, plain = [], True
    for index in range(len(dataset)):
        columns, given = dataset[index]
        row = f"The {name} row at index {index}"
        if missing := [column for column, text in columns.items() if not isinstance(text, str)]:
            raise A2TError(f"{row} has no text for its {missing[0]!r}. Give it one, or leave the row out.")
        label = _plain(given)
        if multi_label and size and isinstance(label, tuple):
            if len(label) != size or not all(bit in (0, 1) for bit in label):
                raise A2TError(f"{row} has the labels {given!r:.80}. Give a 0 or 1 for each of the model's {size}.")
        else:
            label = _class_number(row, label[0] if isinstance(label, tuple) and len(label) == 1 else label, size)
            label = tuple(int(number == label) for number in range(size)) if multi_label and size else label
        if isinstance(label, tuple):
            plain = plain and isinstance(given, tuple) and all(type(bit) is int for bit in given)
        else:
            plain = plain and isinstance(given, Integral)
        labels.append(label)
    return dataset if plain else _rebuilt(dataset, dataset.input_columns, labels)


def in_order_of(train: Dataset, evaluation: Dataset, *, reorder: bool) -> Dataset:
    """A pair's texts are matched by their columns' names, since a model tells the first from the second."""
    wanted = [name.strip().casefold() for name in train.input_columns]
    own = {name.strip().casefold(): name for name in evaluation.input_columns}
    if len(own) < 2 or list(own) == wanted:
        return evaluation
    if reorder and sorted(own) == sorted(wanted):
        labels = [evaluation[index][1] for index in range(len(evaluation))]
        return _rebuilt(evaluation, [own[name] for name in wanted], labels)
    logger.warning(
        f"The evaluation columns {list(evaluation.input_columns)} stand for the training columns "
        f"{list(train.input_columns)}, in that order. If they should not, name them alike and start a new run."
    )
    return evaluation


def _plain(label: Any) -> Any:
    label = label.tolist() if hasattr(label, "tolist") else label
    if isinstance(label, list | tuple):
        return tuple(map(_plain, label))
    return int(label) if isinstance(label, Real) and label % 1 == 0 else label  # type: ignore[call-overload]


def _class_number(row: str, label: Any, size: int | None) -> int:
    if not isinstance(label, int) or not 0 <= label < (size or math.inf):
        valid = f"0 to {size - 1}" if size else "integers from 0"
        raise A2TError(
            f"{row} has the label {label!r:.80}, and the model's are {valid}. "
            "Correct the row, or give the model more classes with --model-num-labels."
        )
    return label


def _rebuilt(dataset: Dataset, columns: Sequence[str], labels: list[Any]) -> Dataset:
    texts = (dataset[index][0] for index in range(len(dataset)))
    rows = [(tuple(row[column] for column in columns), label) for row, label in zip(texts, labels, strict=True)]
    rebuilt = Dataset(rows, input_columns=tuple(columns), label_names=dataset.label_names)
    rebuilt.source_index = partial(row_index, dataset)
    return rebuilt
