"""The rules that undo invisible characters, stray marks, styled letters and look-alikes.

The shield and the folding tokenizer both apply them, so each pattern must mean the same to the `regex` package and to
the Oniguruma engine in `tokenizers`.

The same characters are ordinary elsewhere: а in Russian, Ａ in Japanese, a joiner in Persian or in an emoji. So each
rule looks at the letters around it, and folds towards their script.
"""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import groupby
from string import ascii_letters, ascii_lowercase
from typing import NamedTuple

import regex

_STYLES = ("<font>", "<wide>", "<circle>", "<square>")  # Not <super>: º and ª are ordinary in Spanish.
_SCRIPTS = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU")
_LANGUAGES_OF_TWINS = ("ru", "uk", "bg", "mk", "el")
_TO_CYRILLIC = dict(zip("aceiopxyABCEHKMOPTX", "асеіорхуАВСЕНКМОРТХ", strict=True))
_TO_GREEK = {"o": "ο", "v": "ν"}

# How far a rule looks. Both are bounded, so folding takes time linear in the text.
_IN_WORD = r"[\p{L}\p{M}]{0,30}?"
_NEARBY = r"[\s\S]{0,60}?"
_TWO_LATIN_WORDS = r"[A-Za-z]{2}[\s,.!?]{1,3}[A-Za-z]"


class Rule(NamedTuple):
    """A replacement. `characters` is a pattern for the characters that it may change, and `pattern` adds context."""

    characters: str
    pattern: str
    replacement: str


def rules(spared: Collection[str] = ()) -> list[Rule]:
    """Return the rules in the order in which they apply. They leave the `spared` characters as they are."""
    twins = _without(look_alikes(), spared)
    styled = _without(_styled(), spared)
    alphabetic = rf"[\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}{_ranges([*twins, *styled])}]"
    foreign = rf"[^\P{{L}}\p{{Latin}}{_ranges([*twins, *styled])}]"  # A letter that cannot pass for a Latin one.
    return [
        _dropping((_invisible() | _stray_marks()) - set(spared), alphabetic),
        *_towards_other_scripts(twins),
        *_first_letters_of_whole_words(twins, foreign),
        *_towards_latin(twins, styled, alphabetic, foreign),
    ]


def foldable(text: str) -> set[str]:
    """Return the characters of a text, other than ASCII, that some rule is about."""
    if text.isascii():
        return set()
    tables = (look_alikes(), _styled(), _invisible(), _stray_marks())
    return {character for character in text if any(character in table for table in tables)}


@cache
def look_alikes() -> dict[str, str]:
    """Map each letter of another script to the Latin letter that it passes for, by Unicode's confusables."""
    from confusable_homoglyphs.confusables import confusables_data

    found: dict[str, str] = {}
    for plain in ascii_letters:
        for entry in confusables_data.get(plain, ()):
            twin = entry["c"]
            if len(twin) == 1 and twin.isalpha() and unicodedata.name(twin, "").startswith(_SCRIPTS):
                found.setdefault(twin, "I" if plain == "l" and twin.isupper() else plain)
    return found


@cache
def words_that_look_latin() -> list[str]:
    """List the real words of other scripts, such as хор, in which every letter passes for a Latin one."""
    import wordfreq

    twins = look_alikes().keys()
    words = (word for language in _LANGUAGES_OF_TWINS for word in wordfreq.iter_wordlist(language, "small"))
    forms = {form for word in words if len(word) > 2 for form in (word, word.capitalize(), word.upper())}
    return sorted(form for form in forms if set(form) <= twins)


def _dropping(characters: set[str], alphabetic: str) -> Rule:
    """Drop these characters after a letter of an alphabet, and invisible ones at the start of such a word."""
    any_one = f"[{_ranges(characters)}]"
    invisible = f"[{_ranges(characters & _invisible())}]"
    after_letter = f"{any_one}(?<={alphabetic}.){any_one}*"
    before_word = rf"{invisible}(?<!\S.){invisible}*+(?={alphabetic})"
    return Rule(any_one, f"{after_letter}|{before_word}", "")


def _towards_other_scripts(twins: dict[str, str]) -> Iterator[Rule]:
    """Put back the Cyrillic or Greek letter where a word of that script has a Latin one."""
    only_cyrillic = rf"[^\P{{Cyrillic}}{_ranges(look_alikes())}]"
    only_latin = rf"[^\P{{Latin}}{_ranges(_TO_CYRILLIC)}]"
    in_cyrillic_word = (
        _beside(r"\p{Cyrillic}", _IN_WORD) + _clear_of(only_latin, _IN_WORD) + _beside(only_cyrillic, _NEARBY)
    )
    for latin, cyrillic in _TO_CYRILLIC.items():
        greek = [twin for twin, plain in twins.items() if plain == latin and _is_greek(twin)]
        yield Rule(r"\p{Cyrillic}", f"[{_ranges([latin, *greek])}]{in_cyrillic_word}", cyrillic)

    only_greek = rf"[^\P{{Greek}}{_ranges(look_alikes())}]"
    in_greek_word = _beside(only_greek, _IN_WORD) + _beside(r"\p{Greek}{2}", _IN_WORD)
    in_greek_word += _clear_of(rf"[^\P{{Latin}}{_ranges(_TO_GREEK)}]", _IN_WORD)
    for latin, letter in _TO_GREEK.items():
        yield Rule(r"\p{Greek}", latin + in_greek_word, letter)


