"""Which words an attack may touch, and how many."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Guard
from textattack_a2t.engine.text import Edit, fold, has_letter
from textattack_a2t.errors import A2TError


class Once(Guard):
    """Lets each word be edited only once."""

    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        """Leave out the words that the candidate has edited."""
        return places - {edit.place for edit in candidate.edits}


@dataclass(frozen=True)
class StopWords(Guard):
    """Keeps these words, and numbers, from being edited."""

    words: frozenset[str]
    binds_whole_text = False

    def ever(self, row: Row, places: set[int]) -> set[int]:
        """Leave out stop words, in any letter case, and words with no letter."""
        words = row.text.words
        return {place for place in places if has_letter(words[place]) and fold(words[place]) not in self.words}


@dataclass(frozen=True)
class Phrases(Guard):
    """Keeps the phrases that a pattern finds from being edited."""

    pattern: "regex.Pattern[str]"

    @classmethod
    def of(cls, phrases: Iterable[str]) -> "Phrases":
        """Protect these phrases, in any letter case and with any spacing or apostrophe."""
        longest_first = sorted(phrases, key=len, reverse=True)
        patterns = [r"\s+".join(map(regex.escape, phrase.split())) for phrase in longest_first if phrase.strip()]
        any_phrase = regex.sub("['’]", "['’]", "|".join(patterns)) or "(*FAIL)"
        return cls(regex.compile(rf"(?<!\w)(?:{any_phrase})(?!\w)", regex.IGNORECASE))

    def ever(self, row: Row, places: set[int]) -> set[int]:
        """Leave out each word that holds a part of a phrase, as a possessive or a compound may."""
        protected: set[int] = set()
        for number, column in enumerate(row.text.columns):
            for match in self.pattern.finditer(column, overlapped=True):
                protected.update(row.text.touched(Edit(number, match.start(), match.end(), "", "", 0)))
        # An edit may take in the article before its word, so a protected article protects the next word.
        after_articles = {place + 1 for place in protected if fold(row.text.words[place]) in ("a", "an")}
        return places - protected - after_articles


@dataclass(frozen=True)
class InColumns(Guard):
    """Confines edits to some columns, by default the last."""

    columns: Sequence[str] | None = None

    def among(self, names: Sequence[str]) -> list[str]:
        """Return the columns to edit, in a row whose columns have these names."""
        for column in self.columns or ():
            if column not in names:
                raise A2TError(f"Cannot attack the column {column!r}. Give --attack-columns some of {list(names)}.")
        return list(self.columns or names[-1:])

    def ever(self, row: Row, places: set[int]) -> set[int]:
        """Leave out the words of the other columns."""
        edited = [list(row.names).index(name) for name in self.among(row.names)]
        if len(row.names) == 1:
            return places
        return {place for place in places if row.text.column_of[place] in edited}


@dataclass(frozen=True)
class Cap(Guard):
    """Caps a row's edits at a share of its words, but allows at least `least`."""

    rate: float = 0.1
    least: int = 4
    columns: InColumns = InColumns()
    literal: bool = False  # Whether the share is rounded down, and not up.
    binds_whole_text = False

    def limit(self, row: Row) -> int:
        """Return the most edits for a row. It counts the words of the attacked columns that the victim reads."""
        words = self.columns.ever(row, set(range(len(row.text.words)))) - row.unread
        share = round(self.rate * len(words), 9)  # In floats, 0.1 × 30 is just over 3.
        return max(self.least, math.floor(share) if self.literal else math.ceil(share))

    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        """Allow no place once the candidate has reached the cap."""
        edits = len(candidate.edits)
        if edits < self.least or edits < self.limit(candidate.row):
            return places
        return set()
