"""What an edit must pass, and where none may be made."""

from collections.abc import Sequence

from textattack_a2t.engine.candidates import Candidate, Row


class Check:
    batched = False  # Whether it runs a model, so that many rows should share a call.
    on_words = False  # Whether it judges each edit apart from the others.

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Whether each one's new edits may be made."""
        raise NotImplementedError

    def approximate(self) -> "Check":
        return self

    def forget(self) -> None:
        """Empty the caches. Which texts share a batch depends on them, and with it the last digits of a score."""


class Guard:
    """Narrows the places that may be edited."""

    def ever(self, row: Row, places: set[int]) -> set[int]:
        return places

    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        return places
