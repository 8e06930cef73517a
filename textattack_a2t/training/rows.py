"""A trainer's data sets, checked and in the one form that its steps, attacks and files take."""

import math
from functools import partial
from numbers import Integral
from typing import Any

from textattack.datasets import Dataset

from textattack_a2t.data.dataset import source_index
from textattack_a2t.engine.candidates import Label, plain_label
from textattack_a2t.errors import A2TError
from textattack_a2t.training.objective import Example


def examples_of(dataset: Dataset) -> list[Example]:
    """Return each row of any TextAttack data set as a tuple of its texts, and its label."""
    rows = (dataset[index] for index in range(len(dataset)))
    return [(tuple(texts.values()), label) for texts, label in rows]


def label_width(dataset: Dataset) -> int:
    """Return how many labels each row has a 0 or 1 for, or zero where rows have one class each."""
    label = plain_label(dataset[0][1])
    return len(label) if isinstance(label, tuple) and len(label) > 1 else 0


def with_plain_labels(name: str, dataset: Dataset, classes: int | None, *, multi_label: bool) -> Dataset:
    """Return the data set with each label as a class number, or for a multi-label model as a tuple of 0 and 1.

    A data set that has them so is returned itself. A row with no text, or a label that the model lacks, is refused.
    """
    examples = []
    all_plain = True
    for index in range(len(dataset)):
        columns, given = dataset[index]
        row = f"The {name} row at index {index}"
        for column, text in columns.items():
            if not isinstance(text, str):
                raise A2TError(f"{row} has no text for its {column!r}. Give it one, or leave the row out.")
        label: Label
        if multi_label and classes:
            label = _label_set(row, given, classes)
            all_plain &= isinstance(given, tuple) and all(type(bit) is int for bit in given)
        else:
            label = _class_number(row, given, classes)
            all_plain &= isinstance(given, Integral)
        examples.append((tuple(columns.values()), label))
    if all_plain:
        return dataset
    rebuilt = Dataset(examples, input_columns=tuple(dataset.input_columns), label_names=dataset.label_names)
    rebuilt.source_index = partial(source_index, dataset)
    return rebuilt


def _label_set(row: str, given: Any, labels: int) -> tuple[int, ...]:
    """Return a 0 or 1 for each of a multi-label model's labels. A class number stands for a set of one."""
    label = plain_label(given)
    if not isinstance(label, tuple):
        only = _class_number(row, label, labels)
        return tuple(int(number == only) for number in range(labels))
    if len(label) != labels or not all(bit in (0, 1) for bit in label):
        raise A2TError(f"{row} has the labels {given!r:.80}. Give a 0 or 1 for each of the model's {labels}.")
    return label


def _class_number(row: str, given: Any, classes: int | None) -> int:
    """Return a label as a class number. It may be given as a whole float, a tensor, or a list of one."""
    label = plain_label(given)
    if isinstance(label, tuple) and len(label) == 1:
        [label] = label
    if not isinstance(label, int) or not 0 <= label < (classes or math.inf):
        valid = f"0 to {classes - 1}" if classes else "integers from 0"
        raise A2TError(
            f"{row} has the label {label!r:.80}, and the model's are {valid}. "
            "Correct the row, or give the model more classes with --model-num-labels."
        )
    return label
