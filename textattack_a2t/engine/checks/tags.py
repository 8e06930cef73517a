"""The paper's check on the part of speech."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.memo import Memo


class Tagger(Protocol):
    @property
    def model(self) -> object:
        """Its neural network, if it has one."""

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]: ...


@dataclass(eq=False)
class SameTag(Check):
    """The new word must get the old one's tag, among four words before it and three after."""

    tagger: Tagger
    first_occurrence: bool = False  # Where the word is in that window twice, read the tag of the first.
    alike: frozenset[str] = frozenset()  # Tags that may stand for each other.
    _tags: Memo[tuple[str, ...], list[str]] = field(default_factory=lambda: Memo(2**14), repr=False)
    on_words = True

    def __post_init__(self) -> None:
        self.batched = self.tagger.model is not None

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        edits = [(n, c.row.text.words, edit) for n, c in enumerate(candidates) for edit in c.new]
        if of_word := getattr(self.tagger, "of_word", None):  # Its tags do not depend on context.
            tags = [of_word(word) for _, words, e in edits for word in (words[e.place], e.new)]
        else:
            windows = [self._window(words, e.place, word) for _, words, e in edits for word in (words[e.place], e.new)]
            tagged = self._tags.get([words for words, _ in windows], self.tagger.tag)
            tags = [its_tags[slot] for its_tags, (_, slot) in zip(tagged, windows, strict=True)]
        pairs = zip(edits, tags[::2], tags[1::2], strict=True)
        refused = {edit[0] for edit, old, new in pairs if old != new and {old, new} != self.alike}
        return [number not in refused for number in range(len(candidates))]

    def forget(self) -> None:
        self._tags.clear()

    def _window(self, words: tuple[str, ...], place: int, word: str) -> tuple[tuple[str, ...], int]:
        before = words[max(0, place - 4) : place]
        window = (*before, word, *words[place + 1 : place + 4])
        return window, window.index(word) if self.first_occurrence else len(before)
