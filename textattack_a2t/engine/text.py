"""Words, their places in a text, and edits that touch nothing else."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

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
        r"(?:[\w-]{1,63}+\.){1,8}(?:[a-z]{2,24}+/[^\s<>]*+|(?:com|org|net|edu|gov)\b)",  # with no scheme
        r"(?<!\w)[#@]\w++",
    )
)
_SCANNER = regex.compile(rf"(?:{_MARKUP})(*SKIP)(*FAIL)|{_WORD}")


Columns = tuple[str, ...]


class Edit(NamedTuple):
    """A span of the original's characters, and its replacement. An empty span inserts."""

    column: int
    start: int
    end: int
    new: str
    kind: str
    place: int  # The word that it was proposed for, or `FRONT` or `BACK`.


Edits = tuple[Edit, ...]
FRONT, BACK = -2, -1  # The places of edits that belong to no word.


def spliced(columns: Columns, edits: Sequence[Edit]) -> Columns:
    """`edits` are in order."""
    parts = list(columns)
    for column, start, end, new, _, _ in reversed(edits):
        parts[column] = parts[column][:start] + new + parts[column][end:]
    return tuple(parts)


@dataclass(frozen=True, eq=False)
class Text:
    """One or more columns and their words. `starts` are offsets into `joined`."""

    columns: Columns
    words: tuple[str, ...]
    column_of: tuple[int, ...]
    starts: Sequence[int]

    @classmethod
    def split(cls, columns: Sequence[str]) -> Text:
        """Contractions and hyphenated words are one word. Markup, addresses, hashtags and handles are none."""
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
        places = [(_offset(columns, c), c, its_words) for c, its_words in enumerate(found)]
        flat = [(word, c, offset + start) for offset, c, its_words in places for start, word in its_words]
        return cls(tuple(columns), *(zip(*flat, strict=True) if flat else ((), (), ())))

    @cached_property
    def joined(self) -> str:
        return "\n".join(self.columns)

    def span(self, index: int) -> tuple[int, int, int]:
        """A word's column, and its start and end in that column."""
        column = self.column_of[index]
        start = self.starts[index] - _offset(self.columns, column)
        return column, start, start + len(self.words[index])

    def edit(self, index: int, word: str, kind: str = "") -> Edit:
        return Edit(*self.span(index), word, kind, index)

    def swap(self, index: int, word: str) -> Text:
        return self.edited([self.edit(index, word)])

    def touched(self, edit: Edit) -> range:
        """The words that an edit overlaps."""
        offset = _offset(self.columns, edit.column)
        first = bisect_right(self.starts, offset + edit.start)
        first -= first > 0 and self.starts[first - 1] + len(self.words[first - 1]) > offset + edit.start
        return range(first, bisect_left(self.starts, offset + edit.end))

    def edited(self, edits: Sequence[Edit]) -> Text:
        """A replacement counts as the first word that it touches, whatever it holds, so indices never shift."""
        words, starts, shift = list(self.words), list[int](), 0
        for edit in edits:
            offset, place = _offset(self.columns, edit.column), edit.place
            at = edit.start + offset
            if place >= len(starts) and self.starts[place] == at and len(self.words[place]) == edit.end - edit.start:
                starts += [start + shift for start in self.starts[len(starts) : place + 1]]  # A plain swap.
                words[place], shift = edit.new, shift + len(edit.new) - len(words[place])
                continue
            touched = self.touched(edit)
            starts += [start + shift for start in self.starts[len(starts) : touched.start]]
            if touched and len(starts) == touched.start:
                column, start, end = self.columns[edit.column], self.span(touched[0])[1], self.span(touched[-1])[2]
                whole = column[start : edit.start] + edit.new + column[edit.end : end]
                words[touched.start : touched.stop] = [whole, *[""] * (len(touched) - 1)]
                first = offset + min(start, edit.start) + shift
                starts += [first, *[first + len(whole)] * (len(touched) - 1)]
            shift += len(edit.new) - (edit.end - edit.start)
        starts += [start + shift for start in self.starts[len(starts) :]]
        return Text(spliced(self.columns, edits), tuple(words), self.column_of, starts)

    def between(self, first: int, stop: int) -> str:
        """The text from word `first` up to word `stop`. Adjacent ranges tile the whole text."""
        joined, count = self.joined, len(self.words)
        start, end = (self.starts[i] if i < count else len(joined) for i in (first, stop))
        return joined[start if first else 0 : end]


def _offset(columns: Sequence[str], column: int) -> int:
    return column and sum(map(len, columns[:column])) + column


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
