"""The `case` kind of edit: upper, alternating and mixed case."""

from collections.abc import Iterable

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, Way, inner, replaced


class LetterCase(Respelling):
    """Changes the case of a word's letters."""

    kind = "case"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word in alternating case, with one letter flipped, in one case, and with one half flipped."""
        word = "".join(letters)
        positions = [*inner(letters), len(letters) - 1, 0]
        one_flipped = [replaced(letters, position, letters[position].swapcase()) for position in positions]
        left = "".join(letters[: len(letters) // 2])
        right = "".join(letters[len(letters) // 2 :])
        return (
            [alternating(letters), alternating(letters).swapcase()],
            one_flipped,
            [word.upper(), word.capitalize().swapcase(), word.lower()],
            [left + right.swapcase(), left.swapcase() + right],
        )

    def allows(self, word: str, new: str, common: CommonWords) -> bool:
        """Allow any spelling with the same letters. Upper case would turn ß into SS."""
        return new != word and new.lower() == word.lower()


def alternating(letters: Letters) -> str:
    """Return the word in aLtErNaTiNg case."""
    return "".join(letter.upper() if position % 2 else letter.lower() for position, letter in enumerate(letters))
