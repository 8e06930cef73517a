"""Which columns of a table hold the text, and which the label."""

from collections.abc import Sequence
from typing import NamedTuple

from textattack.shared import logger

from textattack_a2t import limits
from textattack_a2t.data.cells import is_mark
from textattack_a2t.data.table import BY_PLACE, INPUT_COLUMNS, LABEL_COLUMNS, Table, is_prose
from textattack_a2t.errors import A2TError

_ID_COLUMNS = ("id", "idx", "index", "uid", "guid", "unnamed: 0")
_SAMPLE_ROWS = 100


class Columns(NamedTuple):
    inputs: tuple[str, ...]
    label: str  # Empty where no one column holds the labels.
    marks: tuple[str, ...] = ()  # Then, the columns of 0 and 1, each of which may stand for a label.


def find_columns(
    table: Table, inputs: str | Sequence[str] | None, label: str | None, *, unlabelled: bool = False
) -> Columns:
    """Take those that are named, infer the rest, and check that every row has its text.

    If `unlabelled`, a table may hold nothing but texts and ids, and `label` may be "none".
    """
    none = unlabelled and label == "none" and not lookup(table, label)
    found = _given_inputs(table, inputs)
    label = None if none else _named(table, label, "--label-column") if label else _infer_label(table, found)
    found = found or _infer_inputs(table, label)
    others = [] if label or none else [c for c in table.columns if c not in found and not _is_id(table, c)]
    marks = [column for column in others if _mostly_marks(table.columns[column][:_SAMPLE_ROWS])]
    if not label and len(marks) < 2 and (others or not unlabelled):
        raise _unclear(table)
    return Columns(_checked(table, found, label), label or "", tuple(marks))


def find_texts(table: Table, inputs: str | Sequence[str] | None) -> tuple[str, ...]:
    """For a table that needs no labels."""
    found = _given_inputs(table, inputs)
    label = _infer_label(table, ()) if len(table.columns) > 1 and not found else None
    return _checked(table, found or _infer_inputs(table, label), label)


def labels_column(table: Table, columns: Columns) -> str:
    """For a reader that needs the labels in one column."""
    if not columns.label:
        raise _unclear(table)
    return columns.label


def lookup(table: Table, name: str) -> str | None:
    alike = (column for column in table.columns if column.strip().casefold() == name.strip().casefold())
    return name if name in table.columns else next(alike, None)


def _unclear(table: Table) -> A2TError:
    return A2TError(
        f"{table.name}: cannot tell which of the columns {_listed(table)} hold the text and the label. Name them with "
        f"--input-columns and --label-column, or a file of labels with --labels-from-file. {table.doubt}".rstrip()
    )


def _listed(table: Table) -> str:
    names = list(table.columns)
    return f"{names[:50]} and {len(names) - 50:,} more" if len(names) > 50 else str(names)


def _given_inputs(table: Table, inputs: str | Sequence[str] | None) -> tuple[str, ...]:
    if not table.size:
        raise A2TError(f"{table.name} has no rows. It needs a text and a label in each. {table.doubt}".rstrip())
    given = [inputs] if isinstance(inputs, str) else inputs or table.inputs
    return tuple(_named(table, name, "--input-columns") for name in given)


def _checked(table: Table, inputs: tuple[str, ...], label: str | None) -> tuple[str, ...]:
    if not inputs:
        raise _unclear(table)
    if len(inputs) > 2 or len({*inputs, label}) <= len(inputs):
        raise A2TError(f"--input-columns is {list(inputs)}. Give one column or two different ones, and not the label.")
    for column in inputs:
        _check_texts(table, column)
    if table.doubt:
        logger.warning(f"{table.name}: {table.doubt}")
    return inputs


def _named(table: Table, name: str, flag: str) -> str:
    if (column := lookup(table, name)) is None:
        raise A2TError(f"{table.name} has no column {name!r}. Give {flag} one of {_listed(table)}.")
    return column


def _is_id(table: Table, column: str) -> bool:
    cells = table.columns[column]
    return column.strip().casefold() in _ID_COLUMNS and len(set(map(str, cells))) == len(cells)


def _mostly_marks(cells: Sequence[object]) -> bool:
    return 2 * sum(cell is not None and is_mark(cell) for cell in cells) > len(cells)


def _infer_label(table: Table, inputs: tuple[str, ...]) -> str | None:
    known = [column for name in LABEL_COLUMNS if (column := lookup(table, name)) and column not in inputs]
    if known and (len(known) == 1 or known[0] == lookup(table, "label")):
        return known[0]
    inputs = inputs or _infer_inputs(table, None)
    others = list(table.class_names) or [column for column in table.columns if column not in inputs]
    if len(others) == 2 and not table.doubt and all(map(BY_PLACE.fullmatch, others)):  # A label, and a title or an id.
        others = [column for column in others if 2 * len(set(map(str, table.columns[column]))) <= table.size]
    return others[0] if len(others) == 1 and not _is_id(table, others[0]) else None


def _infer_inputs(table: Table, label: str | None) -> tuple[str, ...]:
    for names in INPUT_COLUMNS:
        found = tuple(column for name in names if (column := lookup(table, name)) and column != label)
        if len(found) == len(names):
            return found
    others = [column for column in table.columns if column != label]
    others = [column for column in others if len(others) != 2 or not _is_id(table, column)]
    prose = [column for column in others if is_prose(table.columns[column][:_SAMPLE_ROWS])]
    return tuple(others) if len(others) == 1 else tuple(prose) if len(prose) <= 2 else ()


def _check_texts(table: Table, column: str) -> None:
    cells = table.columns[column]
    for index, cell in enumerate(cells):
        if not isinstance(cell, str):
            problem = "is missing" if cell is None else f"is {cell!r:.60}, not a string"
            raise A2TError(f"{table.where(index)}: {column!r} {problem}. Give the row a text, or delete it.")
        check_text(cell, f"{table.where(index)}: {column!r}")
    if empty := [index for index, cell in enumerate(cells) if not cell.strip()]:
        logger.warning(f"{table.where(empty[0])}: {column!r} is empty. Such rows ({len(empty)}) cannot be attacked.")


def check_text(text: str, subject: str) -> None:
    """Refuse a text that is over the size limit, or that no tokenizer would take. `subject` opens the message."""
    if len(text) > limits.TEXT_CHARACTERS:
        raise A2TError(
            f"{subject} is over the limit of {limits.TEXT_CHARACTERS:,} characters a text. "
            "Shorten it: a model reads only its start."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise A2TError(f"{subject} holds {text[error.start]!a}, half of a character. Delete that.") from error
