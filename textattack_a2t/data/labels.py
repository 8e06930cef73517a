"""A model's classes, and matching the labels that a table holds to their numbers."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from textattack_a2t.data.cells import UNLABELLED, integer_of, is_blank, is_list, is_placeholder, key_of, whole_of
from textattack_a2t.data.table import Table, listed
from textattack_a2t.errors import A2TError

CORRECT_OR_LIST = "Correct the row, or list the classes with --label-names."
_SHORTEST_ABBREVIATION = 3


class Classes(NamedTuple):
    """What is known of a model's classes."""

    size: int | None = None
    names: list[str] | None = None
    multi_label: bool = False  # Any number of them may hold for a text.

    def known_as(self) -> list[str]:
        """Return each class's name, or transformers' stand-in for it, such as `LABEL_0`."""
        return self.names or [self.name_of(number) for number in range(self.size or 0)]

    def name_of(self, number: int) -> str:
        """Return one class's name, or its stand-in."""
        return self.names[number] if self.names else f"LABEL_{number}"

    def named(self, names: list[str] | None) -> "Classes":
        """Return these classes under the data's names, if they have none of their own and the data's fit."""
        if self.names or not names or _are_stand_ins(names) or len(names) != (self.size or len(names)):
            return self
        return self._replace(names=names)


def _are_stand_ins(names: list[str]) -> bool:
    return set(map(key_of, names)) == set(map(key_of, Classes(len(names)).known_as()))


def classes_of(model: Any) -> Classes:
    """Return the classes of a loaded model, a TextAttack wrapper, a transformers model or its configuration."""
    known = _attribute(model, "classes")
    if isinstance(known, Classes):
        return known
    stated = _attribute(model, "multi_label")
    for config in ("", "config.", "model.", "model.config."):
        id2label = _attribute(model, f"{config}id2label")
        if id2label:
            break
    else:
        return Classes(multi_label=bool(stated))
    names = [str(name) for _, name in sorted(id2label.items())]
    if len(names) == 1:  # One logit stands for two classes.
        return Classes(2, None, bool(stated))
    if stated is None:
        stated = _attribute(model, f"{config}problem_type") == "multi_label_classification"
    has_names = names != Classes(len(names)).known_as()
    return Classes(len(names), names if has_names else None, bool(stated))


def _attribute(model: object, path: str) -> Any:
    """Return what a dotted path of attributes leads to in someone else's object, or None."""
    try:
        return attrgetter(path)(model)
    except AttributeError:
        return None


def class_number(classes: Classes, label: str | int) -> int:
    """Return the number of the class that has this name or, failing that, this number."""
    keys = [key_of(name) for name in classes.known_as()]
    if key_of(label) in keys:
        return keys.index(key_of(label))
    number = integer_of(label)
    limit = _number_limit(classes.names, classes)
    if number is None or not 0 <= number < limit:
        fix = "" if classes.names else ", or name its classes with --label-names"
        raise A2TError(f"The model has no class {label!r:.60}. Give one of {_valid(classes.names, limit)}{fix}.")
    return number


def names_in(table: Table, column: str, given: Sequence[str] | None) -> list[str] | None:
    """Return the data's own classes from 0 up, if the user or the source lists them."""
    names = list(given or table.class_names.get(column, ()))
    if len(set(map(key_of, names))) < len(names):
        raise A2TError(f"--label-names is {listed(names)}. Name each class once.")
    return names or None


class ClassReader:
    """Turns a table's labels into a model's class numbers, one at a time.

    Args:
        table: The table, whose rows are named in errors.
        names: The data's own classes, if they are listed.
        model: The model's classes.
        numbered: The labels are the data's class numbers, and never names, even if its names are numerals.
    """

    def __init__(self, table: Table, names: list[str] | None, model: Classes, *, numbered: bool) -> None:
        self._table = table
        self._model = model
        self._names = names or model.names
        self._model_numbers = model_numbers(self._names, model) if self._names else None
        self._by_name = {} if numbered else _numbers_by_name(self._names or model.known_as(), model)
        self._limit = len(self._names) if numbered and self._names else _number_limit(self._names, model)

    def find(self, cell: Any) -> int | None:
        """Return the model's number for a label, `UNLABELLED` if the label is unknown, or None if it is not valid."""
        if is_blank(cell):
            return UNLABELLED
        number = self._by_name.get(key_of(cell))
        if number is None:
            number = whole_of(cell)
            if number == UNLABELLED or is_placeholder(cell):
                return UNLABELLED
            if number is None or not 0 <= number < self._limit:
                return None
        return self._model_numbers[number] if self._model_numbers else number

    def read(self, index: int, cell: Any) -> int:
        """Do as `find` does, but refuse a label that is not valid. `index` is its row's."""
        number = self.find(cell)
        if number is not None:
            return number
        where = self._table.where(index)
        if is_list(cell) and not self._model.multi_label:
            raise A2TError(
                f"{where}: the label {cell!r:.60} is a list, and the model gives a text one class. Give each row one "
                "label, or name the harmful one with --evade. If it is a multi-label model, add --multi-label."
            )
        raise A2TError(
            f"{where}: the label {cell!r:.60} is not one of the model's. Valid labels are "
            f"{_valid(self._names, self._limit)}, and -1 for none. {CORRECT_OR_LIST}"
        )


def _numbers_by_name(names: list[str], model: Classes) -> dict[str, int]:
    """Return each name's key with its position. Of two classes, "not" one is the other."""
    numbers = {key_of(name): number for number, name in enumerate(names)}
    if len(names) != 2 or model.multi_label:
        return numbers
    return {f"not {key}": 1 - number for key, number in numbers.items()} | numbers


def model_numbers(names: list[str], model: Classes) -> list[int]:
    """Return the model's number for each of the data's classes: by name if it knows them all, else by position."""
    known = {key_of(name): number for number, name in enumerate(model.known_as())}
    keys = [key_of(name) for name in names]
    if all(key in known for key in keys):
        return [known[key] for key in keys]
    if model.names:
        in_full = [_full_name(key, known) for key in keys]
        if len(set(in_full) - {""}) == len(keys):
            return [known[key] for key in in_full]
    is_misplaced = any(known.get(key, position) != position for position, key in enumerate(keys))
    if len(keys) != (model.size or len(keys)) or is_misplaced:
        own = listed(model.names) if model.names else model.size
        raise A2TError(
            f"The data's classes {listed(names)} do not match the model's {own}. Give --label-names the model's name "
            "for each of the data's class numbers, or a name for each of the model's classes, in order."
        )
    return list(range(len(keys)))


def _full_name(key: str, known: dict[str, int]) -> str:
    """Return the one known name that `key` is or is short for, as neg is for negative, or "" if there is not one."""
    if key in known:
        return key
    longer = [name for name in known if name.startswith(key)]
    return longer[0] if len(longer) == 1 and len(key) >= _SHORTEST_ABBREVIATION else ""


def _number_limit(names: list[str] | None, model: Classes) -> float:
    """Return how many class numbers a label may be. There are none if names are numerals, as with 1 to 5 stars."""
    if not names:
        return model.size or math.inf
    if any(integer_of(name) is not None for name in names):
        return 0
    return len(names)


def _valid(names: list[str] | None, limit: float) -> str:
    """Return the valid labels, for a message."""
    choices = [listed(names)] if names else []
    if limit == math.inf:
        choices.append("0, 1 and so on")
    elif limit:
        choices.append(f"0 to {limit - 1}")
    return " or ".join(choices)
