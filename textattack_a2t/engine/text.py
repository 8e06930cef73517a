"""Words, their places in a text, and edits that touch nothing else."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import regex

_RUN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}_\u200c\u200d\u00ad]*+"  # Letters and digits, with their marks and joiners.
_WORD = rf"(?:\p{{L}}\.){{2,}}+(?!\p{{L}})|{_RUN}(?:['’\-]{_RUN})*+"  # U.S.A., or runs joined by ' or -.
_MARKUP = "|".join(
    (
        r"</?[A-Za-z][\w:-]*+(?:\s++[\w:-]++=(?:\"[^\"<>]*+\"|'[^'<>]*+'|[^\s<>]++))*+\s*+/?>",  # <br />, <SPLIT>
        r"<\|\w++\|>|\[(?:MASK|SEP|CLS|PAD|UNK)\]",  # tokenizers' special tokens
        r"&#?\w{1,10};",  # HTML entities
        r"\x1b\[[\d;]*+[A-Za-z]",  # terminal escapes
        r"(?:https?://|www\.)[^\s<>]++|[\w.+-]{1,64}+@[\w-]++(?:\.[\w-]++)++",  # web and mail addresses
        r"(?:[\w-]{1,63}+\.){1,8}(?:[a-z]{2,24}+/[^\s<>]*+|(?:com|org|net|edu|gov)\b)",  # addresses with no scheme
        r"(?<!\w)[#@]\w++",  # hashtags and handles
    )
)
_SCANNER = regex.compile(rf"(?:{_MARKUP})(*SKIP)(*FAIL)|{_WORD}")

Columns = tuple[str, ...]  # A row's texts: one, or a pair.
# The places of edits that belong to no single word: a disguise of a whole column, and padding at either end.
WHOLE = -3
FRONT = -2
BACK = -1


class Edit(NamedTuple):
    """A span of the original's characters, and its replacement. An empty span inserts."""

    column: int
    start: int
    end: int
    new: str
    kind: str
    place: int  # The index of the word that it was proposed for, or `WHOLE`, `FRONT` or `BACK`.


Edits = tuple[Edit, ...]


def spliced(columns: Columns, edits: Sequence[Edit]) -> Columns:
    """Apply edits, which must be sorted, to the original columns."""
    parts = list(columns)
    for column, start, end, new, _, _ in reversed(edits):
        parts[column] = parts[column][:start] + new + parts[column][end:]
    return tuple(parts)


