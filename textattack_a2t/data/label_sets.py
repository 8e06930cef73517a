"""Rows that have any number of labels, and whether one label holds for a row."""

from collections.abc import Sequence
from typing import Any

from textattack.shared import logger

from textattack_a2t.data.cells import integer_of, is_list, is_mark, items_of, key_of, whole_of
from textattack_a2t.data.columns import Columns, labels_column, lookup
from textattack_a2t.data.labels import (
    UNLABELLED,
    Classes,
    class_number,
    class_reader,
    names_in,
    new_classes,
    read_labels,
)
from textattack_a2t.data.table import Table
from textattack_a2t.engine.candidates import Label
from textattack_a2t.errors import A2TError


def read_any(
    table: Table, columns: Columns, given: Sequence[str] | None, model: Classes | None
) -> tuple[Sequence[Label], Classes]:
    """As the model needs them or, with none, as the data has them."""
    if model.multi_label if model else columns.marks or _has_lists(table, labels_column(table, columns), given):
        return _read_sets(table, columns, given, model)
    return read_labels(table, labels_column(table, columns), given, model)


def read_holds(
    table: Table, columns: Columns, given: Sequence[str] | None, model: Classes, evaded: Sequence[int]
) -> list[int]:
    """Return 1 for each row that has any of these classes of the model, and 0 for the others."""
    column, names = columns.label, names_in(table, columns.label, given)
    harmful = [model.named(names).name_of(number) for number in evaded]
    harmful_keys = set(map(key_of, harmful))
    if not column and not columns.marks:
        return [1] * table.size
    if not column:
        marks = zip(*(_read_marks(table, name) for name in harmful), strict=True)
        return [1 if 1 in row else min(row) for row in marks]
    cells, known = table.columns[column], set(map(key_of, model.named(names).known_as()))
    own = names or _harmful_and_rest(cells, harmful, known)
    keys = set(map(key_of, own or ()))
    if (
        own
        and keys & harmful_keys
        and (column in table.class_names or (len(keys - harmful_keys) == 1 and keys - known))
    ):
        # Such as clean and toxic: the model need not know the rest.
        given, model = own, Classes(len(own), own)
        evaded = [class_number(model, name) for name in harmful if key_of(name) in keys]
    elif _is_yes_or_no(cells):
        if model.multi_label or key_of(column) in harmful_keys or (not names and _too_few_classes(cells, model)):
            return _read_marks(table, column)
        if 0 in evaded and not names:
            logger.warning(
                f"{table.name}: the labels are taken for the model's class numbers, so the rows with 0 are "
                f"{model.name_of(0)!r}. If those with 1 are, give --label-names the data's classes, from 0 up."
            )
    several = model.multi_label or _has_lists(table, column, given or names or model.names)
    labels, _ = read_any(table, columns, given, model._replace(multi_label=several))
    return [_has_any(label, evaded) for label in labels]


def _has_any(label: Label, evaded: Sequence[int]) -> int:
    if isinstance(label, tuple):
        return max(label[number] for number in evaded)
    return UNLABELLED if label == UNLABELLED else int(label in evaded)


def _harmful_and_rest(cells: Sequence[Any], harmful: list[str], known: set[str]) -> list[str] | None:
    """The column's words, if they are harmful labels and just one other, which the model does not know."""
    keys = set(map(key_of, cells)) - {str(UNLABELLED)}
    present = [name for name in harmful if key_of(name) in keys]
    others = keys - set(map(key_of, harmful))
    if len(others) != 1 or not present:
        return None
    (other,) = others
    word = other and other not in known and whole_of(other) is None and items_of(other) == [other]
    return [other, *present] if word and not any(cell is None or is_list(cell) for cell in cells) else None


def _too_few_classes(cells: Sequence[Any], model: Classes) -> bool:
    """Whether 0 and 1 cannot well be the model's class numbers."""
    return (model.size or 0) > 2 and {1} <= set(map(whole_of, cells)) <= {0, 1, UNLABELLED}


