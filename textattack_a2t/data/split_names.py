"""The usual names of splits, and choosing one of a source's splits."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from textattack_a2t.data.table import listed
from textattack_a2t.errors import A2TError

T = TypeVar("T")
Split = str | Sequence[str]  # The split that the user named, or several of which the first that exists is taken.

TRAIN = ("train",)
VALIDATION = ("dev", "eval", "validation", "valid", "val")
TEST = ("test", *VALIDATION, *TRAIN)


class NoSuchSplit(A2TError):
    """The source has none of the splits that were asked for."""


def choose_split(name: str, parts: Mapping[str, T], split: Split) -> T:
    """Return the part of the source `name` that is the wanted split.

    A source with one part, under no usual name, is taken for training rows unless the user named a split.
    """
    wanted = [split] if isinstance(split, str) else list(split)
    by_name = {key.strip().casefold(): part for key, part in parts.items()}
    for key in wanted:
        if key.casefold() in by_name:
            return by_name[key.casefold()]
    is_unsplit = len(parts) == 1 and by_name.keys().isdisjoint(TEST)
    if is_unsplit and not isinstance(split, str) and "train" in wanted:
        return next(iter(parts.values()))
    if not parts:
        raise NoSuchSplit(f"{name} holds no data that can be told by its name. Give a data file, or --data-format.")
    raise NoSuchSplit(f"{name} has no split {wanted[0]!r}. Name one of {listed(parts)} as the split.")
