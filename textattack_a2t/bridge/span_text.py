"""The engine's candidates as TextAttack's texts, and back."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

import numpy as np
from textattack.shared import AttackedText

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.text import Columns, Text

_INHERITED = ("label_names", "original_index_map")


class SpanText(AttackedText):
    """Costs microseconds to make, where its parent class splits the whole text again for every candidate.

    Any TextAttack component can take one, and then sees the same words and indices as ours do.
    """

    unread: frozenset[int] = frozenset()  # Words past the victim's last token.
    as_proposed = False  # Whether someone else's transformation made it.

    def __init__(self, source: Text, names: Iterable[str], attack_attrs: dict[str, Any]) -> None:
        self.source, self.attack_attrs = source, attack_attrs
        self._text_input = OrderedDict(zip(names, source.columns, strict=True))
        self._words = list(source.words)
        self._pos_tags = self._ner_tags = None

    @classmethod
    def of(cls, candidate: Candidate, *, history: bool = True) -> SpanText:
        """Without `history` it is a new one, which does not lead back to the texts before it."""
        if history and isinstance(candidate.view, SpanText):
            return candidate.view
        row, attrs = candidate.row, dict(getattr(candidate.view, "attack_attrs", candidate.row.notes))
        attrs["original_index_map"] = np.arange(len(row.text.words))
        attrs["modified_indices"] = {index for edit in candidate.edits for index in row.text.touched(edit)}
        if candidate.parent:
            attrs["newly_modified_indices"] = {index for edit in candidate.new for index in row.text.touched(edit)}
        if candidate.similarity is not None:
            attrs["similarity_score"] = candidate.similarity
        text = cls(candidate.text, row.names, attrs)
        if history:
            candidate.view, text.unread = text, row.unread
            attrs.update({"previous_attacked_text": cls.of(candidate.parent)} if candidate.parent else {})
        return text

    @property
    def words(self) -> list[str]:
        return self._words

    @property
    def words_per_input(self) -> list[list[str]]:
        per_column: list[list[str]] = [[] for _ in self.source.columns]
        for word, column in zip(self._words, self.source.column_of, strict=True):
            per_column[column].append(word)
        return per_column

    def _text_index_of_word_index(self, i: int) -> int:
        return self.source.starts[i]

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> SpanText:
        return self._swapped(dict(enumerate(new_words)))

    def replace_word_at_index(self, index: int, new_word: str) -> SpanText:
        return self._swapped({int(index): new_word})

    def replace_words_at_indices(self, indices: Iterable[int], new_words: Iterable[str]) -> SpanText:
        return self._swapped(dict(zip(map(int, indices), new_words, strict=True)))

    def _swapped(self, words: dict[int, str]) -> SpanText:
        changed = {index for index, word in words.items() if word != self._words[index]}
        attrs = {key: value for key, value in self.attack_attrs.items() if key in _INHERITED}
        attrs["modified_indices"] = self.attack_attrs["modified_indices"] | changed
        attrs.update(newly_modified_indices=changed, previous_attacked_text=self)
        source = self.source.edited([self.source.edit(index, words[index]) for index in sorted(changed)])
        child = SpanText(source, self._text_input, attrs)
        child.unread = self.unread
        return child

    def __reduce__(self) -> tuple[Any, ...]:
        # TextAttack's checkpoints are pickles. Plain values keep them readable whatever becomes of `Text`.
        columns = list(self._text_input.items())
        return restore, (columns, self.words_per_input, list(self.source.starts), self.attack_attrs)


def restore(
    columns: list[tuple[str, str]], words: list[list[str]], starts: list[int], attrs: dict[str, Any]
) -> SpanText:
    names, values = zip(*columns, strict=True)
    column_of = tuple(column for column, its_words in enumerate(words) for _ in its_words)
    flat = tuple(word for its_words in words for word in its_words)
    return SpanText(Text(values, flat, column_of, starts), names, attrs)


restore.__module__ = "textattack_a2t.components.span_text"  # Where checkpoints look for it.


def columns_of(text: AttackedText) -> Columns:
    columns = text.tokenizer_input
    return columns if isinstance(columns, tuple) else (columns,)


def source_of(text: AttackedText) -> Text:
    """Any `AttackedText` as the engine's `Text`, with the same word indices."""
    return text.source if isinstance(text, SpanText) else Text.locate(columns_of(text), text.words_per_input)


def row_of(text: AttackedText) -> Row:
    return Row(source_of(text), text.column_labels, unread=getattr(text, "unread", frozenset()))


def candidate_of(text: AttackedText, row: Row) -> Candidate:
    """For our parts under someone else's search, which may also have inserted and deleted words."""
    shared = range(min(len(row.text.words), text.num_words))
    edits, new = (
        tuple(row.text.edit(i, text.words[i]) for i in sorted(text.attack_attrs.get(key, ())) if i in shared)
        for key in ("modified_indices", "newly_modified_indices")
    )
    candidate = Candidate(row, edits, new)
    candidate.columns, candidate.text = columns_of(text), source_of(text)
    return candidate
