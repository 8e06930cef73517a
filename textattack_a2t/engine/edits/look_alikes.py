"""Letters that Unicode lists as confusable, and accented, full-width and styled ones."""

import unicodedata
from collections.abc import Iterable
from functools import cache

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, changed, inner

_SCRIPTS = ("CYRILLIC", "GREEK", "LATIN", "ARMENIAN")  # Those that most fonts have, and that run left to right.
_ACCENTS = "\u0301\u0308"
_STYLES = ("FULLWIDTH LATIN {} LETTER {}", "MATHEMATICAL BOLD {} {}", "MATHEMATICAL SANS-SERIF ITALIC {} {}")


class LookAlikes(Respelling):
    kind = "look-alike"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Iterable[str]]:
        places = dict.fromkeys([*inner(letters), 0, len(letters) - 1])
        accented = ((p, unicodedata.normalize("NFC", letters[p] + accent)) for accent in _ACCENTS for p in places)
        return (
            (
                changed(letters, p, twin)
                for turn in (0, 1)
                for p in places
                for twin in _twins(letters[p])[turn : turn + 1]
            ),
            ("".join(_styled(letter, style) for letter in letters) for style in _STYLES),
            ["".join([*_twins(letter), letter][0] for letter in letters)],
            (changed(letters, place, new) for place, new in accented if len(new) == 1),
        )


@cache
def _twins(letter: str) -> list[str]:
    from confusable_homoglyphs.confusables import confusables_data

    listed = (entry["c"] for entry in confusables_data.get(letter, ()) if letter.isalpha())
    same_case = (
        one for one in listed if len(one) == 1 and unicodedata.category(one) == unicodedata.category(letter[0])
    )
    scripts = {one: unicodedata.name(one, "?").split()[0] for one in same_case}
    own = unicodedata.name(letter[0], "?").split()[0]
    usable = [one for one, script in scripts.items() if script != own and script in _SCRIPTS and ord(one) < 0x590]
    return sorted(usable, key=lambda one: (_SCRIPTS.index(scripts[one]), one))


def _styled(letter: str, style: str) -> str:
    if not (letter.isascii() and letter.isalpha()):
        return letter
    return unicodedata.lookup(style.format("CAPITAL" if letter.isupper() else "SMALL", letter.upper()))
