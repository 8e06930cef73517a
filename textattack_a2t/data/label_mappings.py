"""Labels that are saved as a mapping from each class to whether it holds, such as {"ham": 0, "spam": 1}."""

from collections.abc import Mapping, Sequence
from typing import Any

from textattack_a2t.data.cells import is_blank, is_mark, is_share, nested_value, whole_of
from textattack_a2t.data.table import Table, gather_columns


def is_mapping_column(cells: Sequence[Any]) -> bool:
    """Return whether every filled cell maps names to yes, no or a share, and some cell names any."""
    has_names = False
    for cell in cells:
        if is_blank(cell):
            continue
        mapping = nested_value(cell)
        if not isinstance(mapping, Mapping):
            return False
        if not all(value is None or is_mark(value) or is_share(value) for value in mapping.values()):
            return False
        has_names = has_names or bool(mapping)
    return has_names


def spread_mappings(table: Table, column: str) -> tuple[str, tuple[str, ...]]:
    """Turn a column of mappings into plain columns of the table. Return the label's column, and the columns of marks.

    If exactly one class holds in every row, the column gets that class's name. Otherwise each class gets a column.
    """
    mappings = [nested_value(cell) or {} for cell in table.columns[column]]
    rows = ([(str(name), value) for name, value in mapping.items()] for mapping in mappings)
    by_class = gather_columns(table.name, rows, None)
    if len(by_class) > 1 and all(_is_one_hot(mapping) for mapping in mappings if mapping):
        table.columns[column] = [_only_class(mapping) for mapping in mappings]
        return column, ()
    del table.columns[column]
    table.columns.update(by_class)
    names = tuple(by_class)
    return (names[0], ()) if len(names) == 1 else ("", names)


def _is_one_hot(mapping: Mapping[Any, Any]) -> bool:
    marks = [whole_of(value) for value in mapping.values()]
    return marks.count(1) == 1 and marks.count(0) == len(marks) - 1


def _only_class(mapping: Mapping[Any, Any]) -> str | None:
    return next((str(name) for name, value in mapping.items() if whole_of(value) == 1), None)
