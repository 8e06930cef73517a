"""JSON and JSON Lines, in the shapes that people and their tools save."""

import json
from array import array
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from textattack_a2t import limits
from textattack_a2t.data.files import BYTE_ORDER_MARK, TextFile
from textattack_a2t.data.grids import table_of_grid
from textattack_a2t.data.split_names import Split, choose_split
from textattack_a2t.data.table import Table, check_shape, count_rows, gather_columns
from textattack_a2t.errors import A2TError


def read_json(file: TextFile, named: Collection[str], split: Split) -> Table:
    """Read JSON Lines or one JSON document, whichever the file holds. `named` are the columns that the user named."""
    start = list(islice((line for line in file if line.strip()), 2))
    if not start or (len(start) == 2 and _is_json(start[0])):
        return _read_lines(file, named)
    is_list = start[0].lstrip().startswith("[")
    del start  # One line may be the whole file.
    try:
        document = _parse(file.name, file.read())
    except json.JSONDecodeError:
        if is_list:
            raise
        return _read_lines(file, named)  # This names the line that is at fault.
    splits = _splits_in(document)
    if not splits:
        return _table_of(file.name, document, named)
    chosen = choose_split(file.name, {key: key for key in splits}, split) if len(splits) > 1 else splits[0]
    return _table_of(f"{file.name} ({chosen})", document[chosen], named)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except json.JSONDecodeError:
        return False
    return True


def _read_lines(file: TextFile, named: Collection[str]) -> Table:
    check_shape(file.name, count_rows(line for line in file if line.strip()), 0)
    lines = array("I")

    def parsed_lines() -> Iterator[Any]:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            lines.append(number)
            try:
                yield json.loads(line.lstrip(BYTE_ORDER_MARK))
            except json.JSONDecodeError as error:
                raise A2TError(
                    f"{file.name}, line {number} is not JSON: {error.msg}. Put one object on each line."
                ) from error

    return _filled(Table(file.name, {}, lines=lines), parsed_lines(), named)


def _parse(name: str, text: str) -> Any:
    """Parse a document. If it may have too many rows, they are first counted without being kept."""

    def count_and_forget(pairs: Iterable[tuple[str, Any]]) -> None:
        for _, value in pairs:
            if isinstance(value, list):
                check_shape(name, len(value), 0)

    if text.count("{") > limits.TABLE_ROWS:
        count_and_forget([(name, json.loads(text, object_pairs_hook=count_and_forget))])
    return json.loads(text)


def _splits_in(document: Any) -> list[str]:
    """Return the keys of a document such as {"train": [...], "test": [...]}, or nothing if it has no splits."""
    if not isinstance(document, dict) or _wrapped_rows(document):
        return []
    splits = [key for key, value in document.items() if value and _holds_rows(value)]
    if len(splits) == len(document) or "train" in splits or "test" in splits:
        return splits
    return []


def _holds_rows(value: Any) -> bool:
    """Return whether a value is a whole table, as a split is and a column is not."""
    if isinstance(value, dict):
        return all(isinstance(cells, list) for cells in value.values())
    return isinstance(value, list) and all(isinstance(row, list | dict) for row in value)


def _wrapped_rows(document: dict[str, Any]) -> list[Any]:
    """Return the rows of a document such as {"data": [{...}]}, or nothing if it has another shape."""
    lists = [value for value in document.values() if isinstance(value, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):
        return lists[0]
    return []


def _table_of(name: str, document: Any, named: Collection[str]) -> Table:
    """Read a list of rows, alone or under one key; an object of columns; or a single row."""
    if isinstance(document, list):
        return _filled(Table(name, {}), iter(document), named)
    if isinstance(document, dict):
        values = list(document.values())
        if _wrapped_rows(document):
            return _filled(Table(name, {}), iter(_wrapped_rows(document)), named)
        if all(isinstance(value, list) for value in values) and len(set(map(len, values))) == 1:
            return Table(name, document)
        if values and all(isinstance(value, dict) for value in values):
            return _from_pandas_default(name, document)
    return _filled(Table(name, {}), iter([document]), named)


def _from_pandas_default(name: str, document: dict[str, dict[str, Any]]) -> Table:
    """Read {column: {row: cell}}. The first column says which rows there are."""
    rows: dict[str, list[tuple[str, Any]]] = {row: [] for row in next(iter(document.values()))}
    for column, cells in document.items():
        for row in cells.keys() & rows.keys():
            rows[row].append((column, cells[row]))
    return Table(name, gather_columns(name, rows.values(), None, document))


def _filled(table: Table, rows: Iterator[Any], named: Collection[str]) -> Table:
    """Fill an empty table from rows that are all objects, or all lists of cells as in a CSV file."""
    first = list(islice(rows, 1))
    are_lists = bool(first) and isinstance(first[0], list)

    def checked_rows() -> Iterator[Any]:
        for index, row in enumerate(chain(first, rows)):
            if not isinstance(row, list if are_lists else dict):
                wanted = "a list" if are_lists else "an object"
                raise A2TError(
                    f'{table.where(index)} is not {wanted}. Write each row as {{"text": "...", "label": 0}}.'
                )
            yield row

    if are_lists:
        return table_of_grid(table.name, (list(map(_as_text, row)) for row in checked_rows()), named)
    table.columns = gather_columns(table.name, (row.items() for row in checked_rows()), None)
    return table


def _as_text(cell: Any) -> str:
    if cell is None:
        return ""
    return cell if isinstance(cell, str) else json.dumps(cell)
