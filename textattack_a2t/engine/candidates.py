"""A row under attack, and the texts that edits make of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

from textattack_a2t.engine.text import Edit, Edits, Text, spliced

Label = int | tuple[int, ...]  # A class, or for a multi-label model a 0 or 1 for each.


def plain_label(label: Any) -> Any:
    """A class may be given as 1.0 or tensor(1), and a set of labels as a list or an array."""
    label = label.tolist() if hasattr(label, "tolist") else label
    if isinstance(label, list | tuple):
        return tuple(map(plain_label, label))
    return int(label) if isinstance(label, int | float) and float(label).is_integer() else label


@dataclass(eq=False)
class Row:
    text: Text  # As much of it as can matter to the victim.
    names: Sequence[str]  # Of its columns.
    label: Label = 0
    title: str = "The text"  # For error messages.
    notes: Mapping[str, object] = field(default_factory=dict)  # The caller's, which the engine only carries.
    unread: frozenset[int] = frozenset()  # Words past the victim's last token.
    places: set[int] | None = None  # Those that the plan allows at all, once it has been asked.


class Candidate:
    """A row's text with some edits, of which `new` are those that `parent` lacks."""

    similarity: float | None = None  # To the original, once a check has measured it.
    view: object = None  # Its form outside the engine, if anyone has needed one.

    def __init__(self, row: Row, edits: Edits = (), new: Edits = (), parent: Candidate | None = None) -> None:
        self.row, self.edits, self.new, self.parent = row, edits, new, parent
        self.columns = spliced(row.text.columns, edits)

    @cached_property
    def text(self) -> Text:
        return self.row.text.edited(self.edits) if self.edits else self.row.text

    @property
    def overlaps(self) -> bool:
        return len(self.edits) > 1 and any(
            one.column == other.column and one.end > other.start for one, other in pairwise(self.edits)
        )

    def plus(self, *new: Edit) -> Candidate:
        """A place that is edited again loses its earlier edit."""
        places = [edit.place for edit in new]
        return Candidate(self.row, tuple(sorted([*(e for e in self.edits if e.place not in places), *new])), new, self)

    def each(self, rivals: Sequence[Edit]) -> list[Candidate]:
        """`plus` each of these edits of one place."""
        kept = [edit for edit in self.edits if rivals and edit.place != rivals[0].place]
        return [Candidate(self.row, tuple(sorted([*kept, e])) if kept else (e,), (e,), self) for e in rivals]

    def __repr__(self) -> str:
        return f"Candidate({self.columns!r})"
