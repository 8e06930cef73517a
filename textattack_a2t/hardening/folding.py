"""A normaliser that undoes invisible characters, styled letters and look-alikes, and that tokenizer.json can hold.

The same characters are ordinary elsewhere: а in Russian, Ａ in Japanese, a joiner in Persian or in an emoji. So each
rule looks at the letters around it, and acts only where they are Latin.
"""

import sys
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from itertools import groupby
from string import ascii_letters
from typing import Any

import regex
from tokenizers import Regex, Tokenizer, normalizers
from transformers import PreTrainedTokenizerFast

_STYLES = ("<font>", "<wide>", "<circle>", "<square>")  # Not <super>: º and ª are ordinary in Spanish.
_SCRIPTS = ("CYRILLIC", "GREEK", "ARMENIAN", "CHEROKEE", "COPTIC", "LISU")
_IN_WORD = r"[\p{L}\p{M}]{0,30}?"
_NEARBY = r"[\s\S]{0,60}?"
_KEPT = ("model_max_length", "padding_side", "truncation_side", "model_input_names", "clean_up_tokenization_spaces")


def folded(tokenizer: Any, spared: Collection[str] = ()) -> PreTrainedTokenizerFast:
    """A copy that folds every character but the `spared`.

    It has the generic class, since a model's own may load vocab.txt or build a normaliser of its own, in silence.
    """
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    rules = [normalizers.Replace(Regex(pattern), plain) for pattern, plain in _rules(set(spared))]
    backend.normalizer = normalizers.Sequence([*rules, *_own(backend.normalizer)])
    kept = {name: getattr(tokenizer, name) for name in _KEPT}
    # The generic class would otherwise switch a byte-level tokenizer's leading space off.
    kept["add_prefix_space"] = getattr(backend.pre_tokenizer, "add_prefix_space", False)
    return PreTrainedTokenizerFast(tokenizer_object=backend, **kept, **tokenizer.special_tokens_map_extended)


def foldable(text: str) -> set[str]:
    """The characters of a text that some rule is about."""
    return set() if text.isascii() else {one for one in text if one in _twins() or one in _styled() or one in _unseen()}


def _own(normalizer: Any) -> list[Any]:
    """Less the rules that an earlier hardening put before it."""
    parts = list(normalizer) if isinstance(normalizer, normalizers.Sequence) else [normalizer]
    return [part for part in parts if part is not None and rb"\\p{Latin}" not in part.__getstate__()]


def _rules(spared: set[str]) -> Iterable[tuple[str, str]]:
    twins, styled = (
        {one: plain for one, plain in table.items() if one not in spared} for table in (_twins(), _styled())
    )
    disguises = _ranges([*twins, *styled])
    alphabetic = rf"[\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}{disguises}]"
    unseen = f"[{_ranges(_unseen() - spared)}]"
    yield rf"{unseen}(?<={alphabetic}.){unseen}*", ""

    foreign = rf"[^\P{{L}}\p{{Latin}}{disguises}]"

    def clear(reach: str) -> str:
        return f"(?!{reach}{foreign})(?<!{foreign}{reach})"

    def beside(letters: str, reach: str) -> str:
        return f"(?:(?={reach}{letters})|(?<={letters}{reach}))"

    in_latin_word = clear(_IN_WORD) + beside("[A-Za-z]", _IN_WORD)
    of_three = r"(?:(?=\p{L}{2})|(?<=\p{L}{2})(?=\p{L})|(?<=\p{L}{3}))"
    among_latin_words = of_three + clear(_NEARBY) + beside(r"[A-Za-z]{2}[\s,.!?]{1,3}[A-Za-z]", _NEARBY)
    in_styled_word = rf"(?:(?={alphabetic})|(?<={alphabetic}.))" + clear(_NEARBY)
    ways: dict[str, list[str]] = defaultdict(list)
    for table, whole_word in ((twins, among_latin_words), (styled, in_styled_word)):
        for plain, its in groupby(sorted(table, key=table.__getitem__), table.__getitem__):
            ways[plain].append(f"[{_ranges(its)}](?:{in_latin_word}|{whole_word})")
    yield from (("|".join(ways[plain]), plain) for plain in sorted(ways))


def _ranges(characters: Iterable[str]) -> str:
    """The inside of a character class."""
    runs = groupby(enumerate(sorted(map(ord, characters))), lambda pair: pair[1] - pair[0])
    spans = ([chr(code) for _, code in run] for _, run in runs)
    return "".join("".join(span) if len(span) < 3 else f"{span[0]}-{span[-1]}" for span in spans)


@cache
def _twins() -> dict[str, str]:
    """Latin's own confusables, such as the Turkish ı, are some language's letters, and are left."""
    from confusable_homoglyphs.confusables import confusables_data

    found: dict[str, str] = {}
    for plain in ascii_letters:
        for one in (entry["c"] for entry in confusables_data.get(plain, ())):
            if len(one) == 1 and one.isalpha() and unicodedata.name(one, "").startswith(_SCRIPTS):
                found.setdefault(one, "I" if plain == "l" and one.isupper() else plain)
    return found


@cache
def _styled() -> dict[str, str]:
    styled = (one for one in map(chr, range(0x2100, 0x1F200)) if unicodedata.decomposition(one).startswith(_STYLES))
    plain = ((one, unicodedata.normalize("NFKC", one)) for one in styled if not regex.match(r"\p{Emoji}", one))
    return {one: letter for one, letter in plain if len(letter) == 1 and letter in ascii_letters}


@cache
def _unseen() -> set[str]:
    return {*regex.findall(r"\p{Default_Ignorable_Code_Point}", "".join(map(chr, range(sys.maxunicode + 1))))}
