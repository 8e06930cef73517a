"""Which columns of a table hold the text, and which the label."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from textattack.shared import logger

from textattack_a2t import limits
from textattack_a2t.data.table import INPUT_COLUMNS, LABEL_COLUMNS, Table, is_prose
from textattack_a2t.errors import A2TError


class Columns(NamedTuple):
    inputs: tuple[str, ...]
    label: str


def find_columns(table: Table, inputs: str | Sequence[str] | None, label: str | None) -> Columns:
    """Take those that are named, infer the rest, and check that every row has its text."""
    if not any(map(len, table.columns.values())):
        raise A2TError(f"{table.name} has no rows. It needs a text and a label in each, under a header.")
    given = [inputs] if isinstance(inputs, str) else inputs or table.inputs
    found = tuple(_named(table, name, "--input-columns") for name in given)
    label = _named(table, label, "--label-column") if label else _infer_label(table, found)
    found = found or _infer_inputs(table, label)
    if not found or not label:
        raise A2TError(
            f"{table.name}: cannot tell which of the columns {list(table.columns)} hold the text and the label. "
            "Name them with --input-columns and --label-column."
        )
    if len(found) > 2 or len({*found, label}) <= len(found):
        raise A2TError(f"--input-columns is {list(found)}. Give one column or two different ones, and not the label.")
    for column in found:
        _check_texts(table, column)
    return Columns(found, label)


def find_texts(table: Table, inputs: str | Sequence[str] | None) -> tuple[str, ...]:
    """For a table that needs no labels."""
    label = _infer_label(table, ()) if len(table.columns) > 1 and not inputs else None
    columns = {name: cells for name, cells in table.columns.items() if name != label}
    rows = max(map(len, columns.values()), default=0)
    return find_columns(dataclasses.replace(table, columns={**columns, "label": [0] * rows}), inputs, "label").inputs


def _lookup(table: Table, name: str) -> str | None:
    alike = (column for column in table.columns if column.strip().casefold() == name.strip().casefold())
    return name if name in table.columns else next(alike, None)


def _named(table: Table, name: str, flag: str) -> str:
    if (column := _lookup(table, name)) is None:
        raise A2TError(f"{table.name} has no column {name!r}. Give {flag} one of {list(table.columns)}.")
    return column


def _infer_label(table: Table, inputs: tuple[str, ...]) -> str | None:
    known = [column for name in LABEL_COLUMNS if (column := _lookup(table, name)) and column not in inputs]
    if known and (len(known) == 1 or known[0] == _lookup(table, "label")):
        return known[0]
    others = list(table.class_names) or [c for c in table.columns if c not in (inputs or _infer_inputs(table, None))]
    return others[0] if len(others) == 1 else None


def _infer_inputs(table: Table, label: str | None) -> tuple[str, ...]:
    for names in INPUT_COLUMNS:
        found = tuple(column for name in names if (column := _lookup(table, name)) and column != label)
        if len(found) == len(names):
            return found
    others = [column for column in table.columns if column != label]
    prose = [column for column in others if is_prose(table.columns[column][:100])]
    return tuple(others) if len(others) == 1 else tuple(prose) if len(prose) <= 2 else ()


def _check_texts(table: Table, column: str) -> None:
    cells = table.columns[column]
    for index, cell in enumerate(cells):
        if not isinstance(cell, str):
            problem = "is missing" if cell is None else f"is {cell!r:.60}, not a string"
            raise A2TError(f"{table.where(index)}: {column!r} {problem}. Give the row a text, or delete it.")
        if len(cell) > limits.TEXT_CHARACTERS:
            raise A2TError(
                f"{table.where(index)}: {column!r} is over the limit of {limits.TEXT_CHARACTERS:,} characters a text. "
                "Shorten it: a model reads only its start."
            )
        try:
            cell.encode()
        except UnicodeEncodeError as error:  # Tokenizers refuse it.
            raise A2TError(
                f"{table.where(index)}: {column!r} holds {cell[error.start]!a}, half of a character. Delete that."
            ) from error
    if empty := [index for index, cell in enumerate(cells) if not cell.strip()]:
        logger.warning(f"{table.where(empty[0])}: {column!r} is empty. Such rows ({len(empty)}) cannot be attacked.")
