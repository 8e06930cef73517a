"""The limit on a text's length."""

from collections.abc import Sequence
from dataclasses import dataclass

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check


@dataclass(eq=False)
class ShortEnough(Check):
    """Refuses a candidate in which an edited column has more than `max_characters`."""

    max_characters: int

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell, for each candidate, whether the platform would take it."""
        return [self._fits(candidate) for candidate in candidates]

    def _fits(self, candidate: Candidate) -> bool:
        originals = candidate.row.text.columns
        edited = [column for column, text in enumerate(candidate.columns) if text != originals[column]]
        return all(candidate.length_of(column) <= self.max_characters for column in edited)
