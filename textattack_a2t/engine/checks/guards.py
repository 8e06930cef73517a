"""Which words an attack may touch."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Guard
from textattack_a2t.engine.text import Edit, fold, has_letter
from textattack_a2t.errors import A2TError


class Once(Guard):
    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        return places - {edit.place for edit in candidate.edits}


@dataclass(frozen=True)
class StopWords(Guard):
    """Numbers are left too."""

    words: frozenset[str]

    def ever(self, row: Row, places: set[int]) -> set[int]:
        words = row.text.words
        return {
            place
            for place in places
            if place < 0 or (has_letter(words[place]) and fold(words[place]) not in self.words)
        }


@dataclass(frozen=True)
class Phrases(Guard):
    """In any letter case. A word that holds a part of one, as a possessive or a compound does, is left too."""

    pattern: "regex.Pattern[str]"

    @classmethod
    def of(cls, phrases: Iterable[str]) -> "Phrases":
        spelled = (r"\s+".join(map(regex.escape, phrase.split())) for phrase in sorted(phrases, key=len, reverse=True))
        either = regex.sub("['’]", "['’]", "|".join(filter(None, spelled))) or "(*FAIL)"
        return cls(regex.compile(rf"(?<!\w)(?:{either})(?!\w)", regex.IGNORECASE))

    def ever(self, row: Row, places: set[int]) -> set[int]:
        found = (
            (n, m) for n, column in enumerate(row.text.columns) for m in self.pattern.finditer(column, overlapped=True)
        )
        spans = (Edit(n, match.start(), match.end(), "", "", 0) for n, match in found)
        kept = {place for span in spans for place in row.text.touched(span)}
        # An edit may take in the article before its word.
        return places - kept - {place + 1 for place in kept if fold(row.text.words[place]) in ("a", "an")}


@dataclass(frozen=True)
class InColumns(Guard):
    columns: Sequence[str] | None = None  # By default the last.

    def among(self, names: Sequence[str]) -> list[str]:
        """The columns to edit, of a row that has these."""
        if unknown := [column for column in self.columns or () if column not in names]:
            raise A2TError(f"Cannot attack the column {unknown[0]!r}. Give --attack-columns some of {list(names)}.")
        return list(self.columns or names[-1:])

    def ever(self, row: Row, places: set[int]) -> set[int]:
        edited = list(map(list(row.names).index, self.among(row.names)))
        return places if len(row.names) == 1 else {p for p in places if p < 0 or row.text.column_of[p] in edited}


@dataclass(frozen=True)
class Cap(Guard):
    rate: float = 0.1
    least: int = 4
    columns: InColumns = InColumns()
    literal: bool = False  # Round down.

    def limit(self, row: Row) -> int:
        words = self.columns.ever(row, set(range(len(row.text.words)))) - row.unread
        return max(self.least, (math.floor if self.literal else math.ceil)(round(self.rate * len(words), 9)))

    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        edits = len(candidate.edits)
        return places if edits < self.least or edits < self.limit(candidate.row) else set()
