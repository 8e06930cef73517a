"""Edits that write the same word in another way. Each kind's own rule keeps it readable, so none needs a check."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import regex
from rapidfuzz.distance import Levenshtein

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.edits.common_words import CommonWords, common_words

Letters = Sequence[str]  # Each with its accents.
LONGEST = 40  # Letters in what still counts as a word.


@dataclass(eq=False)
class Respelling(Proposer):
    most: int = 20  # For each word.
    respells = True
    bounded = False  # Whether at most a third of the letters may change.

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Iterable[str]]:
        """For each way of changing a word its spellings, the likeliest first. The ways take turns."""
        raise NotImplementedError

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        texts = ((candidate.row.text, place) for candidate, place in slots)
        return list(map(self.replacing, slots, (self.words(t.words[place], common_words(t)) for t, place in texts)))

    def words(self, word: str, common: CommonWords) -> list[str]:
        letters = regex.findall(r"\X", word)
        most = sum(letter[0].isalpha() for letter in letters) // 3

        def allowed(new: str) -> bool:
            return new != word and new not in common and (not self.bounded or Levenshtein.distance(word, new) <= most)

        turns = zip_longest(*(filter(allowed, way) for way in self.ways(letters, common) if len(letters) <= LONGEST))
        return list(islice(dict.fromkeys(filter(None, chain.from_iterable(turns))), self.most))


def inner(letters: Letters) -> list[int]:
    """The places of all letters but the first and last, by which a reader knows a word. The middle comes first."""
    places = (place for place in range(1, len(letters) - 1) if letters[place][0].isalpha())
    return sorted(places, key=lambda place: abs(2 * place + 1 - len(letters)))


def changed(letters: Letters, place: int, new: str, count: int = 1) -> str:
    return "".join([*letters[:place], new, *letters[place + count :]])


def each_with(letters: Letters, places: Iterable[int], table: dict[str, str]) -> Iterator[str]:
    """One letter replaced by one of the table's for it, in its case. Every letter's first comes before any second."""
    choices = [
        [changed(letters, p, new.upper() if letters[p].isupper() else new) for new in table.get(letters[p].lower(), "")]
        for p in places
    ]
    return filter(None, chain.from_iterable(zip_longest(*choices)))
