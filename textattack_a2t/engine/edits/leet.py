"""Digits and symbols for letters."""

from collections.abc import Iterable

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, changed, each_with, inner

_SIGNS = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "$5", "t": "7", "l": "1", "g": "9", "b": "8"}
_SIGNS |= {"а": "@", "о": "0", "з": "3", "ч": "4", "б": "6", "ο": "0", "α": "@", "ε": "3"}  # Cyrillic and Greek.


class Leet(Respelling):
    kind, bounded = "leet", True

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Iterable[str]]:
        middle = inner(letters)
        places = [place for place in (*middle, 0, len(letters) - 1) if letters[place].lower() in _SIGNS]
        several = places[: len(letters) // 3]
        vowels = [place for place in middle if letters[place].lower() in "aeiou" or not letters[place].isascii()]
        return (
            each_with(letters, places, _SIGNS),
            ["".join(_SIGNS[one.lower()][0] if place in several else one for place, one in enumerate(letters))],
            (changed(letters, place, "*") for place in vowels if len(letters) > 3),
        )
