"""Which rows are harmful under `--evade`: those that have any of the evaded labels."""

import difflib
from collections.abc import Sequence
from typing import Any

from textattack.shared import logger

from textattack_a2t.data.cells import (
    UNLABELLED,
    column_key,
    is_blank,
    is_list,
    is_placeholder,
    is_share,
    key_of,
    whole_of,
)
from textattack_a2t.data.columns import ColumnRoles
from textattack_a2t.data.label_sets import has_lists, is_yes_or_no, lists_in, read_marks
from textattack_a2t.data.labels import Classes, class_number, names_in
from textattack_a2t.data.matching import read_labels
from textattack_a2t.data.table import Table, listed
from textattack_a2t.engine.candidates import Label

_NEAR_MISS = 0.85  # The least likeness of a slip to the label that was meant.


def read_harmful(
    table: Table, roles: ColumnRoles, given: Sequence[str] | None, model: Classes, evaded: Sequence[int]
) -> list[int]:
    """Return 1 for each row that has any of the `evaded` classes, 0 for each that has none, or `UNLABELLED`.

    The file need only say where those classes hold. A table with no labels at all is harmful throughout.
    """
    column = roles.label
    names = names_in(table, column, given)
    harmful = [model.named(names).name_of(number) for number in evaded]
    if roles.marks:
        marks = zip(*(read_marks(table, name) for name in harmful), strict=True)
        return [1 if 1 in row else min(row) for row in marks]
    if not column:
        return [1] * table.size

    own = _own_classes(table, column, names, model, harmful)
    if own:
        classes = Classes(len(own), own)
        numbers = [class_number(classes, name) for name in harmful if key_of(name) in map(key_of, own)]
        return _read_classes(table, roles, own, classes, numbers)
    cells = table.columns[column]
    is_named_for_label = any(key_of(name) in (key_of(column), column_key(column)) for name in harmful)
    if is_yes_or_no([cell for cell in cells if not is_blank(cell)] if is_named_for_label else cells):
        if model.multi_label or is_named_for_label or (not names and _cannot_be_class_numbers(cells, model)):
            return read_marks(table, column)
        if 0 in evaded and not names:
            logger.warning(
                f"{table.name}: the labels are taken for the model's class numbers, so the rows with 0 are "
                f"{model.name_of(0)!r}. If those with 1 are, give --label-names the data's classes, from 0 up."
            )
    if not names and has_lists(table, column, model.names):
        table = _without_other_labels(table, column, model, harmful)
    return _read_classes(table, roles, given, model, evaded)


def _read_classes(
    table: Table, roles: ColumnRoles, given: Sequence[str] | None, model: Classes, evaded: Sequence[int]
) -> list[int]:
    """Read every row's classes in full, and return whether any of them is evaded."""
    known = names_in(table, roles.label, given) or model.names
    several = model.multi_label or has_lists(table, roles.label, known)
    labels, _ = read_labels(table, roles, given, model._replace(multi_label=several))
    return [_has_any(label, evaded) for label in labels]


def _has_any(label: Label, evaded: Sequence[int]) -> int:
    if isinstance(label, tuple):
        return max(label[number] for number in evaded)
    return UNLABELLED if label == UNLABELLED else int(label in evaded)


def _own_classes(
    table: Table, column: str, names: list[str] | None, model: Classes, harmful: list[str]
) -> list[str] | None:
    """Return the data's classes if they tell the harmful rows without the model's, as "clean" and "toxic" do."""
    known = set(map(key_of, model.named(names).known_as()))
    harmful_keys = set(map(key_of, harmful))
    if names:
        keys = set(map(key_of, names))
        has_one_other = len(keys - harmful_keys) == 1 and not keys <= known
        return names if keys & harmful_keys and (column in table.class_names or has_one_other) else None
    cells = table.columns[column]
    if any(cell == "" or is_list(cell) for cell in cells):
        return None
    others = {key_of(cell) for cell in cells if cell is not None} - harmful_keys - {str(UNLABELLED)}
    if len(others) != 1:
        return None
    (other,) = others
    if other in known or not _is_word(other) or has_lists(table, column, harmful):
        return None
    return [other, *harmful]


def _is_word(key: str) -> bool:
    """Return whether a label is a name, and neither a number nor a way to write that there is none."""
    return bool(key) and whole_of(key) is None and not is_share(key) and not is_placeholder(key)


def _cannot_be_class_numbers(cells: Sequence[Any], model: Classes) -> bool:
    """Return whether the cells are 0 and 1 alone, though the model has more classes than two."""
    numbers = {whole_of(cell) for cell in cells if not is_blank(cell)}
    return (model.size or 0) > 2 and 1 in numbers and numbers <= {0, 1, UNLABELLED}


def _without_other_labels(table: Table, column: str, model: Classes, harmful: list[str]) -> Table:
    """Return the table without the names in its lists that the model lacks, unless they look like slips."""
    rows = lists_in(table, column, model.names)
    keys = {key_of(item) for row in rows for item in row if item is not None}
    harmful_keys = [key_of(name) for name in harmful]
    others = {
        key
        for key in keys - set(map(key_of, model.known_as()))
        if _is_word(key) and not difflib.get_close_matches(key, harmful_keys, 1, _NEAR_MISS)
    }
    if not others or keys.isdisjoint(harmful_keys):
        return table
    logger.info(f"{table.name}: the model has no class for {listed(sorted(others))}, so those labels are passed over.")
    kept = [[item for item in row if item is None or key_of(item) not in others] for row in rows]
    return table.with_columns({column: kept})
