"""From the labels that a table holds to the model's class numbers."""

import difflib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from textattack_a2t.data.table import FAMILIAR_LABELS, Table
from textattack_a2t.errors import A2TError

UNLABELLED = -1
_TRUTH = {"false": 0, "true": 1}  # How spreadsheets save a yes-or-no label.


class Classes(NamedTuple):
    """What is known of a model's classes."""

    size: int | None = None
    names: list[str] | None = None


def classes_of(model: Any) -> Classes:
    """Of a model wrapper, a model or its configuration."""
    config = model
    for _ in range(2):
        if not hasattr(config, "id2label"):
            config = getattr(config, "config", getattr(config, "model", None))
    names = [str(name) for _, name in sorted((getattr(config, "id2label", None) or {}).items())]
    if len(names) < 2:
        return Classes(2 if names else None)  # One logit stands for two classes.
    return Classes(len(names), None if all(re.fullmatch(r"LABEL_\d+", name) for name in names) else names)


def read_labels(
    table: Table, column: str, given: Sequence[str] | None, model: Classes | None
) -> tuple[list[int], Classes]:
    """Each row's class number. Where there is no `model` yet, the data decides what the classes are."""
    cells = table.columns[column]
    names = list(given or table.class_names.get(column, ())) or None
    if names and len(set(map(_key, names))) < len(names):
        raise A2TError(f"--label-names is {names}. Name each class once.")
    if model is None:
        model = Classes(len(names), names) if names else _classes_in(table, column)
    names = names or model.names
    order = _order(names, model) if names else None
    numbers = {_key(name): number for number, name in enumerate(names or ())}
    # Where names are numerals, as with 1 to 5 stars, a numeral cannot be a class number too.
    limit = 0 if any(_integer(name) is not None for name in numbers) else len(numbers) or model.size or math.inf

    if column in table.class_names:  # These cells are class numbers, whatever the names are.
        numbers, limit = {}, len(numbers)

    labels = []
    for index, cell in enumerate(cells):
        number = numbers.get(_key(cell), _TRUTH.get(_key(cell), _integer(cell)))
        if number is None or not (_key(cell) in numbers or UNLABELLED <= number < limit):
            found = "is missing" if cell is None or cell == "" else f"{cell!r:.60} is not one of the model's"
            raise A2TError(f"{table.where(index)}: the label {found}. {_advice(names, limit)}")
        labels.append(order[number] if order and number != UNLABELLED else number)
    shown = model.names or (names if names and len(names) == (model.size or len(names)) else None)
    return labels, Classes(model.size, shown)


def read_scores(table: Table, column: str) -> list[float]:
    """The targets of a regression."""
    scores = [_number(cell) for cell in table.columns[column]]
    for index, score in enumerate(scores):
        if not math.isfinite(score):
            raise A2TError(f"{table.where(index)}: the target is {table.columns[column][index]!r:.60}. Give a number.")
    return scores


def _advice(names: list[str] | None, limit: float) -> str:
    numbers = "0, 1 and so on" if limit == math.inf else f"0 to {limit - 1}"
    valid = " or ".join(filter(None, [str(names) if names else "", numbers if limit else ""]))
    return f"Valid labels are {valid}, and -1 for none. Correct the row, or list the classes with --label-names."


def _order(names: list[str], model: Classes) -> list[int]:
    """The model's number for each of the data's classes: by name if it knows them all, else by position."""
    known = {_key(name): number for number, name in enumerate(model.names or ())}
    if all(_key(name) in known for name in names):
        return [known[_key(name)] for name in names]
    if len(names) > (model.size or len(names)) or any(known.get(_key(n), i) != i for i, n in enumerate(names)):
        raise A2TError(
            f"The data's classes {names} do not match the model's {model.names or model.size}. "
            "Give --label-names the model's name for each of the data's class numbers."
        )
    return list(range(len(names)))


def _classes_in(table: Table, column: str) -> Classes:
    cells = table.columns[column]
    counts = Counter(_key(cell) for cell in cells if cell is not None and _key(cell) not in ("", str(UNLABELLED)))
    numeric = sum(count for key, count in counts.items() if math.isfinite(_number(key)))
    if 2 * numeric >= counts.total():
        # The first gap ends the classes, so a stray 7 is reported and does not make eight of them.
        return Classes(max(2, next(number for number in range(len(counts) + 1) if str(number) not in counts)))
    for key, count in counts.items():
        common = [other for other in counts if counts[other] >= 10 * count]
        if count == 1 and key not in FAMILIAR_LABELS and counts.keys() & FAMILIAR_LABELS:
            common += FAMILIAR_LABELS
        if near := difflib.get_close_matches(key, common, 1, 0.85):
            index = next(i for i, cell in enumerate(cells) if _key(cell) == key)
            raise A2TError(
                f"{table.where(index)}: the rare label {cells[index]!r} looks like a slip for {near[0]!r}. "
                "Correct the row, or list the classes with --label-names."
            )
    spelling = {_key(cell): str(cell).strip() for cell in reversed(cells)}
    return Classes(max(2, len(counts)), [spelling[key] for key in sorted(counts)] if len(counts) > 1 else None)


def _key(label: Any) -> str:
    number = _integer(label)
    return unicodedata.normalize("NFKC", str(label)).strip().casefold() if number is None else str(number)


def _number(cell: Any) -> float:
    try:
        # A decimal comma, unless it could mark thousands.
        return float(re.sub(r",(?=\d\d?\s*$)", ".", cell) if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _integer(cell: Any) -> int | None:
    return int(_number(cell)) if _number(cell).is_integer() else None
