"""Slips of the finger, and spelling by sound."""

import re
from collections.abc import Iterable, Iterator

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, changed, each_with, inner
from textattack_a2t.engine.text import match_case

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "йцукенгшщзх", "фывапролджэ", "ячсмитьбю")
_BESIDE = {key: row[n + 1 : n + 2] + row[max(0, n - 1) : n] for row in _KEY_ROWS for n, key in enumerate(row)}
_SOUNDS = (
    *(("ph", "f"), ("ck", "k"), ("ck", "kk"), ("c(?=[aoulr])", "k"), ("c(?=[eiy])", "s"), ("qu", "kw"), ("x", "ks")),
    *(("(?<=[^su'’])s$", "z"), ("oo", "u"), ("ee", "ea"), ("ea", "ee"), ("y$", "i"), ("ight", "ite"), ("wh", "w")),
    *(("ing$", "in"), ("er$", "ur"), ("ous$", "us"), ("tion", "shun"), ("(?<=[^aeiou])i(?=[^aeiou])", "y")),
)
_SPARE = 5  # Letters in a word that can lose one and still be known.


class Typos(Respelling):
    kind, bounded = "typo", True

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Iterable[str]]:
        places, last = inner(letters) if len(letters) > 3 else [], len(letters) - 1
        spared = places if len(letters) >= _SPARE else []
        return (
            (changed(letters, place, letters[place] * 2) for place in (*places, last)),
            each_with(letters, spared, _BESIDE),
            (changed(letters, place, "") for place in spared),
            (changed(letters, p, letters[p + 1] + letters[p], 2) for p in places if p + 1 in places),
            _by_sound("".join(letters)),
            (changed(letters, place, letters[place] * 3) for place in (last, *places)),
        )


def _by_sound(word: str) -> Iterator[str]:
    return (
        match_case(new, word)
        for old, sound in _SOUNDS
        if (new := re.sub(old, sound, word.lower(), count=1)) != word.lower()
    )
