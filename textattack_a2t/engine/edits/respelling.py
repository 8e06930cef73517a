"""Edits that write the same word in another way. Each kind's own rule keeps it readable, so none needs a check."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import regex
from rapidfuzz.distance import Levenshtein

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.edits.common_words import CommonWords, common_words

Letters = Sequence[str]  # A word's characters, each together with its accents.
Way = Iterable[str]  # The spellings that one way of changing a word gives, the likeliest first.
LONGEST = 40  # The most letters in what still counts as a word.


@dataclass(eq=False)
class Respelling(Proposer):
    """Offers up to `most` other spellings of each word. A subclass lists its ways of changing a word."""

    most: int = 20
    respells = True
    bounded = False  # Whether at most a third of the letters may change.

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return the spellings of a word, grouped by the way in which they change it."""
        raise NotImplementedError

    def allows(self, word: str, new: str, common: CommonWords) -> bool:
        """Tell whether a spelling still reads as the word, which it does not if it is another common word."""
        if new == word or new in common:
            return False
        if not self.bounded:
            return True
        alphabetic = sum(letter[0].isalpha() for letter in letters_of(word))
        return Levenshtein.distance(word, new) <= alphabetic // 3

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with each spelling of that word."""
        offers = []
        for candidate, place in slots:
            text = candidate.row.text
            offers.append(self.replacing((candidate, place), self.words(text.words[place], common_words(text))))
        return offers

    def words(self, word: str, common: CommonWords) -> list[str]:
        """Return up to `most` spellings of a word. The ways take turns, so that a short list is still varied."""
        letters = letters_of(word)
        if len(letters) > LONGEST:
            return []
        allowed = [(new for new in way if self.allows(word, new, common)) for way in self.ways(letters, common)]
        return list(islice(_distinct(in_turn(allowed)), self.most))


def letters_of(word: str) -> list[str]:
    """Split a word into the characters that a reader sees."""
    return regex.findall(r"\X", word)


def in_turn(ways: Iterable[Way]) -> Iterator[str]:
    """Yield the first spelling of each way, then the second of each, and so on."""
    return (spelling for spelling in chain.from_iterable(zip_longest(*ways)) if spelling)


def inner(letters: Letters) -> list[int]:
    """Return the positions of all letters but the first and the last, those nearest the middle first."""
    positions = [position for position in range(1, len(letters) - 1) if letters[position][0].isalpha()]
    return sorted(positions, key=lambda position: abs(2 * position + 1 - len(letters)))


def replaced(letters: Letters, position: int, new: str) -> str:
    """Return the word with `new` in place of one letter."""
    return "".join([*letters[:position], new, *letters[position + 1 :]])


def inserted(letters: Letters, position: int, new: str) -> str:
    """Return the word with `new` put in before one letter."""
    return "".join([*letters[:position], new, *letters[position:]])


def substitutions(letters: Letters, positions: Iterable[int], table: dict[str, str]) -> Iterator[str]:
    """Yield the word with one letter replaced by a character that the table lists for it, in the same case.

    Every position's first substitute comes before any position's second.
    """
    by_position = []
    for position in positions:
        substitutes = table.get(letters[position].lower(), "")
        if letters[position].isupper():
            substitutes = substitutes.upper()
        by_position.append([replaced(letters, position, new) for new in substitutes])
    return in_turn(by_position)


def _distinct(spellings: Iterable[str]) -> Iterator[str]:
    """Yield each spelling the first time that it comes."""
    seen = set()
    for spelling in spellings:
        if spelling not in seen:
            seen.add(spelling)
            yield spelling
