"""The two kinds of constraint: a check judges an edit that was made, and a guard says where one may be made."""

from collections.abc import Sequence

from textattack_a2t.engine.candidates import Candidate, Row


class Check:
    """Accepts or refuses edited texts."""

    batched = False  # Whether it runs a model, so that many rows should share a call.
    on_words = False  # Whether it judges each edit apart from the others.
    on_successes = False  # Whether it is so slow that our searches ask it only about texts that fool the victim.

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell, for each candidate, whether its new edits may be made."""
        raise NotImplementedError

    def approximate(self) -> "Check":
        """Return the same check at low precision, or itself if it has no such form."""
        return self

    def forget(self) -> None:
        """Empty the caches. Which texts share a batch depends on them, and with it the last digits of a score."""


class Guard:
    """Narrows the words that may be edited. A word's index in its text is called its place."""

    binds_whole_text = True  # Whether a disguise of the whole text must leave those words too.

    def ever(self, row: Row, places: set[int]) -> set[int]:
        """Return those of the places that may be edited at all."""
        return places

    def next(self, candidate: Candidate, places: set[int]) -> set[int]:
        """Return those of the places that may be edited after the candidate's edits."""
        return places
