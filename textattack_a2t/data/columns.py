"""Which columns of a table hold the text, and which the label."""

from collections.abc import Sequence
from typing import NamedTuple

from textattack.shared import logger

from textattack_a2t import limits
from textattack_a2t.data import nested
from textattack_a2t.data.cells import is_blank, is_mark, is_share, key_of
from textattack_a2t.data.label_mappings import is_mapping_column, spread_mappings
from textattack_a2t.data.table import BY_POSITION, INPUT_COLUMNS, LABEL_COLUMNS, USUAL_COLUMNS, Table, is_prose, listed
from textattack_a2t.errors import A2TError
from textattack_a2t.options.data import DataOptions

_ID_COLUMNS = ("id", "idx", "index", "uid", "guid", "unnamed: 0")
_SAMPLE_ROWS = 100
_REVIEWS = (("accept", "reject"), ("accepted", "rejected"))  # An annotator's verdicts on a suggested label.
_ANSWERS = (("yes", "no"), ("correct", "incorrect"))


class ColumnRoles(NamedTuple):
    """The columns that hold a table's texts and its labels."""

    inputs: tuple[str, ...]
    label: str  # Empty where no one column holds the labels.
    marks: tuple[str, ...] = ()  # Then, the columns of 0 and 1, each of which may stand for a label.


def find_columns(table: Table, options: DataOptions, *, labels_optional: bool = False) -> ColumnRoles:
    """Take the columns that are named, infer the rest, and check that every row has its text.

    A column that is named by a JMESPath, or that lies in a mapping of labels, is added to the table. If
    `labels_optional`, a table may hold nothing but texts and ids, and the label's column may be named "none".
    """
    found = _given_inputs(table, options.inputs)
    label = options.label_column
    if labels_optional and label == "none" and not table.find(label):
        return ColumnRoles(_checked_inputs(table, found or _infer_inputs(table, None), None), "")
    if label:
        label = _named(table, label, "--label-column")
    else:
        label = _infer_label(table, found)
        if label:
            _refuse_suggested_labels(table, label)
    found = _checked_inputs(table, found or _infer_inputs(table, label), label)
    if label and is_mapping_column(table.columns[label]):
        return ColumnRoles(found, *spread_mappings(table, label))
    if label and nested.holds_objects(table.columns[label]):
        raise _unclear(table)
    if label:
        return ColumnRoles(found, label)
    others = [column for column in table.columns if column not in found and not _is_id(table, column)]
    marks = tuple(column for column in others if _mostly_marks(table.columns[column]))
    if len(marks) < 2 and (others or not labels_optional):
        raise _unclear(table)
    return ColumnRoles(found, "", marks)


def find_texts(table: Table, inputs: Sequence[str]) -> tuple[str, ...]:
    """Return the text columns of a table that needs no labels, and check that every row has its text."""
    found = _given_inputs(table, inputs)
    if found:
        return _checked_inputs(table, found, None)
    label = _infer_label(table, ()) if len(table.columns) > 1 else None
    return _checked_inputs(table, _infer_inputs(table, label), label)


def has_column(table: Table, name: str) -> bool:
    """Return whether a name is that of a column, or a JMESPath that finds anything in the table."""
    return name in table.columns or nested.column_at(table, name) is not None


def labels_column(table: Table, roles: ColumnRoles) -> str:
    """Return the one column that holds the labels, or refuse a table that has none."""
    if not roles.label:
        raise _unclear(table)
    return roles.label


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


def _unclear(table: Table) -> A2TError:
    """Return the error for a table whose columns must be named."""
    flags = nested.suggested_flags(table)
    if flags:
        return A2TError(
            f"{table.name} holds nested JSON, so name its text and its label, each with a JMESPath. "
            f"These fit its first rows: {flags}"
        )
    return A2TError(
        f"{table.name}: cannot tell which of the columns {listed(table.columns)} hold the text and the label. Name "
        f"them with --input-columns and --label-column, or a file of labels with --labels-from-file. "
        f"{table.doubt}".rstrip()
    )


def _given_inputs(table: Table, inputs: Sequence[str]) -> tuple[str, ...]:
    """Return the text columns that the user or the source has named, which may be none."""
    if not table.size:
        raise A2TError(f"{table.name} has no rows. It needs a text and a label in each. {table.doubt}".rstrip())
    return tuple(_named(table, name, "--input-columns") for name in inputs or table.inputs)


def _named(table: Table, name: str, flag: str) -> str:
    """Return the column that the user means by `name`. A JMESPath becomes a column of that name."""
    column = table.find(name)
    if column is not None:
        return column
    cells = nested.column_at(table, name)
    if cells is None:
        flags = nested.suggested_flags(table)
        fix = f"These fit its first rows: {flags}" if flags else f"Give {flag} one of {listed(table.columns)}."
        raise A2TError(f"{table.name} has no column {name!r:.200}. {fix}")
    table.columns[name] = cells
    return name


