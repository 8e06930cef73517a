"""The differences between a row and its edited form."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

import regex

_PIECES = regex.compile(r"\w+|\W")
_MANY_PIECES = 2000  # Past this, difflib is slow unless it may pass over the commonest pieces.


class Swap(NamedTuple):
    """A span of an original column, in characters, and the text that replaces it."""

    column: str
    start: int
    end: int
    old: str
    new: str
    kind: str | None = None  # The kind of edit. Other people's attacks name none.

    @property
    def words(self) -> int:
        """How many words it changes or, if it only inserts, adds."""
        if not self.old:
            return max(1, len(self.new.split()))
        gone = Counter(self.old.split()) - Counter(self.new.split())
        return max(1, gone.total())


def applied(text: str, swaps: Sequence[Swap]) -> str:
    """Return a column's text with its swaps made. They must be in order."""
    for swap in reversed(swaps):
        text = text[: swap.start] + swap.new + text[swap.end :]
    return text


def exact_swaps(original: Mapping[str, str], perturbed: Mapping[str, str], swaps: Sequence[Swap]) -> list[Swap]:
    """Return swaps that turn `original` into exactly `perturbed`.

    These are the given ones, except in a column where a stock attack also inserted or deleted words.
    """
    found: list[Swap] = []
    for column, before in original.items():
        own = [swap for swap in swaps if swap.column == column]
        after = perturbed[column]
        found += own if applied(before, own) == after else _differences(column, before, after)
    return found


def _differences(column: str, before: str, after: str) -> Iterator[Swap]:
    old = _PIECES.findall(before)
    new = _PIECES.findall(after)
    offsets = [0, *accumulate(map(len, old))]
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) > _MANY_PIECES)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change != "equal":
            start = offsets[old_start]
            end = offsets[old_end]
            yield Swap(column, start, end, before[start:end], "".join(new[new_start:new_end]))
