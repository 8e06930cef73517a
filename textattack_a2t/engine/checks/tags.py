"""The paper's check on the part of speech."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.memo import Memo

Words = tuple[str, ...]
_WORDS_BEFORE = 4
_WORDS_AFTER = 3


class Tagger(Protocol):
    """A part-of-speech tagger. One whose tags do not depend on context may also have `of_word(word)`."""

    @property
    def model(self) -> object:
        """Return its neural network, or None if it has none."""

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return the universal tag of each word of each sentence."""


@dataclass(eq=False)
class SameTag(Check):
    """Requires a new word to get the old one's tag, among four words before it and three after."""

    tagger: Tagger
    first_occurrence: bool = False  # Where the word is in that window twice, whether to read the tag of the first.
    alike: frozenset[str] = frozenset()  # Two tags that may stand for each other.
    _tagged: Memo[Words, list[str]] = field(default_factory=lambda: Memo(2**14), repr=False)
    on_words = True

    def __post_init__(self) -> None:
        self.batched = self.tagger.model is not None

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether all of each candidate's new words keep their tags."""
        owners = []  # The candidate of each edit.
        asked = []  # For each edit, its old word and then its new one.
        for number, candidate in enumerate(candidates):
            words = candidate.row.text.words
            for edit in candidate.new:
                owners.append(number)
                asked += [(words, edit.place, words[edit.place]), (words, edit.place, edit.new)]
        tags = self._tags(asked)
        verdicts = [True for _ in candidates]
        for number, old, new in zip(owners, tags[::2], tags[1::2], strict=True):
            if old != new and {old, new} != self.alike:
                verdicts[number] = False
        return verdicts

    def forget(self) -> None:
        """Empty the cache of tags."""
        self._tagged.clear()

    def _tags(self, asked: list[tuple[Words, int, str]]) -> list[str]:
        """Return the tag that each word gets when it is put at a place in a text's words."""
        of_word = getattr(self.tagger, "of_word", None)
        if of_word:
            return [of_word(word) for _, _, word in asked]
        windows = [self._window(*one) for one in asked]
        tagged = self._tagged.get([words for words, _ in windows], self.tagger.tag)
        return [tags[position] for tags, (_, position) in zip(tagged, windows, strict=True)]

    def _window(self, words: Words, place: int, word: str) -> tuple[Words, int]:
        """Return a word among its neighbours, and the position whose tag is read."""
        before = words[max(0, place - _WORDS_BEFORE) : place]
        window = (*before, word, *words[place + 1 : place + 1 + _WORDS_AFTER])
        position = window.index(word) if self.first_occurrence else len(before)
        return window, position
