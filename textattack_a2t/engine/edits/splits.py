"""Spaces and punctuation inside a word, and words run together."""

from collections.abc import Iterable, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Slot
from textattack_a2t.engine.edits.common_words import CommonWords, common_words
from textattack_a2t.engine.edits.respelling import LONGEST, Letters, Respelling, changed, inner
from textattack_a2t.engine.text import Edit


class Splits(Respelling):
    kind = "split"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Iterable[str]]:
        if len(letters) < 3:
            return ()
        # "Not able" is no way of writing "notable".
        halves = ((place, ("".join(letters[:place]), "".join(letters[place:]))) for place in inner(letters))
        cuts = [place for place, parts in halves if not all(map(common.is_everyday, parts)) and parts[0][-1].isalpha()]
        return (
            (changed(letters, place, " ", 0) for place in cuts),
            (mark.join(letters) for mark in " .-"),
            (changed(letters, place, mark, 0) for place in cuts for mark in ".-_"),
        )

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        return [[*split, *self._joined(*slot)] for slot, split in zip(slots, super().propose(slots), strict=True)]

    def _joined(self, candidate: Candidate, place: int) -> list[Candidate]:
        """With a neighbour that could be edited too."""
        text, free = candidate.row.text, (candidate.row.places or set()) - {edit.place for edit in candidate.edits}
        found = []
        for first in (place, place - 1):
            if first >= 0 and {first, first + 1} <= free:
                (column, start, gap), (other, after, end) = text.span(first), text.span(first + 1)
                word = text.words[first] + text.words[first + 1]
                adjacent = column == other and text.columns[column][gap:after] == " "
                if adjacent and len(word) <= LONGEST and word not in common_words(text):
                    found.append(candidate.plus(Edit(column, start, end, word, self.kind, place)))
        return found