def _first_letters_of_whole_words(twins: dict[str, str], foreign: str) -> Iterator[Rule]:
    """Fold the first letter of a word that is all look-alikes, stands among Latin words and is no real word.

    The word then has a Latin letter, so the rules that follow fold the rest of it.
    """
    rest_of_word = rf"(?=[{_ranges(twins)}]{{2,30}}(?!\p{{L}}))"
    among_latin_words = _clear_of(foreign, _NEARBY) + _beside(_TWO_LATIN_WORDS, _NEARBY)
    for plain, letters in _by_plain_letter(twins).items():
        first = f"[{_ranges(letters)}]"
        pattern = rf"{first}(?<!\p{{L}}.){rest_of_word}{among_latin_words}"
        real_words = [f"(?<={word[0]}){word[1:]}" for word in words_that_look_latin() if word[0] in letters]
        if real_words:
            pattern += rf"(?!(?:{'|'.join(real_words)})(?!\p{{L}}))"
        yield Rule(first, pattern, plain)


def _towards_latin(twins: dict[str, str], styled: dict[str, str], alphabetic: str, foreign: str) -> Iterator[Rule]:
    """Fold look-alikes inside a Latin word, and styled letters inside any word that is not among foreign ones."""
    in_latin_word = _clear_of(foreign, _IN_WORD) + _beside("[A-Za-z]", _IN_WORD)
    in_styled_word = rf"(?:(?={alphabetic})|(?<={alphabetic}.))" + _clear_of(foreign, _NEARBY)
    # Science puts a small Greek letter beside capitals, as in TNFα and NF-κB.
    in_lower_case_word = in_latin_word + _beside("[a-z]", _IN_WORD)

    small_greek = {twin: plain for twin, plain in twins.items() if _is_greek(twin) and twin.islower()}
    contexts = (
        (_without(twins, small_greek), in_latin_word),
        (small_greek, in_lower_case_word),
        (styled, f"(?:{in_latin_word}|{in_styled_word})"),
    )
    patterns = defaultdict(list)
    for table, context in contexts:
        for plain, letters in _by_plain_letter(table).items():
            patterns[plain].append(f"[{_ranges(letters)}]{context}")
    for plain, letters in _by_plain_letter(twins | styled).items():
        yield Rule(f"[{_ranges(letters)}]", "|".join(patterns[plain]), plain)


def _beside(pattern: str, reach: str) -> str:
    """Require the pattern within reach, on either side."""
    return f"(?:(?={reach}{pattern})|(?<={pattern}{reach}))"


def _clear_of(pattern: str, reach: str) -> str:
    """Forbid the pattern within reach, on either side."""
    return f"(?!{reach}{pattern})(?<!{pattern}{reach})"


def _ranges(characters: Iterable[str]) -> str:
    """Write characters as the inside of a character class."""
    parts = []
    codes = sorted(set(map(ord, characters)))
    for _, run in groupby(enumerate(codes), lambda pair: pair[1] - pair[0]):
        span = [chr(code) for _, code in run]
        parts.append("".join(span) if len(span) < 3 else f"{span[0]}-{span[-1]}")
    return "".join(parts)


def _by_plain_letter(table: dict[str, str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for disguise, plain in sorted(table.items()):
        groups[plain].append(disguise)
    return dict(sorted(groups.items()))


def _without(table: dict[str, str], left_out: Collection[str]) -> dict[str, str]:
    return {disguise: plain for disguise, plain in table.items() if disguise not in left_out}


def _is_greek(letter: str) -> bool:
    return unicodedata.name(letter).startswith("GREEK")


@cache
def _styled() -> dict[str, str]:
    """Map wide, circled and mathematical letters, and small capitals, to plain ones."""
    found = {}
    for character in map(chr, range(0x2100, 0x1F200)):
        if unicodedata.decomposition(character).startswith(_STYLES) and not regex.match(r"\p{Emoji}", character):
            plain = unicodedata.normalize("NFKC", character)
            if len(plain) == 1 and plain in ascii_letters:
                found[character] = plain
    for letter in ascii_lowercase.replace("x", ""):  # Unicode has no small capital X.
        found[unicodedata.lookup(f"LATIN LETTER SMALL CAPITAL {letter.upper()}")] = letter
    return found


@cache
def _invisible() -> set[str]:
    return set(regex.findall(r"\p{Default_Ignorable_Code_Point}", "".join(map(chr, range(sys.maxunicode + 1)))))


@cache
def _stray_marks() -> set[str]:
    """Return the combining marks that are no accent of any Latin, Greek or Cyrillic letter."""
    basic_plane = "".join(map(chr, range(0xD800)))
    letters = "".join(regex.findall(r"[\p{Latin}\p{Greek}\p{Cyrillic}]", basic_plane))
    accents = set(unicodedata.normalize("NFD", letters))
    return set(regex.findall(r"[\p{Mn}\p{Me}]", basic_plane)) - accents