def _checked_inputs(table: Table, inputs: tuple[str, ...], label: str | None) -> tuple[str, ...]:
    if not inputs:
        raise _unclear(table)
    if len(inputs) > 2 or len(set(inputs)) < len(inputs) or label in inputs:
        raise A2TError(f"--input-columns is {list(inputs)}. Give one column or two different ones, and not the label.")
    for column in inputs:
        _check_texts(table, column)
    if table.doubt:
        logger.warning(f"{table.name}: {table.doubt}")
    return inputs


def _check_texts(table: Table, column: str) -> None:
    """Refuse a column in which a row has no text, or a bad one, and point out empty texts."""
    cells = table.columns[column]
    for index, cell in enumerate(cells):
        subject = f"{table.where(index)}: {column!r}"
        if isinstance(cell, str):
            check_text(cell, subject)
        elif nested.holds_objects(cells):
            raise _unclear(table)
        else:
            problem = "is missing" if cell is None else f"is {cell!r:.60}, not a string"
            raise A2TError(f"{subject} {problem}. Give the row a text, or delete it.")
    empty = [index for index, cell in enumerate(cells) if not cell.strip()]
    if empty:
        logger.warning(f"{table.where(empty[0])}: {column!r} is empty. Such rows ({len(empty)}) cannot be attacked.")


def _is_id(table: Table, column: str) -> bool:
    cells = table.columns[column]
    return column.strip().casefold() in _ID_COLUMNS and len(set(map(str, cells))) == len(cells)


def _mostly_marks(cells: Sequence[object]) -> bool:
    """Return whether most of a column's first filled cells say yes or no, or give a share of votes."""
    filled = [cell for cell in cells[:_SAMPLE_ROWS] if not is_blank(cell)]
    return 2 * sum(is_mark(cell) or is_share(cell) for cell in filled) > len(filled)


def _infer_label(table: Table, inputs: tuple[str, ...]) -> str | None:
    """Return the column that has a usual name for labels, or else the only one that is neither a text nor an id."""
    usual = [column for column in map(table.find, LABEL_COLUMNS) if column and column not in inputs]
    if len(usual) == 1 or (usual and usual[0] == table.find("label")):
        return usual[0]
    inputs = inputs or _infer_inputs(table, None)
    others = list(table.class_names) or [column for column in table.columns if column not in inputs]
    if len(others) == 2 and not table.doubt and all(map(BY_POSITION.fullmatch, others)):
        # With no header, a label is told from a title or an id because it repeats.
        others = [column for column in others if 2 * len(set(map(str, table.columns[column]))) <= table.size]
    if len(others) == 1 and not _is_id(table, others[0]):
        return others[0]
    return None


def _infer_inputs(table: Table, label: str | None) -> tuple[str, ...]:
    """Return the columns that have usual names for texts, or else the one or two that hold prose, or else none."""
    for names in INPUT_COLUMNS:
        found = tuple(column for column in map(table.find, names) if column and column != label)
        if len(found) == len(names):
            return found
    others = [column for column in table.columns if column != label]
    if len(others) == 3 and "attack" in others:  # As in a report's failures.jsonl.
        others.remove("attack")
    if len(others) == 2:
        others = [column for column in others if not _is_id(table, column)]
    if len(others) != 1:
        others = [column for column in others if is_prose(table.columns[column][:_SAMPLE_ROWS])]
    if len(others) > 2:
        return ()
    return tuple(column for column in others if not nested.holds_objects(table.columns[column]))


def _refuse_suggested_labels(table: Table, label: str) -> None:
    """Refuse a table in which the label is only a suggestion, and another column says whether it holds."""
    labels = table.columns[label]
    is_constant = all(str(cell) == str(labels[0]) for cell in labels)
    verdict_words = (*_REVIEWS, *_ANSWERS) if is_constant else _REVIEWS
    for column, cells in table.columns.items():
        if column == label or column.casefold() in USUAL_COLUMNS or not _starts_with_verdict(cells):
            continue
        spellings = {key_of(cell): cell for cell in cells if isinstance(cell, str)}
        for yes, no in verdict_words:
            if no not in spellings or len(spellings) > 3:
                continue
            # Only where one label was asked about does a rejection say what the row is.
            path = nested.verdict_path(
                label, column, yes=spellings.get(yes, yes), no=spellings[no] if is_constant else None
            )
            raise A2TError(
                f"{table.name}: {label!r} seems to be only the label that was asked about, and {column!r} says whether "
                f'it holds. To read it so, give --label-column "{path}". If every row does have its label, give '
                f"--label-column {label}."
            )


def _starts_with_verdict(cells: Sequence[object]) -> bool:
    words = {word for pair in (*_REVIEWS, *_ANSWERS) for word in pair}
    return any(isinstance(cell, str) and cell.strip().casefold() in words for cell in cells[:_SAMPLE_ROWS])
