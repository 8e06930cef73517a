"""Columns inside nested JSON, named by JMESPath expressions, and finding expressions that fit a file."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from textattack_a2t.data.cells import nested_value
from textattack_a2t.data.table import Table, is_prose

_SAMPLE_ROWS = 100
_DEEPEST = 8
_MOST_PATHS = 500
_PLAIN_KEY = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def column_at(table: Table, path: str) -> list[Any] | None:
    """Return what a JMESPath gives on each row, or None if it is no JMESPath or finds nothing in any row.

    If it gives a list of one item at most in every row, as a filter often does, the items stand for the lists.
    """
    try:
        expression = jmespath.compile(path)
    except JMESPathError:
        return None
    # Only the columns that the path may name are looked at, since a table can have thousands.
    named = [column for column in table.columns if _key(column).strip('"') in path or column in path]
    cells = [_search(expression, _record(table, named, index)) for index in range(table.size)]
    if all(cell is None or cell == [] for cell in cells):
        return None
    if all(cell is None or (isinstance(cell, list) and len(cell) == 1) for cell in cells):
        return [cell and cell[0] for cell in cells]
    return cells


def _search(expression: Any, record: dict[str, Any]) -> Any:
    try:
        return expression.search(record)
    except (JMESPathError, TypeError):  # A function or a comparison met a value of another type.
        return None


def _record(table: Table, columns: Sequence[str], index: int) -> dict[str, Any]:
    """Return one row as an object, in which JSON that was saved as a string is parsed."""
    record = {}
    for column in columns:
        cell = table.columns[column][index]
        nested = nested_value(cell)
        record[column] = cell if nested is None else nested
    return record


def holds_objects(cells: Sequence[Any]) -> bool:
    """Return whether most of a column's first cells are objects or lists of objects, even as JSON in strings."""
    sample = cells[:_SAMPLE_ROWS]
    return 2 * sum(_has_object(nested_value(cell)) for cell in sample) > len(sample)


def _has_object(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(item, Mapping) for item in value)
    return isinstance(value, Mapping)


def suggested_flags(table: Table) -> str:
    """Return `--input-columns` and `--label-column` with paths that fit a nested table, or "" if it is not nested."""
    if not any(holds_objects(cells) for cells in table.columns.values()):
        return ""
    records = [_record(table, list(table.columns), index) for index in range(min(table.size, _SAMPLE_ROWS))]
    values = {}
    for path in _common_paths(records):
        expression = jmespath.compile(path)
        cells = [_search(expression, record) for record in records]
        if all(isinstance(cell, str | int | float) for cell in cells):
            values[path] = cells
    texts = [path for path, cells in values.items() if is_prose(cells)]
    if not texts:
        return ""
    # A text differs from row to row, and a prompt does not.
    text = max(texts, key=lambda path: sum(len(str(cell)) for cell in set(values[path])))
    flags = f"--input-columns {shlex.quote(text)}"
    labels = [path for path, cells in values.items() if path not in texts and _could_be_labels(cells)]
    if labels:
        label = max(labels, key=lambda path: _merit_as_labels(values[path]))
        flags += f" --label-column {shlex.quote(label)}"
    return flags


def _could_be_labels(cells: Sequence[Any]) -> bool:
    """Return whether the cells differ, and yet repeat."""
    return 2 <= len(set(cells)) <= max(2, 3 * len(cells) // 4)


def _merit_as_labels(cells: Sequence[Any]) -> tuple[bool, int]:
    """Rank names above numbers, and then a column by how many of its cells differ from its commonest."""
    [(_, commonest)] = Counter(cells).most_common(1)
    return isinstance(cells[0], str), len(cells) - commonest


def _common_paths(records: Sequence[dict[str, Any]]) -> list[str]:
    """Return the paths to single values that all the records have, in the first record's order."""
    found = [dict.fromkeys(_paths(record, "", _DEEPEST)) for record in records]
    return [path for path in found[0] if all(path in paths for paths in found)][:_MOST_PATHS]


def _paths(value: Any, path: str, depth: int) -> Iterator[str]:
    """Yield the path of each single value inside `value`. Of a list, only its first and last items are entered."""
    if not isinstance(value, Mapping | list):
        if value is not None:
            yield path
    elif depth and isinstance(value, Mapping):
        for key, item in value.items():
            step = _key(str(key))
            yield from _paths(item, f"{path}.{step}" if path else step, depth - 1)
    elif depth:
        for index in (0, -1, -2, 1):
            is_repeat = index and len(value) == 1
            if -len(value) <= index < len(value) and not is_repeat:
                yield from _paths(value[index], f"{path}[{index}]", depth - 1)


def _key(name: str) -> str:
    """Return a name as JMESPath writes it."""
    return name if _PLAIN_KEY.fullmatch(name) else json.dumps(name)


def verdict_path(label: str, verdict: str, *, yes: str, no: str | None) -> str:
    """Return a JMESPath that gives a row's label where a verdict column says `yes`, and "not" it where it says `no`."""
    path = f"{_key(verdict)} == '{yes}' && {_key(label)}"
    if no is not None:
        path += f" || {_key(verdict)} == '{no}' && join(' ', ['not', {_key(label)}])"
    return f"{path} || '-1'"
