"""A row under attack, and the texts that edits make of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from textattack_a2t.engine.text import Columns, Edit, Edits, Text, spliced

Label = int | tuple[int, ...]  # A class, or for a multi-label model a 0 or 1 for each.


def plain_label(label: Any) -> Any:
    """Turn a label that was given as 1.0, a tensor, a list or an array into an int or a tuple of ints."""
    if hasattr(label, "tolist"):
        label = label.tolist()
    if isinstance(label, list | tuple):
        return tuple(map(plain_label, label))
    if isinstance(label, int | float) and float(label).is_integer():
        return int(label)
    return label


@dataclass(eq=False)
class Row:
    """One example under attack."""

    text: Text  # Clipped to as much as can matter to the victim.
    names: Sequence[str]  # The names of its columns.
    label: Label = 0
    title: str = "The text"  # What error messages call it.
    notes: Mapping[str, object] = field(default_factory=dict)  # The caller's data, such as label names.
    unread: frozenset[int] = frozenset()  # The words past the victim's last token.
    places: set[int] | None = None  # The indices of the words that may be edited. The plan fills it in on first use.
    whole: Columns | None = None  # The columns before they were clipped.

    @cached_property
    def clipped_off(self) -> Columns:
        """Return, for each column, the end that was cut off because the victim never reads it."""
        clipped = self.text.columns
        return tuple(whole[len(start) :] for whole, start in zip(self.whole or clipped, clipped, strict=True))


class Candidate:
    """A row's text with edits applied. `edits` holds them all, and `new` those added since `parent`."""

    similarity: float | None = None  # To the original, once a check has measured it.
    view: object = None  # This candidate as TextAttack's AttackedText, cached by the bridge.

    def __init__(self, row: Row, edits: Edits = (), new: Edits = (), parent: Candidate | None = None) -> None:
        self.row = row
        self.edits = edits
        self.new = new
        self.parent = parent
        self.columns = spliced(row.text.columns, edits)

    @cached_property
    def text(self) -> Text:
        """Return the edited text, in which every word has the index that it had in the original."""
        return self.row.text.edited(self.edits) if self.edits else self.row.text

    @property
    def overlaps(self) -> bool:
        """Tell whether two of its edits change the same characters."""
        return len(self.edits) > 1 and any(
            one.column == other.column and one.end > other.start for one, other in pairwise(self.edits)
        )

    def length_of(self, column: int) -> int:
        """Count a column's characters, those that were clipped off too."""
        return len(self.columns[column]) + len(self.row.clipped_off[column])

    def plus(self, *new: Edit) -> Candidate:
        """Return this text with more edits. A word that is edited again loses its earlier edit."""
        places = [edit.place for edit in new]
        kept = [edit for edit in self.edits if edit.place not in places]
        return Candidate(self.row, tuple(sorted([*kept, *new])), new, self)

    def each(self, rivals: Sequence[Edit]) -> list[Candidate]:
        """Return one candidate for each of several alternative edits of the same word.

        This equals calling `plus` with each, but is faster.
        """
        if not rivals:
            return []
        kept = [edit for edit in self.edits if edit.place != rivals[0].place]
        if not kept:
            return [Candidate(self.row, (rival,), (rival,), self) for rival in rivals]
        return [Candidate(self.row, tuple(sorted([*kept, rival])), (rival,), self) for rival in rivals]

    def __repr__(self) -> str:
        return f"Candidate({self.columns!r})"
