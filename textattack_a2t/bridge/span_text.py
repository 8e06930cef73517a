"""The engine's candidates as TextAttack's texts, and back."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

import numpy as np
from textattack.shared import AttackedText

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.text import BACK, Columns, Edit, Text
from textattack_a2t.options.kinds import PADDINGS

_INHERITED = ("label_names", "original_index_map")


class SpanText(AttackedText):
    """An `AttackedText` over the engine's `Text`. It costs microseconds, where its parent splits the text again.

    Any TextAttack component can take one, and then sees the same words and indices as ours do.
    """

    unread: frozenset[int] = frozenset()  # Words past the victim's last token.
    as_proposed = False  # Whether someone else's transformation made it.

    def __init__(self, source: Text, names: Iterable[str], attack_attrs: dict[str, Any]) -> None:
        self.source = source
        self.attack_attrs = attack_attrs
        self._text_input = OrderedDict(zip(names, source.columns, strict=True))
        self._words = list(source.words)
        self._pos_tags = None
        self._ner_tags = None

    @classmethod
    def of(cls, candidate: Candidate, *, history: bool = True) -> SpanText:
        """Return a candidate as a text. Without `history` it is a new one, which does not lead to those before it."""
        if history and isinstance(candidate.view, SpanText):
            return candidate.view
        row = candidate.row
        attrs = dict(candidate.view.attack_attrs if isinstance(candidate.view, AttackedText) else row.notes)
        attrs["original_index_map"] = np.arange(len(row.text.words))
        attrs["modified_indices"] = {index for edit in candidate.edits for index in row.text.touched(edit)}
        if candidate.parent:
            attrs["newly_modified_indices"] = {index for edit in candidate.new for index in row.text.touched(edit)}
        if candidate.similarity is not None:
            attrs["similarity_score"] = candidate.similarity
        text = cls(candidate.text, row.names, attrs)
        if history:
            candidate.view = text
            text.unread = row.unread
            if candidate.parent:
                attrs["previous_attacked_text"] = cls.of(candidate.parent)
        return text

    @property
    def words(self) -> list[str]:
        """The words of all the columns."""
        return self._words

    @property
    def words_per_input(self) -> list[list[str]]:
        """The words of each column."""
        per_column: list[list[str]] = [[] for _ in self.source.columns]
        for word, column in zip(self._words, self.source.column_of, strict=True):
            per_column[column].append(word)
        return per_column

    def all_words_diff(self, other_attacked_text: AttackedText) -> set[int]:
        """Return the indices of the words that differ. Words that padding added get indices past the end."""
        edits = other_attacked_text.attack_attrs.get("edits", ())
        added = sum(len(new.split()) for _, _, _, new, kind in edits if kind in PADDINGS)
        return super().all_words_diff(other_attacked_text) | set(range(self.num_words, self.num_words + added))

    def _text_index_of_word_index(self, i: int) -> int:
        return self.source.starts[i]

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> SpanText:
        """Return the text with one new word for each of its own."""
        return self._swapped(dict(enumerate(new_words)))

    def replace_word_at_index(self, index: int, new_word: str) -> SpanText:
        """Return the text with one word replaced."""
        return self._swapped({int(index): new_word})

    def replace_words_at_indices(self, indices: Iterable[int], new_words: Iterable[str]) -> SpanText:
        """Return the text with some words replaced."""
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
    """Make a `SpanText` from the plain values that a checkpoint holds."""
    names, values = zip(*columns, strict=True)
    column_of = tuple(column for column, its_words in enumerate(words) for _ in its_words)
    flat = tuple(word for its_words in words for word in its_words)
    return SpanText(Text(values, flat, column_of, starts), names, attrs)


def edits_in_whole(candidate: Candidate, whole: Columns) -> list[Edit]:
    """Return a candidate's edits for the whole columns, of which its row may hold only the start."""
    edits = []
    for edit in candidate.edits:
        end = len(whole[edit.column])
        edits.append(edit._replace(start=end, end=end) if edit.place == BACK else edit)
    return edits


def finished_text(candidate: Candidate, whole: Columns) -> SpanText:
    """Return the text that a result shows. It has back the part that the model never reads, and lists its edits."""
    row = candidate.row
    if row.text.columns != whole:
        candidate = Candidate(
            Row(Text.split(whole), row.names, notes=row.notes), tuple(edits_in_whole(candidate, whole))
        )
    text = SpanText.of(candidate, history=False)
    text.attack_attrs["edits"] = [(edit.column, edit.start, edit.end, edit.new, edit.kind) for edit in candidate.edits]
    return text


def named_columns(text: AttackedText) -> dict[str, str]:
    """Return each column's text by its name."""
    return dict(zip(text.column_labels, columns_of(text), strict=True))


def columns_of(text: AttackedText) -> Columns:
    """Return a text's one column, or a pair's two."""
    columns = text.tokenizer_input
    return columns if isinstance(columns, tuple) else (columns,)


def source_of(text: AttackedText) -> Text:
    """Return any `AttackedText` as the engine's `Text`, with the same word indices."""
    return text.source if isinstance(text, SpanText) else Text.locate(columns_of(text), text.words_per_input)


def row_of(text: AttackedText) -> Row:
    """Return a text as an unlabelled row."""
    unread = text.unread if isinstance(text, SpanText) else frozenset()
    return Row(source_of(text), text.column_labels, unread=unread)


def candidate_of(text: AttackedText, row: Row) -> Candidate:
    """Return a text as an edit of `row`. Someone else's search made it, and may have inserted or deleted words."""
    shared = range(min(len(row.text.words), text.num_words))

    def edits_at(key: str) -> tuple[Edit, ...]:
        indices = [index for index in sorted(text.attack_attrs.get(key, ())) if index in shared]
        return tuple(row.text.edit(index, text.words[index]) for index in indices)

    candidate = Candidate(row, edits_at("modified_indices"), edits_at("newly_modified_indices"))
    candidate.columns = columns_of(text)
    candidate.text = source_of(text)
    return candidate
