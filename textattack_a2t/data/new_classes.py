"""The classes of a model that is yet to be made, as the data's labels show them."""

import difflib
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from textattack.shared import logger

from textattack_a2t.data.cells import UNLABELLED, is_blank, is_placeholder, key_of, number_of, spelling_of
from textattack_a2t.data.labels import CORRECT_OR_LIST, Classes
from textattack_a2t.data.table import FAMILIAR_LABELS, LABEL_COLUMNS, Table
from textattack_a2t.errors import A2TError

FEW_ROWS = 20  # So few rows show nothing about the classes.
_RARER = 10  # A label is rare beside one that is this many times as common.
_NEAR_MISS = 0.85  # The least likeness of a slip to the label that was meant.


def new_classes(
    table: Table, column: str, names: list[str] | None, labels: Sequence[Any], rows: Sequence[int]
) -> Classes:
    """Return the classes that `names` lists, or else those of `labels`, which stand in the table's `rows`.

    Numbers are class numbers, and names are put in alphabetical order. A label that looks like a slip is refused.
    """
    if names:
        return Classes(len(names)).named(names)
    counts: Counter[str] = Counter()
    first: dict[str, int] = {}  # Where in `labels` each first stands.
    for position, label in enumerate(labels):
        key = "" if is_blank(label) else key_of(label)
        if key not in ("", str(UNLABELLED)):
            counts[key] += 1
            first.setdefault(key, position)
    _check_that_labels_repeat(table, column, counts)
    numerals = sum(count for key, count in counts.items() if math.isfinite(number_of(key)))
    if 2 * numerals >= counts.total():
        return _numbered_classes(counts)
    most = max(counts.values())
    counts = Counter({key: count for key, count in counts.items() if not is_placeholder(key) or _RARER * count > most})
    _check_rare_labels(counts, {key: (table.where(rows[first[key]]), labels[first[key]]) for key in counts})
    spellings = [spelling_of(labels[first[key]]) for key in sorted(counts)]
    return Classes(len(spellings), spellings) if len(spellings) > 1 else Classes(2)


def _check_that_labels_repeat(table: Table, column: str, counts: Counter[str]) -> None:
    """Refuse a column whose values hardly repeat, or warn of it if its name says that it holds labels."""
    if len(counts) <= max(FEW_ROWS, counts.total() / 2):
        return
    problem = f"{table.name}: {column!r} has {len(counts):,} different values in {table.size:,} rows"
    if column.strip().casefold() not in LABEL_COLUMNS:
        raise A2TError(f"{problem}, so it is no label. Give --label-column, or list the classes with --label-names.")
    logger.warning(f"{problem}, and each becomes a class.")


def _numbered_classes(counts: Counter[str]) -> Classes:
    """Return the classes from 0 or 1 up to the first gap, so that a stray 7 is reported and does not make eight."""
    starts_at_one = "0" not in counts and "1" in counts and "2" in counts
    end = 1 if starts_at_one else 0
    while str(end) in counts:
        end += 1
    if starts_at_one:
        return Classes(end - 1, [str(number) for number in range(1, end)])
    return Classes(max(2, end))


def _check_rare_labels(counts: Counter[str], examples: dict[str, tuple[str, Any]]) -> None:
    """Refuse a rare label that is nearly a common one, and warn of other odd ones.

    `examples` has the first row of each label, as a message names it, and its spelling there.
    """
    most = max(counts.values())
    has_familiar = any(key in FAMILIAR_LABELS for key in counts)
    doubtful = []
    for key, count in counts.items():
        where, label = examples[key]
        meant = []
        if most >= _RARER * count:
            meant = [other for other in counts if counts[other] >= _RARER * count]
        if count == 1 and has_familiar and key not in FAMILIAR_LABELS:
            meant += FAMILIAR_LABELS
        near = difflib.get_close_matches(key, meant, 1, _NEAR_MISS)
        if near:
            raise A2TError(
                f"{where}: the rare label {label!r:.60} looks like a slip for {near[0]!r}. {CORRECT_OR_LIST}"
            )
        is_very_rare = count < 3 and most >= 100 * count
        if is_placeholder(key) or "," in key or is_very_rare:
            doubtful.append(f"{where}: the label {label!r:.60}, in {count} of the rows, becomes a class of its own.")
    if doubtful:
        logger.warning(f"{doubtful[0]} Labels that are as doubtful: {len(doubtful) - 1}. {CORRECT_OR_LIST}")
