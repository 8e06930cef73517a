"""From the labels that a table holds to the model's class numbers."""

import difflib
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from textattack.shared import logger

from textattack_a2t.data.cells import integer_of, is_list, key_of, number_of, spelling_of, whole_of
from textattack_a2t.data.table import FAMILIAR_LABELS, LABEL_COLUMNS, Table
from textattack_a2t.errors import A2TError

UNLABELLED = -1
_FIX = "Correct the row, or list the classes with --label-names."
_PLACEHOLDERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "nil", "\\n", "?", "#value!", "#ref!", "#name?"}
_FEW = 20  # So few rows show nothing about the classes.


class Classes(NamedTuple):
    """What is known of a model's classes."""

    size: int | None = None
    names: list[str] | None = None
    multi_label: bool = False  # Any number of them may hold for a text.

    def known_as(self) -> list[str]:
        return self.names or [self.name_of(number) for number in range(self.size or 0)]

    def name_of(self, number: int) -> str:
        return self.names[number] if self.names else f"LABEL_{number}"

    def named(self, names: list[str] | None) -> "Classes":
        """A model with no names of its own borrows the data's."""
        fits = names and len(names) == (self.size or len(names)) and not _are_stand_ins(names)
        return self._replace(names=self.names or (names if fits else None))


def classes_of(model: Any) -> Classes:
    """Of a model wrapper, a model or its configuration."""
    known = getattr(model, "classes", None)
    if isinstance(known, Classes):
        return known
    config = model
    for _ in range(2):
        if not hasattr(config, "id2label"):
            config = getattr(config, "config", getattr(config, "model", None))
    names = [str(name) for _, name in sorted((getattr(config, "id2label", None) or {}).items())]
    if len(names) < 2:
        return Classes(
            2 if names else None, None, getattr(model, "multi_label", False)
        )  # One logit stands for two classes.
    several = getattr(model, "multi_label", getattr(config, "problem_type", None) == "multi_label_classification")
    return Classes(len(names), None if names == Classes(len(names)).known_as() else names, several)


def class_number(classes: Classes, label: str | int) -> int:
    """Of the class that has this name or, failing that, this number."""
    keys, number = [key_of(name) for name in classes.known_as()], integer_of(label)
    if key_of(label) in keys:
        return keys.index(key_of(label))
    if number is None or not 0 <= number < _limit(classes.names, classes):
        valid = _valid(classes.names, _limit(classes.names, classes))
        fix = "" if classes.names else ", or name its classes with --label-names"
        raise A2TError(f"The model has no class {label!r:.60}. Give one of {valid}{fix}.")
    return number


def names_in(table: Table, column: str, given: Sequence[str] | None) -> list[str] | None:
    """The data's own classes, if anything lists them."""
    names = list(given or table.class_names.get(column, ())) or None
    if names and len(set(map(key_of, names))) < len(names):
        raise A2TError(f"--label-names is {names}. Name each class once.")
    return names


def read_labels(
    table: Table, column: str, given: Sequence[str] | None, model: Classes | None
) -> tuple[list[int], Classes]:
    """Each row's class number. Where there is no `model` yet, the data decides what the classes are."""
    cells, names = table.columns[column], names_in(table, column, given)
    new = model is None
    model = model or new_classes(table, column, names, cells, range(len(cells)))
    read = class_reader(table, names, model, numbered=column in table.class_names)
    labels = [read(index, cell) for index, cell in enumerate(cells)]
    bare = not new and names in (None, model.names) and column not in table.class_names
    if bare and (model.size or 0) > 2 and len(cells) > _FEW and {*labels} == {0, 1} == {*map(whole_of, cells)}:
        logger.warning(
            f"{table.name} has only the labels 0 and 1, which are taken for {model.known_as()[:2]} among the model's "
            f"{model.size} classes. If they mean others, name those with --label-names."
        )
    return labels, model.named(names)


def class_reader(table: Table, names: list[str] | None, model: Classes, *, numbered: bool) -> Callable[[int, Any], int]:
    """From a row's index and a label to the model's number. `numbered` labels are the data's numbers, never names."""
    names = names or model.names
    order = order_of(names, model) if names else None
    numbers = {} if numbered else {key_of(name): n for n, name in enumerate(names or model.known_as())}
    limit = len(names) if numbered and names else _limit(names, model)

    def read(index: int, cell: Any) -> int:
        number = numbers[key] if (key := key_of(cell)) in numbers else whole_of(cell)
        if number is not None and (key in numbers or UNLABELLED <= number < limit):
            return order[number] if order and number != UNLABELLED else number
        if is_list(cell) and not model.multi_label:
            raise A2TError(
                f"{table.where(index)}: the label {cell!r:.60} is a list, and the model gives a text one class. "
                "Give each row one label, or use a multi-label model."
            )
        found = "is missing" if cell is None or not key else f"{cell!r:.60} is not one of the model's"
        raise A2TError(
            f"{table.where(index)}: the label {found}. Valid labels are {_valid(names, limit)}, and -1 for none. {_FIX}"
        )

    return read


