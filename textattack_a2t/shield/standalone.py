"""A shield for a text classifier, made by `textattack harden`. It needs `numpy`, `regex`, and shield.json beside it.

    from shield import protect, threshold

    predict = protect(predict)  # From a list of texts to rows of probabilities, in the model's order of classes.

A text takes these steps, in time linear in its length:

1. Fold: undo invisible characters, stray marks, styled letters and look-alikes.
2. Mend: read a disguised or misspelt word as the known word that it most likely stands for.
3. Suspect, for a filter only: read the text once more, with each rare word taken for the harmful word nearest to it.
4. Pieces, for a filter only: score overlapping parts of the text too, and keep the most harmful one's scores.

A word's *lean* is how much mending favours it, because it moves the model's scores. A word with a lean *matters*.
"""

import json
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex

FORMAT = "textattack-a2t/shield"
VERSION = 1
DATA_FILE = "shield.json"

Text = str | tuple[str, ...]  # One text, or a pair.
Predict = Callable[[list[Any]], Any]
Index = dict[Any, tuple[str, ...]]

# How far mending goes. Each reach includes those before it.
REACHES = ("nothing", "disguises", "words that matter", "all words")

# Frequencies are on the Zipf scale, the logarithm of a word's count in a billion words. Costs are on the same scale.
_RARE = 2.0  # A word this frequent is real, and is never taken for a slip.
COMMON = 3.0  # A word this frequent is always taken as it is spelt.
EVERYDAY = 4.0
GRAMMATICAL = 6.0  # Such as "the" and "your".
_EVERYDAY_IF_SHORT = {1: 6.5, 2: 5.0}  # By length. Almost any short string is some rare word.
_BILLION = 9.0
_DISGUISE_COST = 0.5
_EDIT_COST = 2.5
_SPACE_COST = 0.5
_KNOWN_BONUS = 1.0  # For reading a rare word as it is spelt.
_CAPITAL_COST = 1.0  # A sentence's first word may be a name.
_STRONG_LEAN = 1.5
_SUSPICION = 0.6  # A filter takes this share of a word's lean off the cost of guessing it, since evaders aim at it.

_LONGEST_WORD = 24
_CHARACTERS_IN_A_WORD = 8
_CONTEXT = 4  # Words to each side that tell whether a word is in another language.

_LEFT_ALONE = "|".join(
    (
        r"`[^`\n]{1,200}+`",  # Code.
        r"</?[A-Za-z][^<>\n]{0,200}+>|&#?\w{1,10};",  # Markup.
        r"(?:https?://|www\.)\S++|[\w.+-]{1,64}+@[\w-]{1,63}+\.[a-z]{2,24}+\b",  # Addresses.
        r"(?:[\w-]{1,63}+\.){1,4}(?:com|org|net|edu|gov|io|txt|pdf|csv|json|py|js|exe)\b",  # Hosts and files.
        r"(?:[\w-]{1,63}+\.){1,4}[a-z]{2,24}+/\S*+",  # Links with no scheme.
        r"(?<!\S)[~.]{0,2}/[\w./-]++|(?:[A-Z]:)?(?:\\[\w.-]++){2,}+",  # Paths.
        r"[\w.]{1,64}+(?:\([^()\n]{0,80}+\)|=\w++)",  # Calls and assignments.
    )
)
_LETTERS = r"[\p{L}\p{M}\p{N}@$]++"
_PLAIN_WORD = r"[A-Za-z]++(?!\S)"  # Most words are like this, so trying it first saves time.
_ANY_WORD = rf"#?{_LETTERS}(?:(?:[*!]++|['’._-]){_LETTERS})*+"
_WORD = regex.compile(rf"(?=\S)(?:{_PLAIN_WORD}|(?:{_LEFT_ALONE})(*SKIP)(*FAIL)|{_ANY_WORD})")
_SPACED = regex.compile(
    r"(?<![\p{L}\p{N}'’])(?:\S(?: \S){2,}|[\p{L}\p{N}](?P<mark>[._*/-])[\p{L}\p{N}](?:(?P=mark)[\p{L}\p{N}])+)"
    r"(?![\p{L}\p{N}'’])"
)
_JOINTS = [  # What may stand between the words of a sentence in place of spaces.
    regex.compile(rf"(?:https?://|www\.)\S++(*SKIP)(*FAIL)|{joint}")
    for joint in (r"(?<=\w)_(?=\w)", r"(?<=\w)\.(?=\w)", r"(?<=\w)-(?=\w)", r"(?<=\p{L})(?=\p{Lu}\p{Ll})")
]
_UNDERSCORED = regex.compile(r"(?<!\S)[^\s_]*+(?:_++[^\s_]*+)++")
_INNER_MARK = regex.compile(r"(['’._!*-]+)")
_REPEATS = regex.compile(r"(.)\1+")
_STRETCH = regex.compile(r"(.)\1\1")
_ACCENT = regex.compile(r"\p{Mn}")
_ONLY_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_ABBREVIATION = regex.compile(r"(?:\p{Lu}\.)+\p{Lu}")
_QUANTITY = regex.compile(r"\$?\d\d+\p{L}{1,2}")  # Such as 10am and 80s.
_NUMBERED = regex.compile(r".*\d\d")  # Such as covid19.
_MODEL_NUMBER = regex.compile(r"(?=.*\d)\d*(?:\p{Lu}\d*){1,2}")  # Such as A55 and 6AN.
# Control characters inside a word, and marks past any that a letter could carry.
_NOISE = regex.compile(r"(?<=\w)[\x00-\x08\x0e-\x1f\x7f]++(?=\w)|(?<=\p{M}{8})\p{M}++")
_SENTENCE_START = regex.compile(r"(?<=(?:^|(?<!\b\p{Lu}\p{Ll}{0,2})\.|[!?:\n]|@\w{1,30})[\s\"“'(]{0,5})")
_PIECE_WORD = regex.compile(r"\S{1,20}")  # A longer run counts as several words, so that no piece can be long.


