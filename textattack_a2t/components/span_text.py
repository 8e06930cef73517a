"""An `AttackedText` that knows where its words are."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

import numpy as np
from textattack.shared import AttackedText

from textattack_a2t.engine.text import Text

_INHERITED: set[str] = {"label_names", "original_index_map"}


class SpanText(AttackedText):
    """Costs microseconds to make, where its parent class splits the whole text again for every candidate.

    Any TextAttack component can take one, and then sees the same words and indices as ours do.
    """

    def __init__(self, source: Text, names: Iterable[str], attack_attrs: dict[str, Any]) -> None:
        self.source = source
        self.unread: frozenset[int] = frozenset()  # Words past the victim's last token.
        self.attack_attrs = attack_attrs
        self._text_input = OrderedDict(zip(names, source.columns, strict=True))
        self._words = list(source.words)
        self._pos_tags = self._ner_tags = None

    @classmethod
    def unedited(cls, source: Text, like: AttackedText) -> SpanText:
        attrs = {**like.attack_attrs, "original_index_map": np.arange(len(source.words)), "modified_indices": set()}
        return cls(source, like.column_labels, attrs)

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
        return int(self.source.starts[i])

    def generate_new_attacked_text(self, new_words: Iterable[str]) -> SpanText:
        return self.swapped(dict(enumerate(new_words)))

    def replace_word_at_index(self, index: int, new_word: str) -> SpanText:
        return self.swapped({int(index): new_word})

    def swapped(self, words: dict[int, str]) -> SpanText:
        changed = {index for index, word in words.items() if word != self._words[index]}
        source = self.source
        for index in changed:
            source = source.swap(index, words[index])
        attrs = {key: value for key, value in self.attack_attrs.items() if key in _INHERITED}
        attrs["modified_indices"] = self.attack_attrs["modified_indices"] | changed
        attrs["newly_modified_indices"] = changed
        attrs["previous_attacked_text"] = self
        child = SpanText(source, self._text_input, attrs)
        child.unread = self.unread
        return child

    def __reduce__(self) -> tuple[Any, ...]:
        # TextAttack's checkpoints are pickles. Plain values keep them readable whatever becomes of `Text`.
        return restore, (
            list(self._text_input.items()),
            self.words_per_input,
            self.source.starts.tolist(),
            self.attack_attrs,
        )


def restore(
    columns: list[tuple[str, str]], words: list[list[str]], starts: list[int], attrs: dict[str, Any]
) -> SpanText:
    names, values = zip(*columns, strict=True)
    column_of = tuple(column for column, its_words in enumerate(words) for _ in its_words)
    flat = tuple(word for its_words in words for word in its_words)
    return SpanText(Text(values, flat, column_of, np.array(starts, dtype=np.int32)), names, attrs)


def columns_of(text: AttackedText) -> tuple[str, ...]:
    columns = text.tokenizer_input
    return columns if isinstance(columns, tuple) else (columns,)


def source_of(text: AttackedText) -> Text:
    """Any `AttackedText` as the engine's `Text`, with the same word indices."""
    return text.source if isinstance(text, SpanText) else Text.locate(columns_of(text), text.words_per_input)
