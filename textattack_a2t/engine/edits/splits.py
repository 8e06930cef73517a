"""The `split` kind of edit: spaces and punctuation inside a word, and words run together."""

from collections.abc import Iterable, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Slot
from textattack_a2t.engine.edits.common_words import CommonWords, common_words
from textattack_a2t.engine.edits.respelling import LONGEST, Letters, Respelling, Way, inner, inserted
from textattack_a2t.engine.text import Edit

_SHORTEST = 3  # Letters in a word that may be split.


class Splits(Respelling):
    """Cuts a word in two, spells it out, or joins it to its neighbour."""

    kind = "split"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word cut by a space, spelt out letter by letter, and cut by a punctuation mark."""
        if len(letters) < _SHORTEST:
            return ()
        cuts = [position for position in inner(letters) if _may_cut(letters, position, common)]
        with_space = (inserted(letters, position, " ") for position in cuts)
        spelt_out = (mark.join(letters) for mark in " .-")
        with_mark = (inserted(letters, position, mark) for position in cuts for mark in ".-_")
        return with_space, spelt_out, with_mark

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with that word split, and then with it joined to a neighbour."""
        splits = super().propose(slots)
        return [[*its_splits, *self._joins(*slot)] for slot, its_splits in zip(slots, splits, strict=True)]

    def _joins(self, candidate: Candidate, place: int) -> list[Candidate]:
        """Join a word to the next one and to the one before, if that word could be edited too."""
        text = candidate.row.text
        free = (candidate.row.places or set()) - {edit.place for edit in candidate.edits}
        joins = []
        for first in (place, place - 1):
            if not {first, first + 1} <= free:
                continue
            column, start, first_end = text.span(first)
            second_column, second_start, end = text.span(first + 1)
            adjacent = column == second_column and text.columns[column][first_end:second_start] == " "
            word = text.words[first] + text.words[first + 1]
            if adjacent and len(word) <= LONGEST and word not in common_words(text):
                joins.append(candidate.plus(Edit(column, start, end, word, self.kind, place)))
        return joins


def _may_cut(letters: Letters, position: int, common: CommonWords) -> bool:
    """Refuse a cut after punctuation, or one that leaves two everyday words, as "not able" does of "notable"."""
    left = "".join(letters[:position])
    right = "".join(letters[position:])
    return left[-1].isalpha() and not (common.is_everyday(left) and common.is_everyday(right))
