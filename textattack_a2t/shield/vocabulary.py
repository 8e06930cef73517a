"""The words that a shield knows: those of the rows' language, from wordfreq, and those that the rows use often."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import regex
import wordfreq

from textattack_a2t.shield.folding import look_alikes, words_that_look_latin
from textattack_a2t.shield.standalone import COMMON, EVERYDAY, lookup_form

FEWEST_ROWS = 5  # A word that fewer different rows hold could be private, such as a name.
CREDIT = "Word frequencies are from wordfreq (Robyn Speer, 2022), under CC BY-SA 4.0, and from the training rows."

_RAREST = 1.5  # On the Zipf scale. Rarer entries are mostly misspellings.
_UNSPACED = ("ja", "ko", "zh")  # wordfreq lists parts of words for these.
_TELLING_WORDS = 300  # So many of a language's commonest words tell it from the others.
_FOREIGN_WORDS = 1000
_SAMPLED_ROWS = 2000
_WORD = regex.compile(r"(?<![\w@#/.-])\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}++)?+(?![\w@/]|\.\w)")
_SIGNS = {
    "4": "aч",
    "@": "aаα",
    "8": "bв",
    "3": "eзε",
    "9": "g",
    "6": "bgб",
    "1": "il",
    "!": "il",
    "0": "oоο",
    "$": "s",
    "5": "s",
    "7": "t",
    "2": "z",
}


class Vocabulary(NamedTuple):
    """A language's words, and which of them the user's rows use."""

    language: str | None  # None if wordfreq does not have it, or it is written without spaces.
    frequency: dict[str, float]  # On the Zipf scale.
    in_rows: list[str]  # The words of the rows that are not rare there, the commonest first.
    lower_case: list[str]  # Those of them that the rows mostly write in lower case.
    spellings: dict[str, str]

    def as_data(self) -> dict[str, Any]:
        """Return the part of a shield's data that holds its words."""
        bands = defaultdict(list)
        for word, zipf in sorted(self.frequency.items()):
            bands[f"{zipf:.1f}"].append(word)
        alphabet = _alphabet(self.frequency)
        signs = {sign: "".join(one for one in letters if one in alphabet) for sign, letters in _SIGNS.items()}
        return {
            "language": self.language,
            "credit": CREDIT,
            "alphabet": "".join(sorted(alphabet)),
            "signs": {sign: letters for sign, letters in signs.items() if letters},
            "look_alikes": look_alikes() if "e" in alphabet else {},
            "spellings": self.spellings,
            "lower_case_words": self.lower_case,
            "foreign_words": self._foreign_words(alphabet),
            "words": {zipf: " ".join(bands[zipf]) for zipf in sorted(bands, reverse=True)},
        }

    def _foreign_words(self, alphabet: set[str]) -> list[str]:
        """List the commonest words of other languages in our alphabet that are far rarer in ours."""
        found = {lookup_form(word) for word in words_that_look_latin()}
        for language in _languages():
            for word, zipf in _commonest(language).items():
                if not alphabet.isdisjoint(word) and zipf - self.frequency.get(word, 0) >= 2:
                    found.add(word)
        return sorted(word for word in found if self.frequency.get(word, 0) < EVERYDAY + 0.5)


def vocabulary_of(texts: Sequence[str]) -> Vocabulary:
    """Find the language of the texts, and put its words together with their own."""
    rows = list(dict.fromkeys(tuple(_WORD.findall(text)) for text in texts))  # Rows with the same words count once.
    language = _language_of(rows)
    frequency = _frequencies(language) if language else {}

    forms: dict[str, Counter[str]] = defaultdict(Counter)
    rows_with: Counter[str] = Counter()
    for words in rows:
        rows_with.update({lookup_form(word) for word in words})
        for word in words:
            forms[lookup_form(word)][word] += 1
    in_rows = [word for word, count in rows_with.items() if count >= FEWEST_ROWS]
    in_rows.sort(key=lambda word: (-rows_with[word], word))

    total = sum(map(len, rows))
    lower_case = []
    spellings = {word: word[:-1] + "ς" for word in frequency if word.endswith("σ") and frequency[word] >= COMMON}
    for word in in_rows:
        zipf = math.log10(forms[word].total() / total) + 9
        # A small sample overrates its words, so the language's own frequency counts for half.
        frequency[word] = max(frequency.get(word, 0), (zipf + max(frequency.get(word, 0), COMMON)) / 2)
        usual = forms[word].most_common(1)[0][0]
        if usual.islower():
            lower_case.append(word)
            if usual.replace("’", "'") != word:
                spellings[word] = usual
    return Vocabulary(language, frequency, in_rows, sorted(lower_case), spellings)


def _language_of(rows: list[tuple[str, ...]]) -> str | None:
    """Return the language whose commonest words make up most of the rows, if they make up a tenth at least."""
    counts = Counter(lookup_form(word) for words in rows[:: 1 + len(rows) // _SAMPLED_ROWS] for word in words)
    covered = {
        language: sum(counts[word] for word in islice(_commonest(language), _TELLING_WORDS))
        for language in _languages()
    }
    best = max(covered, key=covered.__getitem__)
    return best if covered[best] > counts.total() / 10 else None


def _languages() -> list[str]:
    """List the spaced languages that wordfreq has, with English first, so that it wins a tie."""
    others = set(wordfreq.available_languages("small")) - {"en", *_UNSPACED}
    return ["en", *sorted(others)]


@cache
def _commonest(language: str) -> dict[str, float]:
    return dict(islice(_frequencies(language, "small", least=EVERYDAY).items(), _FOREIGN_WORDS))


def _frequencies(language: str, size: str = "best", least: float = _RAREST) -> dict[str, float]:
    """Read a language's words from wordfreq, the commonest first. Its bands are a hundredth of a Zipf apart."""
    bands = wordfreq.read_cBpack(wordfreq.available_languages(size)[language])
    found: dict[str, float] = {}
    for number, words in enumerate(bands[: round(100 * (9 - least))]):
        found.update((word, 9 - number / 100) for word in words if " " not in word)
    return found


def _alphabet(frequency: dict[str, float]) -> set[str]:
    """Return the letters of a language's everyday words, less those that only a few loan words have."""
    counts = Counter(letter for word, zipf in frequency.items() if zipf >= EVERYDAY for letter in word)
    letters = {letter for letter, count in counts.items() if letter.isalpha() and count > counts.total() / 2000}
    latin = set(regex.findall(r"\p{Latin}", "".join(letters)))
    return latin if 2 * sum(counts[letter] for letter in latin) > counts.total() else letters - latin
