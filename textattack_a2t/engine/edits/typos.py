"""The `typo` kind of edit: slips of the finger, and spelling by sound."""

import re
from collections.abc import Iterable, Iterator

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, Way, inner, replaced, substitutions
from textattack_a2t.engine.text import match_case

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "йцукенгшщзх", "фывапролджэ", "ячсмитьбю")
# Each key's neighbours to the right and to the left.
_BESIDE = {key: row[n + 1 : n + 2] + row[max(0, n - 1) : n] for row in _KEY_ROWS for n, key in enumerate(row)}
# Patterns of English spelling, and another way to write each one's sound.
_SOUNDS = (
    ("ph", "f"),
    ("ck", "k"),
    ("ck", "kk"),
    ("c(?=[aoulr])", "k"),
    ("c(?=[eiy])", "s"),
    ("qu", "kw"),
    ("x", "ks"),
    ("(?<=[^su'’])s$", "z"),
    ("oo", "u"),
    ("ee", "ea"),
    ("ea", "ee"),
    ("y$", "i"),
    ("ight", "ite"),
    ("wh", "w"),
    ("ing$", "in"),
    ("er$", "ur"),
    ("ous$", "us"),
    ("tion", "shun"),
    ("(?<=[^aeiou])i(?=[^aeiou])", "y"),
)
_SHORTEST_TO_CHANGE = 4  # Letters in a word whose inside may change.
_SHORTEST_TO_LOSE = 5  # Letters in a word that can lose one and still be known.


class Typos(Respelling):
    """Doubles, mistypes, drops, swaps or stretches a letter, or spells a word as it sounds."""

    kind = "typo"
    bounded = True

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word's typos, grouped by the slip that makes them."""
        inside = inner(letters) if len(letters) >= _SHORTEST_TO_CHANGE else []
        losable = inside if len(letters) >= _SHORTEST_TO_LOSE else []
        last = len(letters) - 1
        doubled = (replaced(letters, position, letters[position] * 2) for position in (*inside, last))
        mistyped = substitutions(letters, losable, _BESIDE)
        dropped = (replaced(letters, position, "") for position in losable)
        swapped = (_swapped_with_next(letters, position) for position in inside if position + 1 in inside)
        stretched = (replaced(letters, position, letters[position] * 3) for position in (last, *inside))
        return doubled, mistyped, dropped, swapped, _by_sound("".join(letters)), stretched


def _swapped_with_next(letters: Letters, position: int) -> str:
    return "".join([*letters[:position], letters[position + 1], letters[position], *letters[position + 2 :]])


def _by_sound(word: str) -> Iterator[str]:
    """Yield the word with one of its sounds written in another way."""
    for pattern, sound in _SOUNDS:
        new = re.sub(pattern, sound, word.lower(), count=1)
        if new != word.lower():
            yield match_case(new, word)
