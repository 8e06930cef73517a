"""The `leet` kind of edit: digits and symbols for letters."""

from collections.abc import Iterable

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, Way, inner, replaced, substitutions

_LATIN_SIGNS = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "$5", "t": "7", "l": "1", "g": "9", "b": "8"}
_CYRILLIC_SIGNS = {"а": "@", "о": "0", "з": "3", "ч": "4", "б": "6"}
_GREEK_SIGNS = {"ο": "0", "α": "@", "ε": "3"}
SIGNS = _LATIN_SIGNS | _CYRILLIC_SIGNS | _GREEK_SIGNS  # What may stand for each letter, the commonest first.
_SHORTEST_TO_MASK = 4  # Letters in a word that can still be read with a star in it.


class Leet(Respelling):
    """Writes a digit or symbol for one letter or for several, or a star for a vowel."""

    kind = "leet"
    bounded = True

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word with one sign, with signs for a third of its letters, and with a masked vowel."""
        inside = inner(letters)
        positions = [position for position in (*inside, 0, len(letters) - 1) if letters[position].lower() in SIGNS]
        with_several = list(letters)
        for position in positions[: len(letters) // 3]:
            with_several[position] = SIGNS[letters[position].lower()][0]
        masked = []
        if len(letters) >= _SHORTEST_TO_MASK:
            masked = [replaced(letters, position, "*") for position in inside if _may_be_masked(letters[position])]
        return substitutions(letters, positions, SIGNS), ["".join(with_several)], masked


def _may_be_masked(letter: str) -> bool:
    """Tell whether a letter is an English vowel, or belongs to an alphabet whose vowels we do not know."""
    return letter.lower() in "aeiou" or not letter.isascii()