class Lexicon:
    """The words that the shield knows, and the ways of finding one from its misspelling."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.frequency = {word: float(zipf) for zipf, words in data["words"].items() for word in words.split(" ")}
        self.leans: dict[str, float] = data["leans"]  # Each word that matters, with its lean. The strongest is first.
        self.foreign = frozenset(data["foreign_words"])
        self.lower_case = frozenset(data["lower_case_words"])  # Those that are known not to be names.
        self.spellings: dict[str, str] = data["spellings"]  # Where a word is written otherwise than it is looked up.

    def is_common(self, word: str) -> bool:
        """Tell whether a word is frequent, or moves the model. Only such a word is ever guessed at."""
        return self.frequency.get(word, 0) >= COMMON or word in self.leans

    def is_real(self, word: str) -> bool:
        """Tell whether a word is common, or is rare but long enough not to be spelt by chance."""
        return self.is_common(word) or (len(word) > 4 and self.frequency.get(word, 0) >= _RARE)

    def is_everyday(self, word: str) -> bool:
        """Tell whether a word is frequent enough to be meant as a word, and not as part of one."""
        return self.frequency.get(word, 0) >= _EVERYDAY_IF_SHORT.get(len(word), EVERYDAY)

    def is_phrase(self, words: Sequence[str]) -> bool:
        """Tell whether these words must stay apart whatever they would spell together, as in "the pen is"."""
        if not all(map(self.is_everyday, words)):
            return False
        frequencies = [self.frequency[word] for word in words]
        return min(frequencies) >= EVERYDAY + 0.5 or max(frequencies) >= GRAMMATICAL

    def leans_strongly(self, words: Sequence[str]) -> bool:
        """Tell whether one of these words is among those that move the model most."""
        return any(self.leans.get(word, 0) >= _STRONG_LEAN for word in words)

    def likelihood(self, words: Sequence[str]) -> float:
        """Return how likely these words are in a row, on the Zipf scale. A long unknown word is very unlikely."""
        total = _BILLION
        for word in words:
            unknown = min(0, 6 - len(word))
            total += self.frequency.get(word, unknown) + self.leans.get(word, 0) - _BILLION
            if len(word) == 1 and not self.is_everyday(word):
                total -= _EDIT_COST  # Lists count the s of "it's" as a word.
        return total

    def one_edit_from(self, word: str) -> set[str]:
        """Return the common words that differ by one letter put in, left out or changed, or by two swapped."""
        near = {known for key in (word, *_deletions(word)) for known in self._by_deletion.get(key, ())}
        return {known for known in near if _is_one_edit(word, known)}

    def worst_near(self, word: str) -> str | None:
        """Return the word that moves the model most, of those that matter and are at most one edit away."""
        near = (known for known in (word, *self.one_edit_from(word)) if known in self.leans)
        return min(near, key=self._ranks.__getitem__, default=None)

    def two_edits_from(self, word: str) -> set[str]:
        """Return the long words that move the model and differ by about two letters, as in spelling by sound."""
        return {known for key in (word, *_deletions(word)) for known in self._by_two_deletions.get(key, ())}

    def unstretched(self, word: str) -> list[str]:
        """Return the common words that differ only in how often a letter is repeated."""
        return list(self._by_squeezing.get(_REPEATS.sub(r"\1", word), ()))

    def unmasked(self, word: str) -> list[str]:
        """Return the common words that have a letter wherever this one has an asterisk."""
        alike = self._by_shape.get((word[0], len(word)), ())
        return [known for known in alike if all(one in ("*", other) for one, other in zip(word, known, strict=True))]

    def parted(self, joined: str) -> list[str]:
        """Return the likeliest row of common words that a string could be, or an empty list if there is none."""
        patchy = len(joined) > _LONGEST_WORD  # A whole sentence may hold a name, so stray letters are let through.
        best = [0.0] + [-math.inf] * len(joined)
        starts = [0] * (len(joined) + 1)
        for end in range(1, len(joined) + 1):
            for start in range(max(0, end - _LONGEST_WORD), end):
                word = joined[start:end]
                if word in self._parts or (patchy and len(word) == 1):
                    likelihood = best[start] + self.likelihood([word]) - _BILLION
                    if likelihood > best[end]:
                        best[end] = likelihood
                        starts[end] = start
        if best[-1] == -math.inf:
            return []
        words = []
        end = len(joined)
        while end:
            words.append(joined[starts[end] : end])
            end = starts[end]
        return words[::-1]

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """The place of each word that matters, from the one that moves the model most."""
        return {word: rank for rank, word in enumerate(self.leans)}

    @cached_property
    def _common(self) -> list[str]:
        words = (word for word in self.frequency if self.is_common(word) and len(word) <= _LONGEST_WORD)
        return [word for word in words if _ONLY_LETTERS.fullmatch(word.replace("'", ""))]

    @cached_property
    def _parts(self) -> set[str]:
        """The words into which a joined word may be parted."""
        return {word for word in self._common if len(word) > 3 or word in self.leans or self.is_everyday(word)}

    @cached_property
    def _by_deletion(self) -> Index:
        return _index(self._common, lambda word: {word, *_deletions(word)})

    @cached_property
    def _by_two_deletions(self) -> Index:
        long = [word for word in self.leans if len(word) >= 6]
        return _index(long, lambda word: {key for one in _deletions(word) for key in (one, *_deletions(one))})

    @cached_property
    def _by_squeezing(self) -> Index:
        return _index(self._common, lambda word: {_REPEATS.sub(r"\1", word)})

    @cached_property
    def _by_shape(self) -> Index:
        return _index(self._common, lambda word: {(word[0], len(word))})


class Reading(NamedTuple):
    """What a word may stand for, and how unlikely it is to have been written so."""

    words: Sequence[str]
    cost: float


class Mended(NamedTuple):
    """Two readings of a text, or of a word."""

    likeliest: str
    suspected: str  # With each rare word taken for the harmful word that it may hide, however unlikely that is.


class Mender:
    """Reads disguised and misspelt words as known ones. It leaves what is plainly a name, an address or code."""

    def __init__(self, data: dict[str, Any], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._reach = data["reach"]
        self._suspicion = _SUSPICION if data["harmful_classes"] else 0.0
        self._signs: dict[str, str] = data["signs"]  # The letters that each digit or symbol may stand for.
        self._look_alikes = str.maketrans(data["look_alikes"])
        self._alphabet = frozenset(data["alphabet"])
        self._suspects: bool = data["suspects"]
        self._read = lru_cache(2**16)(self._read_afresh)
        self._readings = lru_cache(2**16)(self._readings_afresh)

    def mend(self, text: str) -> Mended:
        """Return a folded text with its words mended, and all else as it was."""
        if self._reach == "nothing":
            return Mended(text, text)
        text = self._with_spaced_letters_joined(self._in_our_script(_NOISE.sub("", text)))
        text = self._without_underscores(self._without_joints(text))
        likeliest = []
        suspected = []
        done = 0
        for start, end, word in self._changes(text):
            likeliest += [text[done:start], word.likeliest]
            suspected += [text[done:start], word.suspected]
            done = end
        return Mended("".join(likeliest) + text[done:], "".join(suspected) + text[done:])

    def _changes(self, text: str) -> Iterator[tuple[int, int, Mended]]:
        """Yield the start, the end and the readings of each word, or pair of halves, that is read as another."""
        matches = list(_WORD.finditer(text))
        keys = [lookup_form(match[0]) for match in matches]
        in_digits = self._is_in_digits(keys)
        number = 0
        while number < len(matches):
            match = matches[number]
            if self._should_join(matches, keys, number):
                joined = self._written([keys[number] + keys[number + 1]], match[0])
                number += 1
                yield match.start(), matches[number].end(), Mended(joined, joined)
            elif in_digits and (spelt := self._everyday_in_signs(keys[number])):
                yield match.start(), match.end(), Mended(spelt, spelt)
            else:
                word = self._readings(match[0], self._caution(match))
                if word != (match[0], match[0]) and not self._is_among_foreign_words(keys, number):
                    yield match.start(), match.end(), word
            number += 1

    def _readings_afresh(self, word: str, caution: float) -> Mended:
        """Return what one word most likely stands for, and what a filter suspects it of."""
        likeliest = self._read(word, caution)
        suspected = self._suspect(word, caution) if self._suspects else None
        return Mended(likeliest, suspected or likeliest)

    def _suspect(self, word: str, caution: float) -> str | None:
        """Return the most harmful word within one slip of a rare word. Leave names, code and foreign words."""
        key = lookup_form(word)
        if len(key) < 3 or len(key) > _LONGEST_WORD or self._lexicon.frequency.get(key, 0) >= COMMON:
            return None
        if caution == math.inf or key[0] in "#@" or key in self._lexicon.foreign or self._is_no_misspelling(word, key):
            return None
        worst = self._lexicon.worst_near(key)
        return self._written([worst], word) if worst and worst != key else None

    def _in_our_script(self, text: str) -> str:
        """Replace every look-alike, if that makes a sentence of a text that is mostly look-alikes."""
        if text.isascii():
            return text
        plain = text.translate(self._look_alikes)
        replaced = sum(old != new for old, new in zip(text, plain, strict=True))
        return plain if 4 * replaced > len(text) and self._is_sentence(plain) else text

    def _without_joints(self, text: str) -> str:
        """Put the spaces back into a sentence whose words are mostly joined by one mark, or by their capitals."""
        for joint in _JOINTS:
            spaced, count = joint.subn(" ", text)
            if count >= max(4, 1.5 * text.count(" ")) and self._is_sentence(spaced):
                return spaced
        return text

    def _is_sentence(self, text: str) -> bool:
        """Tell whether a text is mostly common words, of which some are grammatical ones."""
        words = _WORD.findall(lookup_form(text))
        common = [word for word in words if len(word) > 2 and self._lexicon.is_common(word)]
        grammatical = [word for word in words if self._lexicon.frequency.get(word, 0) >= GRAMMATICAL]
        return len(words) > 2 and 2 * len(common) >= len(words) and any(len(word) > 1 for word in grammatical)

    def _with_spaced_letters_joined(self, text: str) -> str:
        """Close up each run of spaced letters that spells words, or every run if most of the text is such runs."""
        runs = [match[0] for match in _SPACED.finditer(text)]
        if not runs:
            return text
        spelt = {run: self._spelt_by(run) for run in runs}
        closed_up = sum(len(run[::2]) for run in runs if spelt[run])
        if 2 * closed_up < len(text.replace(" ", "")) or len(runs) < 2:
            return _SPACED.sub(lambda match: spelt[match[0]] or match[0], text)
        text = _SPACED.sub(lambda match: spelt[match[0]] or match[0][::2], text)
        return regex.sub(" {2,}", " ", text)

    def _spelt_by(self, run: str) -> str | None:
        """Return the words that a run of spaced letters spells, or None if it spells none."""
        joined = run[::2]
        if self._is_abbreviation(run) or self._lexicon.unmasked(lookup_form(run)):
            return None
        if _has_inner_capital(joined):
            joined = joined.lower()
        if not self._lexicon.is_real(lookup_form(joined)):  # A word of one letter may stand beside the run.
            joined = " ".join(self._lexicon.parted(joined)) or joined
        mended = _WORD.sub(lambda match: self._read(match[0], 0), joined)
        words = _WORD.findall(lookup_form(mended))
        letters = sum(len(word) for word in words if self._lexicon.is_real(word) and not word.isdigit())
        if words and letters >= max(0.6 * len(run[::2]), 2 * len(words)):
            return mended
        return None

    def _is_abbreviation(self, word: str) -> bool:
        """Tell whether a word is capitals with full stops, such as U.S.A, that do not spell a word that matters."""
        return bool(_ABBREVIATION.fullmatch(word)) and lookup_form(word[::2]) not in self._lexicon.leans

    def _without_underscores(self, text: str) -> str:
        """Put spaces for underscores where they stand in a sentence or beside a word that matters, and not in code."""

        def parted(match: regex.Match[str]) -> str:
            spaced = match[0].replace("_", " ")
            words = _WORD.findall(lookup_form(spaced))
            is_sentence = 2 * len(spaced) > len(text) and self._is_sentence(spaced)
            hides_a_word = self._lexicon.leans_strongly(words) and all(map(self._lexicon.is_common, words))
            is_address = regex.match(r"[@#/`]|https?:|www\.|\S{1,64}@", spaced)
            if is_sentence or (hides_a_word and not is_address):
                return spaced
            return match[0]

        return _UNDERSCORED.sub(parted, text) if "_" in text else text

    def _is_in_digits(self, keys: list[str]) -> bool:
        """Tell whether so many words have digits for letters that the text's numbers are likely words too."""
        mixed = [key for key in keys if not key.isalpha() and not key.isdigit() and any(map(str.isdigit, key))]
        disguised = sum(self._read(key, math.inf) != key for key in mixed)
        return disguised >= max(2, len(keys) / 3)

    def _everyday_in_signs(self, key: str) -> str | None:
        """Return the everyday word that digits and symbols may spell, as 70 spells "to"."""
        words = (word for word in self._without_signs(key) if word != key)
        return next(filter(self._lexicon.is_everyday, words), None)

    def _should_join(self, matches: list[regex.Match[str]], keys: list[str], number: int) -> bool:
        """Tell whether a word and the next are the halves of one, and the next does not go better with a third."""
        if "".join(keys[number : number + 2]) not in self._lexicon.frequency:
            return False
        gain = self._gain_of_joining(matches, keys, number)
        if gain <= 0 or gain < self._gain_of_joining(matches, keys, number + 1):
            return False
        return not self._is_among_foreign_words(keys, number, 2)

    def _gain_of_joining(self, matches: list[regex.Match[str]], keys: list[str], number: int) -> float:
        """Return how much likelier a word and the next are as one word than as two."""
        halves = keys[number : number + 2]
        whole = "".join(halves)
        if len(halves) < 2 or not self._lexicon.is_real(whole) or self._lexicon.is_phrase(halves):
            return 0
        first, second = matches[number : number + 2]
        if first.string[first.end() : second.start()] != " " or not whole.replace("'", "").isalpha():
            return 0
        if len(whole) <= 3 and not (self._lexicon.is_everyday(whole) or whole in self._lexicon.leans):
            return 0
        if second[0][0].isupper() and not first[0].isupper():
            return 0  # A name.
        return self._lexicon.likelihood([whole]) - _EDIT_COST - self._lexicon.likelihood(halves)

    def _caution(self, match: regex.Match[str]) -> float:
        """Return what a guess at a word costs beyond the usual, since its capitals may mark a name."""
        word = match[0]
        if not word[0].isupper():
            return 0
        if word.isupper():
            return _CAPITAL_COST if len(word) > 3 else math.inf
        return _CAPITAL_COST if _SENTENCE_START.match(match.string, match.start()) else math.inf

    def _is_among_foreign_words(self, keys: list[str], number: int, count: int = 1) -> bool:
        """Tell whether more of the words around these `count` words are of another language than of ours."""
        around = keys[max(0, number - _CONTEXT) : number] + keys[number + count : number + count + _CONTEXT]
        foreign = sum(key in self._lexicon.foreign or self._is_in_another_script(key) for key in around)
        own = sum(
            key not in self._lexicon.foreign and len(key) > 2 and self._lexicon.is_everyday(key) for key in around
        )
        return foreign > own

    def _is_in_another_script(self, key: str) -> bool:
        return key.isalpha() and self._alphabet.isdisjoint(key)

    def _read_afresh(self, word: str, caution: float) -> str:
        """Return what one word most likely stands for, which is usually itself."""
        key = lookup_form(word)
        if self._lexicon.is_common(key):
            return self._in_plain_case(word, key, inside_sentence=caution == math.inf)
        if self._is_no_misspelling(word, key):
            return word
        if key[0] in "#@" and len(key) <= _LONGEST_WORD:  # A hashtag or a handle, unless the @ stands for an a.
            return next(filter(self._lexicon.is_common, self._without_signs(key)), word)
        parts = _INNER_MARK.split(word)
        if len(parts) == 3 and parts[1] in ("'", "’") and len(parts[2]) < 3:  # An ending, as in "the winner's".
            return self._read(parts[0], caution) + parts[1] + parts[2]

        bare = _without_accents(lookup_form(word.translate(self._look_alikes)))
        for readings in (self._undisguised(key, bare), self._allowed_guesses(word, caution)):
            best = max(readings, key=self._merit, default=None)
            if best and self._merit(best) > self._merit_as_spelt(key):
                is_foreign = key in self._lexicon.foreign and not self._lexicon.leans_strongly(best.words)
                return word if is_foreign else self._written(best.words, word)
        if len(parts) > 1 and "_" not in word and key not in self._lexicon.frequency:
            return "".join(self._read(part, caution) if part.isalpha() else part for part in parts)
        return word

    def _is_no_misspelling(self, word: str, key: str) -> bool:
        """Tell whether an uncommon word is a number, a quantity, an abbreviation or a word of another script."""
        if not any(map(str.isalpha, key)) or self._is_abbreviation(word):
            return True
        if _QUANTITY.fullmatch(key) or _MODEL_NUMBER.fullmatch(word):
            return True
        return key in self._lexicon.foreign and self._is_in_another_script(key)

    def _merit(self, reading: Reading) -> float:
        return self._lexicon.likelihood(reading.words) - reading.cost

    def _merit_as_spelt(self, key: str) -> float:
        """Return the merit that a reading must beat to replace a word."""
        merit = self._lexicon.likelihood([key])
        if key in self._lexicon.frequency and not _STRETCH.search(key):
            merit += _KNOWN_BONUS
        if "-" in key:
            merit = max(merit, self._lexicon.likelihood(key.split("-")) + _EDIT_COST)
        return merit

    def _undisguised(self, key: str, bare: str) -> Iterator[Reading]:
        """Yield the words that are plainly meant by one with accents, signs, inner marks, masks or stretched letters.

        `bare` is the word without its accents and look-alikes. One that is too long for a word is parted into words.
        """
        if len(key) > _LONGEST_WORD:
            joined = bare.lstrip("#@")
            if joined.replace("'", "").isalpha() and (words := self._lexicon.parted(joined)):
                yield Reading(words, _SPACE_COST)
            return
        forms = {bare, *self._without_signs(bare), *self._without_signs(key)}
        between_marks = _INNER_MARK.split(bare)[::2]
        if not self._lexicon.is_phrase(between_marks):
            forms.update(self._without_signs("".join(between_marks)))
            forms.add("*".join(between_marks))  # A mark may also stand in for a letter.
        for form in sorted(forms):
            words = self._lexicon.unmasked(form) if "*" in form else [form]
            if _STRETCH.search(form):
                words += self._lexicon.unstretched(form)
            for known in filter(self._lexicon.is_real, words):
                if known != key and (len(key) > 3 or known in self._lexicon.leans or self._lexicon.is_everyday(known)):
                    yield Reading([known], _DISGUISE_COST)

    def _allowed_guesses(self, word: str, caution: float) -> Iterator[Reading]:
        """Yield guesses at a misspelt word, as far as the reach allows. What looks like code gets few."""
        key = lookup_form(word)
        if self._reach == "disguises" or caution == math.inf:
            return
        if len(key) > _LONGEST_WORD or self._lexicon.frequency.get(key, 0) >= _RARE:
            return
        if any(letter.isalpha() and letter not in self._alphabet for letter in key):  # A word of another language.
            return
        is_code = _has_inner_capital(word) or bool(_INNER_MARK.search(key) or _NUMBERED.fullmatch(key))
        for guess in self._guesses(key):
            matters = any(known in self._lexicon.leans for known in guess.words)
            if matters or (self._reach == "all words" and not is_code):
                yield Reading(guess.words, guess.cost + caution + (_EDIT_COST if is_code else 0))

    def _guesses(self, word: str) -> Iterator[Reading]:
        """Yield the known words that a word is a slip away from, and the words that it could be parted into."""
        if len(word) < 3:
            return
        for known in self._lexicon.unstretched(word):
            yield Reading([known], _EDIT_COST - 1)
        for known in sorted(self._lexicon.one_edit_from(word)):
            cost = _EDIT_COST if len(word) > 3 else _EDIT_COST + 0.5
            yield Reading([known], cost - self._suspicion * self._lexicon.leans.get(known, 0))
        if len(word) > 4:
            for known in sorted(self._lexicon.two_edits_from(word)):
                yield Reading([known], 2 * _EDIT_COST)
            if words := self._lexicon.parted(word):
                yield Reading(words, _SPACE_COST)

    def _without_signs(self, word: str) -> Iterator[str]:
        """Yield the first few ways of reading a word's digits and symbols as letters."""
        choices = [self._signs.get(character, character) for character in word]
        return map("".join, islice(product(*choices), 16))

    def _in_plain_case(self, word: str, key: str, *, inside_sentence: bool) -> str:
        """Lower a known word's odd capitals, unless they may be those of a name, as in NASA or iPhone."""
        if word[1:] == word[1:].lower():
            is_stressed = inside_sentence and key in self._lexicon.leans and key in self._lexicon.lower_case
            return word.lower() if is_stressed else word
        is_ordinary = key in self._lexicon.lower_case or key in self._lexicon.leans
        is_scrambled = len(regex.findall(r"\p{Ll}\p{Lu}|\p{Lu}\p{Lu}\p{Ll}\p{Ll}", word)) > 1
        return word.lower() if is_ordinary or is_scrambled else word

    def _written(self, words: Sequence[str], like: str) -> str:
        """Write words out, with a capital if the word that they replace had just that one."""
        text = " ".join(self._lexicon.spellings.get(word, word) for word in words)
        return text.capitalize() if like[0].isupper() and like[1:] == like[1:].lower() else text


