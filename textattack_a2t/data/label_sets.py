"""Rows that have any number of labels: as lists, as joined names, as vectors, or as a column for each label."""

from collections.abc import Sequence
from typing import Any

from textattack.shared import logger

from textattack_a2t.data.cells import UNLABELLED, integer_of, is_blank, is_list, is_mark, items_of, key_of, whole_of
from textattack_a2t.data.columns import ColumnRoles
from textattack_a2t.data.labels import Classes, ClassReader, names_in
from textattack_a2t.data.new_classes import new_classes
from textattack_a2t.data.shares import refuse_shares
from textattack_a2t.data.table import Table, listed
from textattack_a2t.engine.candidates import Label
from textattack_a2t.errors import A2TError

_JOINERS = "#|;"  # And the comma, which needs more evidence.


def read_sets(
    table: Table, roles: ColumnRoles, given: Sequence[str] | None, model: Classes | None
) -> tuple[list[Label], Classes]:
    """Return for each row a 0 or 1 for each class, or `UNLABELLED`, and the classes. With no model, the data's own."""
    names = names_in(table, roles.label, given)
    if roles.marks:
        if names is None and model is None:
            logger.info(f"{table.name}: each of the columns {listed(roles.marks)} is taken for a label.")
        names = names or (model.known_as() if model else list(roles.marks))
        vectors = list(zip(*(read_marks(table, name) for name in names), strict=True))
        return _read_vectors(table, vectors, names, model)

    column = roles.label
    rows = lists_in(table, column, names or (model.names if model else None))
    if _are_vectors(rows, len(names) if names else _size(model, rows)):
        return _read_vectors(table, rows, names, model)
    if model is None:
        indices = [index for index, row in enumerate(rows) for _ in row]
        model = new_classes(table, column, names, [item for row in rows for item in row], indices)
    elif column not in table.class_names and is_yes_or_no(table.columns[column]):
        raise A2TError(
            f"{table.name}: {column!r} holds only 0 and 1, and the model does multi label classification. List each "
            "row's labels, or name with --evade the one label that this column says yes or no to."
        )
    model = model._replace(size=model.size or len(names or ()) or None, multi_label=True)
    return _as_marks(table, rows, names, model, numbered=column in table.class_names), model.named(names)


def _size(model: Classes | None, rows: Sequence[Sequence[Any]]) -> int:
    """Return how many classes there are if the rows are vectors."""
    return (model.size or 0) if model else max(map(len, rows))


def _are_vectors(rows: Sequence[Sequence[Any]], size: int) -> bool:
    """Return whether each row that has a label says yes or no to every class, as [0, 1, 0] does."""
    known = [row for row in rows if list(row) != [None]]
    return size > 1 and all(len(row) == size and all(map(is_mark, row)) for row in known)


def _read_vectors(
    table: Table, vectors: Sequence[Sequence[Any]], names: list[str] | None, model: Classes | None
) -> tuple[list[Label], Classes]:
    """Read rows that say yes, no or unknown to each of the data's classes."""
    size = max(map(len, vectors))
    model = model or Classes(size).named(names)
    model = model._replace(size=model.size or size, multi_label=True)
    rows = []
    for vector in vectors:
        marks = [whole_of(mark) for mark in vector]
        is_known = set(marks) <= {0, 1}
        rows.append([number for number, mark in enumerate(marks) if mark] if is_known else [UNLABELLED])
    return _as_marks(table, rows, names, model, numbered=True), model.named(names)


def _as_marks(
    table: Table, rows: Sequence[Sequence[Any]], names: list[str] | None, model: Classes, *, numbered: bool
) -> list[Label]:
    """Turn each row's list of labels into a 0 or 1 for each of the model's classes, or `UNLABELLED`."""
    reader = ClassReader(table, names, model, numbered=numbered)
    labels: list[Label] = []
    for index, row in enumerate(rows):
        numbers = {reader.read(index, item) for item in row}
        if UNLABELLED in numbers:
            labels.append(UNLABELLED)
        else:
            labels.append(tuple(int(number in numbers) for number in range(model.size or 0)))
    return labels


def lists_in(table: Table, column: str, names: Sequence[str] | None) -> list[list[Any]]:
    """Return each row's labels as a list. One of `names` is never split, though it holds a comma."""
    cells = table.columns[column]
    whole = set(map(key_of, names or ()))
    joiner = _joiner(cells, whole) or ","
    return [[cell] if isinstance(cell, str) and key_of(cell) in whole else items_of(cell, joiner) for cell in cells]


