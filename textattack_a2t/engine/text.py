"""Words, their places in a text, and swaps that touch nothing else."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex

_RUN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}_\u200c\u200d\u00ad]*+"
_WORD = rf"(?:\p{{L}}\.){{2,}}+(?!\p{{L}})|{_RUN}(?:['’\-]{_RUN})*+"
_MARKUP = "|".join(
    (
        r"</?[A-Za-z][\w:-]*+(?:\s++[\w:-]++=(?:\"[^\"<>]*+\"|'[^'<>]*+'|[^\s<>]++))*+\s*+/?>",  # <br />, <SPLIT>
        r"<\|\w++\|>|\[(?:MASK|SEP|CLS|PAD|UNK)\]",  # tokenizers' special tokens
        r"&#?\w{1,10};",
        r"\x1b\[[\d;]*+[A-Za-z]",
        r"(?:https?://|www\.)[^\s<>]++|[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++",
    )
)
_SCANNER = regex.compile(rf"(?:{_MARKUP})(*SKIP)(*FAIL)|{_WORD}")


@dataclass(frozen=True, eq=False)
class Text:
    """One or more columns and their words. `starts` are offsets into `joined`."""

    columns: tuple[str, ...]
    words: tuple[str, ...]
    column_of: tuple[int, ...]
    starts: np.ndarray

    @classmethod
    def split(cls, columns: Sequence[str]) -> Text:
        """Contractions and hyphenated words are one word. Markup and addresses are none."""
        return cls._of(columns, [[(m.start(), m[0]) for m in _SCANNER.finditer(column)] for column in columns])

    @classmethod
    def locate(cls, columns: Sequence[str], words: Sequence[Sequence[str]]) -> Text:
        """For words that something else has split, given for each column."""
        found: list[list[tuple[int, str]]] = []
        for column, its_words in zip(columns, words, strict=True):
            found.append([])
            position = 0
            for word in its_words:
                position = column.index(word, position)
                found[-1].append((position, word))
                position += len(word)
        return cls._of(columns, found)

    @classmethod
    def _of(cls, columns: Sequence[str], found: Iterable[list[tuple[int, str]]]) -> Text:
        places = [(c, start, word) for c, its_words in enumerate(found) for start, word in its_words]
        offsets = np.cumsum([0, *(len(column) + 1 for column in columns)]).tolist()
        starts = np.array([offsets[c] + start for c, start, _ in places], dtype=np.int32)
        return cls(tuple(columns), tuple(p[2] for p in places), tuple(p[0] for p in places), starts)

    @property
    def joined(self) -> str:
        return "\n".join(self.columns)

    def span(self, index: int) -> tuple[int, int, int]:
        """A word's column, and its start and end in that column."""
        column = self.column_of[index]
        start = self.starts.item(index) - (column and sum(map(len, self.columns[:column])) + column)
        return column, start, start + len(self.words[index])

    def swap(self, index: int, word: str) -> Text:
        """The replacement counts as one word whatever it holds, so indices never shift."""
        c, start, end = self.span(index)
        columns = (*self.columns[:c], self.columns[c][:start] + word + self.columns[c][end:], *self.columns[c + 1 :])
        starts = self.starts.copy()
        starts[index + 1 :] += len(word) - (end - start)
        return Text(columns, (*self.words[:index], word, *self.words[index + 1 :]), self.column_of, starts)

    def between(self, first: int, stop: int) -> str:
        """The text from word `first` up to word `stop`. Adjacent ranges tile the whole text."""
        joined, count = self.joined, len(self.words)
        start, end = (int(self.starts[i]) if i < count else len(joined) for i in (first, stop))
        return joined[start if first else 0 : end]


@lru_cache(2**15)
def is_word(string: str) -> bool:
    return _SCANNER.fullmatch(string) is not None and has_letter(string)


@lru_cache(2**15)
def has_letter(word: str) -> bool:
    return any(map(str.isalpha, word))


@lru_cache(2**15)
def fold(word: str) -> str:
    """The form under which a word is looked up."""
    return unicodedata.normalize("NFC", word).lower().replace("’", "'")


def match_case(word: str, model: str) -> str:
    """`word` in the letter case of `model`. Of mixed case, only a leading capital carries over."""
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.capitalize() if model[:1].isupper() else word.lower()
