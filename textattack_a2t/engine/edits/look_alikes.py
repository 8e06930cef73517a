"""The `look-alike` kind of edit: letters of other scripts, styled letters, accents and stray marks."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache

from textattack_a2t.engine.edits.common_words import CommonWords
from textattack_a2t.engine.edits.respelling import Letters, Respelling, Way, in_turn, inner, inserted, replaced

_SCRIPTS = ("CYRILLIC", "GREEK", "LATIN", "ARMENIAN")  # Those that most fonts have, and that run left to right.
_END_OF_SCRIPTS = 0x590  # The code point at which their basic blocks end.
_ACCENTS = "\u0301\u0308"  # Acute and diaeresis.
_STRAY_MARKS = "\u0310\u064b\u0365\u0332"  # Candrabindu, Arabic fathatan, a small i above, and an underline.

# A style is the pattern of its letters' names in Unicode.
FULL_WIDTH = "FULLWIDTH LATIN {case} LETTER {letter}"
BOLD = "MATHEMATICAL BOLD {case} {letter}"
ITALIC = "MATHEMATICAL SANS-SERIF ITALIC {case} {letter}"
SMALL_CAPITALS = "LATIN LETTER SMALL CAPITAL {letter}"


class LookAlikes(Respelling):
    """Replaces letters with characters that look like them."""

    kind = "look-alike"

    def ways(self, letters: Letters, common: CommonWords) -> Iterable[Way]:
        """Return a word with twins from other scripts, in each style, with stray marks and with an accent."""
        positions = list(dict.fromkeys([*inner(letters), 0, len(letters) - 1]))
        with_one_twin = in_turn(
            [replaced(letters, position, twin) for twin in twins(letters[position])[:2]] for position in positions
        )
        return (
            with_one_twin,
            [in_latin_twins(letters)],
            [in_style(letters, SMALL_CAPITALS)],
            [in_style(letters, style) for style in (FULL_WIDTH, BOLD, ITALIC)],
            _with_stray_marks(letters, positions),
            [in_twins(letters)],
            _accented(letters, positions),
        )


@cache
def twins(letter: str) -> list[str]:
    """Return the letters of other scripts that Unicode lists as confusable with this one, in the same case."""
    from confusable_homoglyphs.confusables import confusables_data

    if not letter.isalpha():
        return []
    found = []
    for entry in confusables_data.get(letter, ()):
        twin = entry["c"]
        if len(twin) != 1 or ord(twin) >= _END_OF_SCRIPTS:
            continue
        same_case = unicodedata.category(twin) == unicodedata.category(letter[0])
        if same_case and _script_of(twin) in _SCRIPTS and _script_of(twin) != _script_of(letter[0]):
            found.append(twin)
    return sorted(found, key=lambda twin: (_SCRIPTS.index(_script_of(twin)), twin))


def in_twins(letters: Letters) -> str:
    """Return the word with every letter that has a twin replaced by it."""
    return "".join(next(iter(twins(letter)), letter) for letter in letters)


def in_latin_twins(letters: Letters) -> str:
    """Return a word of another script with plain Latin letters wherever they look the same."""
    return "".join(next(filter(str.isascii, twins(letter)), letter) for letter in letters)


def in_style(letters: Letters, style: str) -> str:
    """Return the word with its Latin letters in one of Unicode's styles."""
    return "".join(_styled(letter, style) for letter in letters)


def _styled(letter: str, style: str) -> str:
    if not (letter.isascii() and letter.isalpha()):
        return letter
    name = style.format(case="CAPITAL" if letter.isupper() else "SMALL", letter=letter.upper())
    try:
        return unicodedata.lookup(name)
    except KeyError:  # Unicode has no small capital X.
        return letter


def _with_stray_marks(letters: Letters, positions: list[int]) -> Iterator[str]:
    """Yield the word with a combining mark on one letter, and with that mark on every letter."""
    for mark in _STRAY_MARKS:
        yield inserted(letters, positions[0] + 1, mark)
        yield "".join(letter + mark for letter in letters)


def _accented(letters: Letters, positions: list[int]) -> Iterator[str]:
    """Yield the word with one letter accented, where Unicode has that accented letter."""
    for accent in _ACCENTS:
        for position in positions:
            accented = unicodedata.normalize("NFC", letters[position] + accent)
            if len(accented) == 1:
                yield replaced(letters, position, accented)


def _script_of(character: str) -> str:
    return unicodedata.name(character, "?").split()[0]
