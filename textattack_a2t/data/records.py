"""JSON and JSON Lines."""

import json
from typing import Any

from textattack_a2t.data.table import Table, check_shape
from textattack_a2t.errors import A2TError


def read_json(name: str, text: str) -> Table:
    lines = None
    try:
        records = json.loads(text)
    except json.JSONDecodeError:
        if text.lstrip().startswith("["):
            raise
        # Only these end a line: a text may hold U+2028 as it is.
        numbered = [entry for entry in enumerate(text.split("\n" if "\n" in text else "\r"), 1) if entry[1].strip()]
        lines, records = [number for number, _ in numbered], [_line(name, *entry) for entry in numbered]
    if isinstance(records, dict):
        values = list(records.values())
        lists = [value for value in values if isinstance(value, list)]
        if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):  # {"data": [...]}
            records = lists[0]
        elif lists and lists == values and len({*map(len, lists)}) == 1:
            return Table(name, records)
        elif values and all(isinstance(value, dict) for value in values):  # pandas' default: {column: {row: cell}}
            return Table(name, {key: [column.get(row) for row in values[0]] for key, column in records.items()})
        else:
            records = [records]
    return table_of_records(name, records if isinstance(records, list) else [records], lines)


def table_of_records(name: str, records: list[Any], lines: list[int] | None = None) -> Table:
    table = Table(name, {}, lines=lines)
    for index, record in enumerate(records):
        if not isinstance(record, dict):
            raise A2TError(f'{table.where(index)} is not an object. Write each row as {{"text": "...", "label": 0}}.')
    keys = dict.fromkeys(key for record in records for key in record)
    check_shape(name, len(records), len(keys))
    for key in keys:
        table.columns[key] = [record.get(key) for record in records]
    return table


def _line(name: str, number: int, line: str) -> Any:
    try:
        return json.loads(line.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise A2TError(f"{name}, line {number} is not JSON: {error.msg}. Put one object on each line.") from error