def _has_lists(table: Table, column: str, given: Sequence[str] | None) -> bool:
    """A comma may belong to a name or a number, so it counts only between labels that also stand alone."""
    names = set(map(key_of, names_in(table, column, given) or ()))
    cells = [*{cell if isinstance(cell, str) else is_list(cell) and "[]" for cell in table.columns[column]} - {False}]
    alone = names | {key for key in map(key_of, cells) if not names or integer_of(key) is not None}
    return any(
        is_list(cell)
        or (integer_of(cell) is None and len(parts := items_of(cell)) > 1 and {*map(key_of, parts)} <= alone)
        for cell in cells
        if key_of(cell) not in names
    )


def _read_sets(
    table: Table, columns: Columns, given: Sequence[str] | None, model: Classes | None
) -> tuple[list[Label], Classes]:
    column, names = columns.label, names_in(table, columns.label, given)
    rows: Sequence[Sequence[Any]]
    if columns.marks:
        names = names or (model.known_as() if model else list(columns.marks))
        if model is None:
            logger.info(f"{table.name}: each of the columns {names} is taken for a label, of which a row may have any.")
        rows = list(zip(*(_read_marks(table, name) for name in names), strict=True))
    else:
        rows = _lists(table, labels_column(table, columns), names or (model.names if model else None))
    width = len(names) if names else model.size if model else len(rows[0])
    if vectors := bool(columns.marks) or _are_vectors(rows, width):
        held = ([(n, whole_of(mark)) for n, mark in enumerate(row)] for row in rows)
        rows = [[n if mark == 1 else UNLABELLED for n, mark in row if mark] for row in held]
        model = model or Classes(width).named(names)
    elif model is None:
        places = [index for index, row in enumerate(rows) for _ in row]
        model = new_classes(table, column, names, [item for row in rows for item in row], places)
    elif column not in table.class_names and _is_yes_or_no(table.columns[column]):
        raise A2TError(
            f"{table.name}: {column!r} holds only 0 and 1, and the model does multi label classification. List each "
            "row's labels, or name with --evade the one label that this column says yes or no to."
        )
    model = model._replace(size=model.size or width, multi_label=True)
    read = class_reader(table, names, model, numbered=vectors or column in table.class_names)
    found = ({read(index, item) for item in row} for index, row in enumerate(rows))
    classes = range(model.size or 0)
    labels = [UNLABELLED if UNLABELLED in row else tuple(int(number in row) for number in classes) for row in found]
    return labels, model.named(names)


def _lists(table: Table, column: str, names: list[str] | None) -> list[Any]:
    whole = {key_of(name) for name in names or () if "," in str(name)}
    return [[cell] if whole and key_of(cell) in whole else items_of(cell) for cell in table.columns[column]]


def _are_vectors(rows: Sequence[Sequence[Any]], width: int | None) -> bool:
    """Whether each row says yes or no to every class, as [0, 1, 0] does."""
    return (width or 0) > 1 and all(len(row) == width and all(map(is_mark, row)) for row in rows)


def _is_yes_or_no(cells: Sequence[Any]) -> bool:
    """Most, so that a stray cell is reported and does not turn the others into class numbers."""
    return 10 * sum(is_mark(cell) and "," not in str(cell) for cell in cells) >= 9 * len(cells)


def _read_marks(table: Table, name: str) -> list[int]:
    if (column := lookup(table, name)) is None:
        raise A2TError(
            f"{table.name} has no column for the label {name!r}. Give each label a column of 0 and 1, or name the "
            "columns with --label-names, or one that lists the labels with --label-column."
        )
    for index, cell in enumerate(table.columns[column]):
        if not is_mark(cell):
            raise A2TError(
                f"{table.where(index)}: {column!r} is {cell!r:.60}. Give 1 if the label holds, 0 if not, or -1 if that "
                "is unknown. If this column is no label, name the right one with --label-column."
            )
    return [whole_of(cell) or 0 for cell in table.columns[column]]
