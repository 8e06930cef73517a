"""Kinds of edit. Each kind is one proposer, which offers the search edited texts to try."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.text import Edit

if TYPE_CHECKING:
    from textattack_a2t.engine.session import Found, Scored, Session

Slot = tuple[Candidate, int]  # A text, and the index of the word to edit in it.


class Proposer:
    """Offers edits of one word at a time."""

    kind: str  # The name that is logged with each edit.
    batched = False  # Whether it runs a model, so that many rows should share a call.
    at_ends = False  # Whether it adds text at the ends, which keeps only a harmful label true.
    respells = False  # Whether a tokenizer may undo its edits, so that different texts can share a query.

    def places(self, row: Row) -> Iterable[int]:
        """Return the indices of the words that it may edit."""
        return range(len(row.text.words))

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with that word edited in each way on offer."""
        raise NotImplementedError

    def replacing(self, slot: Slot, words: Iterable[str]) -> list[Candidate]:
        """Return the slot's text with each of these words in the slot."""
        candidate, place = slot
        column, start, end = candidate.row.text.span(place)
        return candidate.each([Edit(column, start, end, word, self.kind, place) for word in words])


class WordProposer(Proposer):
    """A proposer that looks at the word alone, and not at its context."""

    def words(self, word: str) -> Sequence[str]:
        """Return the replacements for a word."""
        raise NotImplementedError

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with each replacement of that word."""
        offers = []
        for candidate, place in slots:
            word = candidate.row.text.words[place]
            offers.append(self.replacing((candidate, place), self.words(word)))
        return offers


class TextProposer(Proposer):
    """Edits a text as a whole. It gets its turn once the search over words has failed, and the edit cap ignores it."""

    respells = True

    def places(self, row: Row) -> Iterable[int]:
        """Return no word."""
        return ()

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Offer nothing for single words."""
        return [[] for _ in slots]

    def search(self, session: Session, best: Scored) -> Steps[Found]:
        """Try its edits on the session's row. `best` is the text that has come nearest to the goal so far."""
        raise NotImplementedError