def read_scores(table: Table, column: str) -> list[float]:
    """The targets of a regression."""
    scores = [number_of(cell) for cell in table.columns[column]]
    for index, score in enumerate(scores):
        if not math.isfinite(score):
            raise A2TError(f"{table.where(index)}: the target is {table.columns[column][index]!r:.60}. Give a number.")
    return scores


def order_of(names: list[str], model: Classes) -> list[int]:
    """The model's number for each of the data's classes: by name if it knows them all, else by position."""
    known = {key_of(name): number for number, name in enumerate(model.known_as())}
    keys = [key_of(name) for name in names]
    if all(key in known for key in keys):
        return [known[key] for key in keys]
    # As neg and pos stand for negative and positive.
    longer = [[key] if key in known else [k for k in known if len(key) > 2 and k.startswith(key)] for key in keys]
    if model.names and len({found[0] for found in longer if len(found) == 1}) == len(keys):
        return [known[found[0]] for found in longer]
    if len(keys) != (model.size or len(keys)) or any(known.get(key, i) != i for i, key in enumerate(keys)):
        raise A2TError(
            f"The data's classes {names} do not match the model's {model.names or model.size}. Give --label-names the "
            "model's name for each of the data's class numbers, or a name for each of the model's classes, in order."
        )
    return list(range(len(keys)))


def new_classes(
    table: Table, column: str, names: list[str] | None, labels: Sequence[Any], rows: Sequence[int]
) -> Classes:
    """Those of a model that is yet to be made, from `labels`, which stand in these `rows`."""
    if names:
        return Classes(len(names)).named(names)
    keys = ["" if label is None else key_of(label) for label in labels]
    counts = Counter(key for key in keys if key not in ("", str(UNLABELLED)))
    if len(counts) > max(_FEW, counts.total() / 2):
        problem = f"{table.name}: {column!r} has {len(counts):,} different values in {table.size:,} rows"
        if column.strip().casefold() not in LABEL_COLUMNS:
            raise A2TError(
                f"{problem}, so it is no label. Give --label-column, or list the classes with --label-names."
            )
        logger.warning(f"{problem}, and each becomes a class.")
    if 2 * sum(count for key, count in counts.items() if math.isfinite(number_of(key))) >= counts.total():
        # The first gap ends the classes, so a stray 7 is reported and does not make eight of them.
        first = int("0" not in counts and {"1", "2"} <= counts.keys())
        end = next(number for number in range(first, len(counts) + 2) if str(number) not in counts)
        return Classes(end - 1, [str(number) for number in range(1, end)]) if first else Classes(max(2, end))

    place = {key: index for index, key in reversed(list(enumerate(keys)))}
    most, doubtful = max(counts.values()), []
    for key, count in counts.items():
        where, label = table.where(rows[place[key]]), labels[place[key]]
        common = [other for other in counts if counts[other] >= 10 * count] if most >= 10 * count else []
        if key in _PLACEHOLDERS and common:
            raise A2TError(f"{where}: the rare label {label!r} seems to stand for none, which is written -1. {_FIX}")
        if count == 1 and key not in FAMILIAR_LABELS and counts.keys() & FAMILIAR_LABELS:
            common += FAMILIAR_LABELS
        if near := difflib.get_close_matches(key, common, 1, 0.85):
            raise A2TError(f"{where}: the rare label {label!r} looks like a slip for {near[0]!r}. {_FIX}")
        if key in _PLACEHOLDERS or "," in key or (count < 3 and most >= 100 * count):
            doubtful.append(f"{where}: the label {label!r:.60}, in {count} of the rows, becomes a class of its own.")
    if doubtful:
        logger.warning(f"{doubtful[0]} Labels that are as doubtful: {len(doubtful) - 1}. {_FIX}")
    spellings = [spelling_of(labels[place[key]]) for key in sorted(counts)]
    return Classes(max(2, len(counts)), spellings if len(counts) > 1 else None)


def _are_stand_ins(names: list[str]) -> bool:
    return set(map(key_of, names)) == set(map(key_of, Classes(len(names)).known_as()))


def _limit(names: list[str] | None, model: Classes) -> float:
    """Where names are numerals, as with 1 to 5 stars, a numeral cannot be a class number too."""
    return (
        0 if any(integer_of(name) is not None for name in names or ()) else len(names or ()) or model.size or math.inf
    )


def _valid(names: list[str] | None, limit: float) -> str:
    numbers = "0, 1 and so on" if limit == math.inf else f"0 to {limit - 1}"
    return " or ".join(filter(None, [str(names) if names else "", numbers if limit else ""]))
