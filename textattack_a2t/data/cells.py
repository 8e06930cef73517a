"""What a label's cell means, however it was saved."""

import json
import math
import re
import unicodedata
from typing import Any

_TRUTH = {"false": 0, "true": 1}  # How spreadsheets save a yes-or-no label.
_LIST = re.compile(r"""\s*\[\s*(['"\d].*)?\]\s*""", re.DOTALL)
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,\s]+)""")


def key_of(label: Any) -> str:
    """The same for every spelling of one label."""
    number = integer_of(label)
    return unicodedata.normalize("NFKC", spelling_of(label)).casefold() if number is None else str(number)


def spelling_of(label: Any) -> str:
    return str(label).lstrip("\ufeff").strip()  # Files that were joined keep their byte-order marks.


def number_of(cell: Any) -> float:
    try:
        # A decimal comma, unless it could mark thousands.
        return float(re.sub(r",(?=\d\d?$)", ".", spelling_of(cell)) if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError, RuntimeError):  # The last is that of a tensor of several values.
        return math.nan


def integer_of(cell: Any) -> int | None:
    return int(number) if (number := number_of(cell)).is_integer() else None


def whole_of(cell: Any) -> int | None:
    """TRUE and FALSE count as numbers too."""
    return _TRUTH.get(key_of(cell), integer_of(cell))


def is_mark(cell: Any) -> bool:
    """Yes, no or unlabelled."""
    return not is_list(cell) and whole_of(cell) in (1, 0, -1)


def is_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(_LIST.fullmatch(cell))
    return isinstance(cell, list | tuple | set) or getattr(cell, "ndim", 0) > 0


def items_of(cell: Any) -> list[Any]:
    """Of a list, of a list as JSON, Python or NumPy prints it, or of labels with commas between."""
    if not isinstance(cell, str):
        return list(cell) if is_list(cell) else [cell]
    if not is_list(cell):
        return [item for item in cell.split(",") if item.strip()]
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return ["".join(groups) for groups in _ITEM.findall(cell.strip()[1:-1])]
