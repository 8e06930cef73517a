"""Kinds of edit. Each is one proposer."""

from collections.abc import Iterable, Sequence

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.text import Edit

Slot = tuple[Candidate, int]  # A text, and the place to edit in it.


class Proposer:
    kind: str  # Logged with each edit.
    batched = False  # Whether it runs a model, so that many rows should share a call.
    at_ends = False  # Whether its places are the text's ends, and not its words.
    respells = False  # Whether a tokenizer may undo its edits.

    def places(self, row: Row) -> Iterable[int]:
        return range(len(row.text.words))

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        raise NotImplementedError

    def replacing(self, slot: Slot, words: Iterable[str]) -> list[Candidate]:
        candidate, place = slot
        column, start, end = candidate.row.text.span(place)
        return candidate.each([Edit(column, start, end, word, self.kind, place) for word in words])


class WordProposer(Proposer):
    """One that needs no context."""

    def words(self, word: str) -> Sequence[str]:
        raise NotImplementedError

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        return [self.replacing(slot, self.words(slot[0].row.text.words[slot[1]])) for slot in slots]
