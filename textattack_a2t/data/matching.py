"""Reading a table's labels in the form that a model needs: one class a row, a set of classes, or a target."""

import math
from collections.abc import Sequence

from textattack.shared import logger

from textattack_a2t.data.cells import UNLABELLED, column_key, is_blank, is_share, key_of, number_of, whole_of
from textattack_a2t.data.columns import ColumnRoles, labels_column
from textattack_a2t.data.label_sets import has_lists, is_yes_or_no, read_marks, read_sets
from textattack_a2t.data.labels import Classes, ClassReader, names_in
from textattack_a2t.data.new_classes import FEW_ROWS, new_classes
from textattack_a2t.data.shares import refuse_shares
from textattack_a2t.data.table import Table
from textattack_a2t.engine.candidates import Label
from textattack_a2t.errors import A2TError


def read_labels(
    table: Table, roles: ColumnRoles, given: Sequence[str] | None, model: Classes | None
) -> tuple[Sequence[Label], Classes]:
    """Return each row's label as the model needs it, and the classes. With no model, the data decides both.

    `given` are the data's classes from 0 up, if the user has listed them.
    """
    if roles.marks:
        if model is None or model.multi_label:
            return read_sets(table, roles, given, model)
        return _read_one_hot(table, roles, given, model)
    column = labels_column(table, roles)
    names = names_in(table, column, given)
    is_multi_label = model.multi_label if model else has_lists(table, column, names)
    if not any(map(is_share, names or (model.known_as() if model else ()))):
        refuse_shares(table, column, commas_join=is_multi_label)
    if is_multi_label:
        return read_sets(table, roles, given, model)
    return _read_classes(table, column, names, model)


def _read_classes(
    table: Table, column: str, names: list[str] | None, model: Classes | None
) -> tuple[list[int], Classes]:
    """Return each row's class number, from a column that has one label in each cell."""
    cells = table.columns[column]
    is_numbered = column in table.class_names
    if model is None:
        model = new_classes(table, column, names, cells, range(len(cells)))
    elif not is_numbered and names in (None, model.names):
        if (
            model.size == 2
            and key_of(model.name_of(0)) in (key_of(column), column_key(column))
            and _says_yes_or_no(cells)
        ):
            # The column is named after class 0, so its 1 means that class.
            return [mark if mark == UNLABELLED else 1 - mark for mark in read_marks(table, column)], model
        _warn_of_two_numbers(table, column, model)
    reader = ClassReader(table, names, model, numbered=is_numbered)
    return [reader.read(index, cell) for index, cell in enumerate(cells)], model.named(names)


def _says_yes_or_no(cells: Sequence[object]) -> bool:
    return is_yes_or_no([cell for cell in cells if not is_blank(cell)])


def _warn_of_two_numbers(table: Table, column: str, model: Classes) -> None:
    """Warn if a file has only the labels 0 and 1, and they are about to be taken for two of many classes."""
    cells = table.columns[column]
    if (model.size or 0) > 2 and len(cells) > FEW_ROWS and set(map(whole_of, cells)) == {0, 1}:
        logger.warning(
            f"{table.name} has only the labels 0 and 1, which are taken for {model.known_as()[:2]} among the model's "
            f"{model.size} classes. If they mean others, name those with --label-names."
        )


def _read_one_hot(
    table: Table, roles: ColumnRoles, given: Sequence[str] | None, model: Classes
) -> tuple[list[Label], Classes]:
    """Return each row's class number, from a column for each of the model's classes, of which one holds."""
    classes = model.named(names_in(table, "", given))
    if not classes.size or not all(map(table.find, classes.known_as())):
        labels_column(table, roles)  # This refuses the table.
    vectors, _ = read_sets(table, roles, given, model)
    return [vector.index(1) if isinstance(vector, tuple) else vector for vector in vectors], classes


def read_targets(table: Table, roles: ColumnRoles) -> list[float]:
    """Return each row's target for a regression."""
    cells = table.columns[labels_column(table, roles)]
    targets = [number_of(cell) for cell in cells]
    for index, target in enumerate(targets):
        if not math.isfinite(target):
            raise A2TError(f"{table.where(index)}: the target is {cells[index]!r:.60}. Give a number.")
    return targets