def has_lists(table: Table, column: str, names: Sequence[str] | None) -> bool:
    """Return whether any cell of a column holds a list of labels, or several labels joined."""
    whole = set(map(key_of, names or ()))
    cells = table.columns[column]
    texts = {cell for cell in cells if isinstance(cell, str)}
    if any(is_list(cell) for cell in cells if not isinstance(cell, str)):
        return True
    return any(is_list(text) and key_of(text) not in whole for text in texts) or _joiner(cells, whole) is not None


def _joiner(cells: Sequence[Any], names: set[str]) -> str | None:
    """Return the mark that joins labels in these cells, or None if each cell is one label.

    A mark may belong to a name, so it must stand between labels that also stand alone, or that come in two orders.
    """
    keys = {key_of(text) for text in {cell for cell in cells if isinstance(cell, str)} if not is_list(text)}
    alone = names | {key for key in keys if not names or integer_of(key) is not None}
    for joiner in f"{_JOINERS},":
        split = [tuple(map(key_of, items_of(key, joiner))) for key in keys - names]
        joined = {parts for parts in split if len(parts) > 1}
        in_two_orders = len({frozenset(parts) for parts in joined}) < len(joined)
        enough = all if joiner == "," else any
        if in_two_orders or any(enough(part in alone for part in parts) for parts in joined):
            return joiner
    return None


def is_yes_or_no(cells: Sequence[Any]) -> bool:
    """Return whether nine in ten of the cells that are present are marks, so that a stray one is reported as such."""
    present = [cell for cell in cells if cell is not None]
    marks = sum(is_mark(cell) and "," not in str(cell) for cell in present)
    return 10 * marks >= 9 * len(present)


def read_marks(table: Table, name: str) -> list[int]:
    """Return the column for one label as 1 where it holds, 0 where it does not, and `UNLABELLED` where unknown."""
    column = table.find(name)
    if column is None:
        raise A2TError(
            f"{table.name} has no column for the label {name!r}. Give each label a column of 0 and 1, or name the "
            "columns with --label-names, or one that lists the labels with --label-column."
        )
    refuse_shares(table, column)
    cells = table.columns[column]
    # In a column with no 0, an empty cell may well mean no.
    says_no = any(is_mark(cell) and whole_of(cell) == 0 for cell in cells)
    marks = []
    for index, cell in enumerate(cells):
        if is_mark(cell):
            marks.append(whole_of(cell) or 0)
        elif says_no and is_blank(cell):
            marks.append(UNLABELLED)
        else:
            raise A2TError(
                f"{table.where(index)}: {column!r} is {cell!r:.60}. Give 1 if the label holds, 0 if not, or -1 if that "
                "is unknown. If this column is no label, name the right one with --label-column."
            )
    return marks


def refuse_overlapping_classes(table: Table, roles: ColumnRoles, names: list[str] | None, model: Classes) -> None:
    """Refuse a model that picks one class, if the rows use all its classes and some row has several or none.

    A multi-label checkpoint need not say that it is one, and read as a softmax its scores would be wrong.
    """
    classes = model.named(names).known_as()
    if model.multi_label or len(classes) < 2:
        return
    keys = set(map(key_of, classes))
    if roles.marks and keys <= set(map(key_of, roles.marks)):
        vectors = zip(*(read_marks(table, name) for name in classes), strict=True)
        counts = [1 if UNLABELLED in vector else sum(vector) for vector in vectors]
    elif roles.label and has_lists(table, roles.label, classes):
        counts = _class_counts(lists_in(table, roles.label, classes), classes)
    else:
        return
    index = next((index for index, count in enumerate(counts) if count != 1), None)
    if index is not None:
        raise A2TError(
            f"{table.where(index)} has {counts[index]} of the model's classes {listed(classes)}, and the model is set "
            "up to give a text exactly one. If its classes are independent, add --multi-label, or set problem_type to "
            "multi_label_classification in its config.json. If not, give --label-column one label for each row."
        )


def _class_counts(rows: list[list[Any]], classes: list[str]) -> list[int]:
    """Return how many of the classes each row lists, or nothing if the rows never use one of them."""
    if _are_vectors(rows, len(classes)):
        marks = ([whole_of(mark) for mark in row] for row in rows)
        return [row.count(1) if set(row) <= {0, 1} else 1 for row in marks]
    keys = set(map(key_of, classes))
    held = [keys & set(map(key_of, row)) for row in rows]
    if set().union(*held) != keys:
        return []
    return [1 if row == [None] else len(found) for row, found in zip(rows, held, strict=True)]
