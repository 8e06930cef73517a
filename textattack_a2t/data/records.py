"""JSON and JSON Lines."""

import json
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from textattack_a2t import limits
from textattack_a2t.data.files import TextFile
from textattack_a2t.data.grids import table_of_grid
from textattack_a2t.data.table import Table, check_shape, counted, gathered
from textattack_a2t.errors import A2TError


def read_json(file: TextFile, named: Collection[str], choose: Callable[[dict[str, str]], str]) -> Table:
    """`choose` picks among splits."""
    start = list(islice((line for line in file if line.strip()), 2))
    if len(start) != 1 and all(map(_is_json, start[:1])):
        return _read_lines(file, named)
    first = start.pop(0).lstrip()[0]
    try:
        document = _parsed(file.name, file.read())
    except json.JSONDecodeError:
        if first == "[":
            raise
        return _read_lines(file, named)  # For the line that is at fault.
    if splits := _splits_in(document):
        split = choose({key: key for key in splits}) if len(splits) > 1 else splits[0]
        return _table_of(f"{file.name} ({split})", document[split], named)
    return _table_of(file.name, document, named)


def _splits_in(document: Any) -> list[str]:
    if not isinstance(document, dict) or _wrapped(document):
        return []
    splits = [key for key, value in document.items() if value and _holds_rows(value)]
    return splits if len(splits) == len(document) or {"train", "test"} & {*splits} else []


def _wrapped(document: dict[str, Any]) -> list[Any]:
    """The rows of {"data": [...]}."""
    lists = [value for value in document.values() if isinstance(value, list)]
    return lists[0] if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict) else []


def _read_lines(file: TextFile, named: Collection[str]) -> Table:
    check_shape(file.name, counted(line for line in file if line.strip()), 0)
    lines = array("I")

    def records() -> Iterator[Any]:
        for number, line in enumerate(file, 1):
            if line.strip():
                lines.append(number)
                try:
                    yield json.loads(line.lstrip("\ufeff"))
                except json.JSONDecodeError as error:
                    raise A2TError(
                        f"{file.name}, line {number} is not JSON: {error.msg}. Put one object on each line."
                    ) from error

    return _from_rows(Table(file.name, {}, lines=lines), records(), named)


def _parsed(name: str, text: str) -> Any:
    def forget(pairs: Iterable[tuple[str, Any]]) -> None:
        for _, value in pairs:
            check_shape(name, len(value) if isinstance(value, list) else 0, 0)

    if text.count("{") > limits.TABLE_ROWS:  # Rows are counted before any is kept.
        forget([(name, json.loads(text, object_pairs_hook=forget))])
    return json.loads(text)


def _table_of(name: str, document: Any, named: Collection[str]) -> Table:
    if isinstance(document, dict):
        values = list(document.values())
        if _wrapped(document):
            document = _wrapped(document)
        elif all(isinstance(value, list) for value in values) and len({*map(len, values)}) == 1:
            return Table(name, document)
        elif values and all(isinstance(value, dict) for value in values):  # pandas' default: {column: {row: cell}}
            rows: dict[str, list[tuple[str, Any]]] = {row: [] for row in values[0]}
            for column, cells in document.items():
                for row in cells.keys() & rows.keys():
                    rows[row].append((column, cells[row]))
            return Table(name, gathered(name, rows.values(), None, document))
    return _from_rows(Table(name, {}), iter(document if isinstance(document, list) else [document]), named)


def _from_rows(table: Table, rows: Iterator[Any], named: Collection[str]) -> Table:
    """Objects, or lists of cells as in a CSV file."""
    first = list(islice(rows, 1))
    kind = list if first and isinstance(first[0], list) else dict

    def checked() -> Iterator[Any]:
        for index, row in enumerate(chain(first, rows)):
            if not isinstance(row, kind):
                wanted = "a list" if kind is list else "an object"
                raise A2TError(
                    f'{table.where(index)} is not {wanted}. Write each row as {{"text": "...", "label": 0}}.'
                )
            yield row

    if kind is list:
        return table_of_grid(table.name, (list(map(_text, row)) for row in checked()), named)
    table.columns = gathered(table.name, (row.items() for row in checked()), None)
    return table


def _holds_rows(value: Any) -> bool:
    """As a split does, and a column does not."""
    if isinstance(value, dict):
        return all(isinstance(cells, list) for cells in value.values())
    return isinstance(value, list) and all(isinstance(row, list | dict) for row in value)


def _text(cell: Any) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else json.dumps(cell)


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except json.JSONDecodeError:
        return False
    return True