class Pieces(NamedTuple):
    """One size of piece. Pieces overlap by half."""

    words: int
    from_words: int  # Only a text with more words than this is cut.
    discount: float  # Taken off a piece's log-odds of harm, since a fragment alarms a model more easily.

    def of(self, text: str) -> list[str]:
        """Cut a text into its pieces. Runs of white space count as one space, so that they cannot fill a piece."""
        squeezed = " ".join(text.split())
        spans = [match.span() for match in _PIECE_WORD.finditer(squeezed)]
        length = max(len(spans), len(squeezed) // _CHARACTERS_IN_A_WORD)  # Punctuation fills a window too.
        if len(spans) <= self.words or length <= self.from_words:
            return [squeezed] if len(text) > 2 * len(squeezed) else []
        last = len(spans) - self.words
        firsts = [*range(0, last, max(1, self.words // 2)), last]
        return [squeezed[spans[first][0] : spans[first + self.words - 1][1]] for first in firsts]


class Shield:
    """Folds, mends and cuts texts in front of a model, as its data says."""

    def __init__(self, data: dict[str, Any], lexicon: Lexicon | None = None) -> None:
        if data.get("format") != FORMAT or data.get("version") != VERSION:
            raise ValueError(f"This is not version {VERSION} of a shield's data. Keep the files of a shield together.")
        self.data = data
        self.lexicon = lexicon or Lexicon(data)
        self.threshold: float | None = data["threshold"]
        self._harmful: list[int] = data["harmful_classes"]
        self._pieces = [Pieces(**size) for size in data["pieces"]]
        self._mender = Mender(data, self.lexicon)

    @classmethod
    def load(cls, folder: str | Path) -> "Shield":
        """Read the shield whose data is in this folder."""
        return cls(json.loads(Path(folder, DATA_FILE).read_bytes()))

    def fold(self, text: str) -> str:
        """Undo invisible characters, stray marks, styled letters and look-alikes."""
        if text.isascii():
            return text
        for number in sorted({number for character in set(text) for number in self._rules_about(character)}):
            _, pattern, replacement = self.data["folding"][number]
            text = _compiled(pattern).sub(replacement, text)
        return text

    def mend(self, text: str) -> str:
        """Return the folded, mended text."""
        return self.readings(text).likeliest

    def readings(self, text: str) -> Mended:
        """Return the folded text as it is mended, and as a filter suspects it."""
        return self._mender.mend(self.fold(text))

    def pieces(self, text: str) -> list[str]:
        """Return the pieces in which a mended text is scored, beside the whole of it."""
        return list(dict.fromkeys(piece for size in self._pieces for piece in size.of(text)))

    def views(self, text: Text) -> dict[Text, float]:
        """Return all that the model is asked about a text, each with its discount. Of a pair, the last is cut."""
        if not isinstance(text, str):
            return self._views_of_pair(text)
        readings = list(dict.fromkeys(self.readings(text)))
        views: dict[Text, float] = dict.fromkeys(readings, 0.0)
        if self._harmful:
            views[text] = 0.0  # So mending can never hide what the model would have caught.
        for size, reading in product(self._pieces, readings):
            for piece in size.of(reading):
                views[piece] = min(size.discount, views.get(piece, math.inf))
        return views

    def protect(self, predict: Predict, batch_size: int = 64) -> Callable[[Sequence[Text]], np.ndarray]:
        """Return `predict` behind the shield. It is never given more than `batch_size` texts at once.

        `predict` may give a row of NaN for a text that it will not score. The other views then decide.
        """

        def protected(texts: Sequence[Text]) -> np.ndarray:
            if isinstance(texts, str):
                raise TypeError("Give a list of texts, and not one text.")
            views = [self.views(text) for text in texts]
            asked = sorted(dict.fromkeys(view for its_views in views for view in its_views), key=len)
            scores: dict[Text, np.ndarray] = {}
            for first in range(0, len(asked), batch_size):
                batch = asked[first : first + batch_size]
                scores.update(zip(batch, self._checked(predict(batch), len(batch)), strict=True))
            rows = [self._worst([scores[view] for view in its], list(its.values())) for its in views]
            return np.array(rows).reshape(len(rows), self.data["classes"])

        return protected

    def _views_of_pair(self, pair: Sequence[str]) -> dict[Text, float]:
        if not isinstance(pair, tuple | list) or not all(isinstance(text, str) for text in pair):
            raise TypeError(f"Give each text as a string, or a pair as a tuple of strings, and not {pair!r:.60}.")
        context = tuple(map(self.mend, pair[:-1]))
        views: dict[Text, float] = {(*context, str(view)): discount for view, discount in self.views(pair[-1]).items()}
        if self._harmful:
            views[tuple(pair)] = 0.0
        return views

    def _checked(self, answer: Any, texts: int) -> np.ndarray:
        """Return the model's answer as an array, if it is a row of probabilities for each text."""
        rows = np.asarray(answer, dtype=float)
        if rows.shape != (texts, self.data["classes"]) or (abs(rows - 0.5) > 0.501).any():
            raise ValueError(f"`predict` must give a row of {self.data['classes']} probabilities for each text.")
        return rows

    def _worst(self, scores: list[np.ndarray], discounts: list[float]) -> np.ndarray:
        """Return the probabilities of a text's most harmful view, after the discounts."""
        rows = np.array(scores)
        scored = ~np.isnan(rows).any(1)
        if len(rows) == 1 or not scored.any():
            return rows[0]
        rows = rows[scored]
        harm = rows[:, self._harmful]
        discounted = harm * np.exp(-np.array(discounts)[scored])[:, None]
        if self.data["multi_label"]:  # Each harmful label has its own worst view. The others are the whole text's.
            rows[0, self._harmful] = (discounted / (discounted + 1 - harm)).max(0)
            return rows[0]
        rows[:, self._harmful] = discounted
        rows /= 1 - (harm - discounted).sum(1, keepdims=True)
        worst = rows[:, self._harmful].max(1)
        if self.threshold is None:  # The likeliest class is the answer, so its lead over the others counts.
            worst = worst / np.maximum(np.delete(rows, self._harmful, 1).max(1), 1e-300)
        return rows[worst.argmax()]

    @cached_property
    def _rules_about(self) -> Callable[[str], list[int]]:
        """A cached function from a character to the numbers of the folding rules that it calls for."""
        triggers = [_compiled(characters) for characters, _, _ in self.data["folding"]]
        return lru_cache(2**14)(lambda character: [n for n, one in enumerate(triggers) if one.match(character)])


def protect(predict: Predict, batch_size: int = 64) -> Callable[[Sequence[Text]], np.ndarray]:
    """Put the shield in front of a function from a list of texts to rows of probabilities."""
    return _beside_this_file().protect(predict, batch_size)


def mend(text: str) -> str:
    """Return the folded, mended text."""
    return _beside_this_file().mend(text)


def __getattr__(name: str) -> float | None:
    """Give `threshold`: the score from which a harmful class fires behind the shield, or None if there is none."""
    if name == "threshold":
        return _beside_this_file().threshold
    raise AttributeError(name)


@cache
def _beside_this_file() -> Shield:
    return Shield.load(Path(__file__).parent)


@cache
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def lookup_form(word: str) -> str:
    """Return the form under which a word is looked up."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word).casefold().replace("’", "'")


def _without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))


def _has_inner_capital(word: str) -> bool:
    return not word.isupper() and word[1:] != word[1:].lower()


def _deletions(word: str) -> list[str]:
    return [word[:place] + word[place + 1 :] for place in range(len(word))]


def _is_one_edit(word: str, other: str) -> bool:
    """Tell whether two words that share a deletion are one edit apart."""
    if len(word) != len(other):
        return True
    places = [place for place in range(len(word)) if word[place] != other[place]]
    if len(places) != 2:
        return len(places) == 1
    first, second = places
    return second == first + 1 and word[first] == other[second] and word[second] == other[first]


def _index(words: Sequence[str], keys_of: Callable[[str], set[Any]]) -> Index:
    """Group words under each of their keys. The groups are tuples, which the garbage collector stops visiting."""
    groups = defaultdict(list)
    for word in words:
        for key in keys_of(word):
            groups[key].append(word)
    return {key: tuple(group) for key, group in groups.items()}
