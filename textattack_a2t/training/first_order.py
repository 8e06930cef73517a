"""Swaps chosen from one gradient, with no query: a swap raises the loss by about ∇ₑL · (e′ − e)."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch

from textattack_a2t.engine.memo import Memo
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.runtime.transfers import upload
from textattack_a2t.engine.text import Text


class Slot(NamedTuple):
    """A word that may be swapped."""

    word: str
    spaced: bool  # Byte-level tokenizers spell a word differently after a space.
    tokens: Sequence[int]  # Its rows in the gradient.

    @classmethod
    def at(cls, text: Text, index: int, tokens: Sequence[int]) -> "Slot":
        """Return the slot of a text's word."""
        column, start, _ = text.span(index)
        return cls(text.words[index], text.columns[column][start - 1 : start] == " ", tokens)


class _Options(NamedTuple):
    """A word and the words that may replace it, with all their tokens in one array."""

    words: list[str]  # The original comes first.
    ids: np.ndarray
    lengths: np.ndarray


class FirstOrder:
    """Scores the swaps of words for their `neighbours`.

    A word's embedding is the mean of its tokens' embeddings, and its gradient is the sum of their gradients.
    """

    def __init__(self, tokenizer: Any, neighbours: Callable[[str], list[str]]) -> None:
        self._tokenizer = tokenizer
        self._neighbours = neighbours
        self._options: Memo[tuple[str, bool], _Options] = Memo(2**16)

    def best_swaps(
        self, slots: Sequence[Slot], gradient: torch.Tensor, embedding: torch.nn.Module, drawn: int | None = None
    ) -> list[tuple[float, str]]:
        """Return each slot's largest gain in loss and the word that gives it, or 0 and its own word.

        With `drawn`, only so many of a word's neighbours are considered, at random.
        """
        if not slots:
            return []
        options = self._of(slots)
        numbers = np.arange(len(slots))

        def tensor(array: np.ndarray) -> torch.Tensor:
            return upload(array, gradient.device)

        rows = np.fromiter(chain.from_iterable(slot.tokens for slot in slots), dtype=np.int64)
        owners = numbers.repeat([len(slot.tokens) for slot in slots])
        pulls = gradient.new_zeros(len(slots), gradient.shape[1]).index_add_(0, tensor(owners), gradient[tensor(rows)])
        with torch.no_grad():  # Under gradient checkpointing, a hook still makes the output require a gradient.
            vectors = embedding(tensor(np.concatenate([option.ids for option in options]))).detach()
        dots = (vectors * pulls[tensor(numbers.repeat([len(option.ids) for option in options]))]).sum(1)
        lengths = np.concatenate([option.lengths for option in options])
        scores = np.add.reduceat(dots.float().cpu().numpy(), lengths.cumsum() - lengths) / lengths
        parts = np.split(scores, np.cumsum([len(option.words) for option in options[:-1]], dtype=int))
        if drawn:
            for part in parts:
                part[1 + np.random.permutation(len(part) - 1)[drawn:]] = -np.inf
        return [(float(s.max() - s[0]), option.words[s.argmax()]) for s, option in zip(parts, options, strict=True)]

    def pool(self, slot: Slot) -> list[str]:
        """Return the words that may replace a slot's."""
        return self._of([slot])[0].words[1:]

    def _of(self, slots: Sequence[Slot]) -> list[_Options]:
        return self._options.get([slot[:2] for slot in slots], lambda keys: [self._spell(*key) for key in keys])

    def _spell(self, word: str, spaced: bool) -> _Options:
        words = [word, *self._neighbours(word)]
        written = [f" {one}" for one in words] if spaced else words
        spelled = call_tokenizer(self._tokenizer, written, add_special_tokens=False)["input_ids"]
        spelled = [ids or [0] for ids in spelled]  # A tokenizer may drop every letter of a word.
        return _Options(words, np.concatenate(spelled).astype(np.int64), np.array([len(ids) for ids in spelled]))