@dataclass(frozen=True, eq=False)
class Text:
    """One or more columns, and their words."""

    columns: Columns
    words: tuple[str, ...]
    column_of: tuple[int, ...]  # Each word's column.
    starts: Sequence[int]  # Each word's offset in `joined`.

    @classmethod
    def split(cls, columns: Sequence[str]) -> Text:
        """Find the words. A contraction or hyphenated word is one. Markup, addresses, hashtags and handles are none."""
        found = [[(match.start(), match[0]) for match in _SCANNER.finditer(column)] for column in columns]
        return cls._of(columns, found)

    @classmethod
    def locate(cls, columns: Sequence[str], words: Sequence[Sequence[str]]) -> Text:
        """Make a text from each column's words, as something else has split them."""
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
        """Make a text from each column's words and their offsets in that column."""
        words: list[str] = []
        column_of: list[int] = []
        starts: list[int] = []
        for column, its_words in enumerate(found):
            offset = _offset(columns, column)
            words += [word for _, word in its_words]
            column_of += [column for _ in its_words]
            starts += [offset + start for start, _ in its_words]
        return cls(tuple(columns), tuple(words), tuple(column_of), tuple(starts))

    @cached_property
    def joined(self) -> str:
        """Return the columns as one string, with a line break between them."""
        return "\n".join(self.columns)

    def span(self, index: int) -> tuple[int, int, int]:
        """Return a word's column, and its start and end in that column."""
        column = self.column_of[index]
        start = self.starts[index] - _offset(self.columns, column)
        return column, start, start + len(self.words[index])

    def edit(self, index: int, word: str, kind: str = "") -> Edit:
        """Return the edit that replaces one word."""
        return Edit(*self.span(index), word, kind, index)

    def swap(self, index: int, word: str) -> Text:
        """Return this text with one word replaced."""
        return self.edited([self.edit(index, word)])

    def touched(self, edit: Edit) -> range:
        """Return the indices of the words that an edit overlaps."""
        offset = _offset(self.columns, edit.column)
        first = bisect_right(self.starts, offset + edit.start)
        if first > 0 and self.starts[first - 1] + len(self.words[first - 1]) > offset + edit.start:
            first -= 1
        return range(first, bisect_left(self.starts, offset + edit.end))

    def edited(self, edits: Sequence[Edit]) -> Text:
        """Return this text with sorted edits applied, such that no word's index changes.

        A replacement counts as the first word that it touches, whatever it holds. The others become empty.
        """
        words = list(self.words)
        starts: list[int] = []
        shift = 0  # The characters that the edits so far have added.
        for edit in edits:
            if edit.place >= len(starts) and self._replaces_one_word(edit):
                starts += [start + shift for start in self.starts[len(starts) : edit.place + 1]]
                words[edit.place] = edit.new
            else:
                touched = self.touched(edit)
                starts += [start + shift for start in self.starts[len(starts) : touched.start]]
                if touched and len(starts) == touched.start:
                    start, merged = self._merged(edit, touched)
                    for index in touched:
                        words[index] = ""
                        starts.append(start + shift + len(merged))
                    words[touched.start] = merged
                    starts[touched.start] = start + shift
            shift += len(edit.new) - (edit.end - edit.start)
        starts += [start + shift for start in self.starts[len(starts) :]]
        return Text(spliced(self.columns, edits), tuple(words), self.column_of, starts)

    def between(self, first: int, stop: int) -> str:
        """Return the text from word `first` up to word `stop`. Adjacent ranges tile the whole text."""
        start = self._start_or_end(first) if first else 0
        return self.joined[start : self._start_or_end(stop)]

    def _start_or_end(self, index: int) -> int:
        """Return a word's offset, or the text's length for an index past the last word."""
        return self.starts[index] if index < len(self.words) else len(self.joined)

    def _replaces_one_word(self, edit: Edit) -> bool:
        start = _offset(self.columns, edit.column) + edit.start
        return self.starts[edit.place] == start and len(self.words[edit.place]) == edit.end - edit.start

    def _merged(self, edit: Edit, touched: range) -> tuple[int, str]:
        """Return the offset and the new text of the words that an edit touches, taken as one."""
        _, start, _ = self.span(touched[0])
        _, _, end = self.span(touched[-1])
        column = self.columns[edit.column]
        merged = column[start : edit.start] + edit.new + column[edit.end : end]
        return _offset(self.columns, edit.column) + min(start, edit.start), merged


def _offset(columns: Sequence[str], column: int) -> int:
    """Return where a column starts in the joined text."""
    if column == 0:
        return 0
    return sum(map(len, columns[:column])) + column


@lru_cache(2**15)
def is_word(string: str) -> bool:
    """Tell whether a string is exactly one word, with a letter in it."""
    return _SCANNER.fullmatch(string) is not None and has_letter(string)


@lru_cache(2**15)
def has_letter(word: str) -> bool:
    """Tell whether a word has a letter, as a number does not."""
    return any(map(str.isalpha, word))


@lru_cache(2**15)
def fold(word: str) -> str:
    """Return the form under which a word is looked up: lower case, with composed accents and a plain apostrophe."""
    return unicodedata.normalize("NFC", word).lower().replace("’", "'")


def match_case(word: str, model: str) -> str:
    """Return `word` in the letter case of `model`. Of mixed case, only a leading capital carries over."""
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word.capitalize() if model[:1].isupper() else word.lower()
