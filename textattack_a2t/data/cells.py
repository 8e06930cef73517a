"""What a label's cell means, however it was saved."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

UNLABELLED = -1  # The class number of a row whose label is unknown.

_TRUTH = {"false": 0, "true": 1}  # How spreadsheets save a yes-or-no label.
_PLACEHOLDERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "nil", "\\n", "?", "#value!", "#ref!", "#name?"}
_PRINTED_LIST = re.compile(r"""\s*\[\s*(['"\d].*)?\]\s*""", re.DOTALL)
_PRINTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s]+)""")
_DECIMAL_COMMA = re.compile(r",(?=\d\d?$)")  # Before three digits, it could mark thousands.


def key_of(label: Any) -> str:
    """Return a key that is the same for every spelling of one label, such as `Spam` and ` spam`, or `1` and `1.0`."""
    number = integer_of(label)
    if number is not None:
        return str(number)
    return unicodedata.normalize("NFKC", spelling_of(label)).casefold()


def column_key(column: str) -> str:
    """Return the key of the label that a column may be named after. Of a path such as `cats.spam`, that is the end."""
    return key_of(column.rpartition(".")[2])


def spelling_of(label: Any) -> str:
    """Return a label as text, without outer spaces or the byte-order mark that joining files leaves."""
    return str(label).lstrip("\ufeff").strip()


def number_of(cell: Any) -> float:
    """Return the number in a cell, or NaN if it holds none."""
    if isinstance(cell, str):
        cell = _DECIMAL_COMMA.sub(".", spelling_of(cell))
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError, RuntimeError):  # The last is that of a tensor of several values.
        return math.nan


def integer_of(cell: Any) -> int | None:
    """Return the whole number in a cell, or None if it holds none."""
    number = number_of(cell)
    return int(number) if number.is_integer() else None


def whole_of(cell: Any) -> int | None:
    """Return the whole number in a cell, where TRUE counts as 1 and FALSE as 0, or None if it holds none."""
    return _TRUTH.get(key_of(cell), integer_of(cell))


def is_blank(cell: Any) -> bool:
    """Return whether a cell is absent or empty."""
    return cell is None or (isinstance(cell, str) and not spelling_of(cell))


def is_placeholder(cell: Any) -> bool:
    """Return whether a cell holds one of the usual ways to write that there is no value, such as `N/A`."""
    return key_of(cell) in _PLACEHOLDERS


def is_mark(cell: Any) -> bool:
    """Return whether a cell says yes (1), no (0) or unknown (-1)."""
    return not is_list(cell) and whole_of(cell) in (1, 0, UNLABELLED)


def is_share(cell: Any) -> bool:
    """Return whether a cell holds a number strictly between 0 and 1, such as a share of votes."""
    return not is_list(cell) and 0 < number_of(cell) < 1


def is_list(cell: Any) -> bool:
    """Return whether a cell is a list or an array, or one printed as text."""
    if isinstance(cell, str):
        return bool(_PRINTED_LIST.fullmatch(cell))
    return isinstance(cell, list | tuple | set) or getattr(cell, "ndim", 0) > 0


def items_of(cell: Any, joiner: str = ",") -> list[Any]:
    """Return the labels in a cell: a list, a list as JSON, Python or NumPy prints it, or labels between `joiner`s."""
    if not isinstance(cell, str):
        return list(cell) if is_list(cell) else [cell]
    if not is_list(cell):
        return [item for item in cell.split(joiner) if item.strip()]
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return ["".join(groups) for groups in _PRINTED_ITEM.findall(cell.strip()[1:-1])]


def nested_value(cell: Any) -> Any:
    """Return the mapping or list that a cell holds, even as JSON or as Python prints it. Any other cell gives None."""
    if isinstance(cell, Mapping | list):
        return cell
    if not isinstance(cell, str) or not cell.lstrip().startswith(("{", "[")):
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(cell.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, dict | list) else None
    return None
