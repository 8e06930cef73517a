"""Token sequences, and how they are grouped and padded for a model."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

_DEFAULT_LENGTH = 512
_NO_LIMIT = 10**9  # A tokenizer that knows no limit states a number above this.


class Tokens(NamedTuple):
    """One text, or pair of texts, as a model reads it."""

    ids: list[int]
    type_ids: list[int] | None = None
    focus: int = 0  # The position whose output is wanted.


def tokens_of(encoded: Mapping[str, Any]) -> list[Tokens]:
    """Split what a transformers tokenizer returns for a batch into one `Tokens` for each row."""
    ids = encoded["input_ids"]
    type_ids = encoded.get("token_type_ids", [None] * len(ids))
    return list(map(Tokens, ids, type_ids))


def max_length(model: Any, tokenizer: Any) -> int:
    """Return the most tokens that both a transformers model and its tokenizer accept."""
    limits = []
    if tokenizer.model_max_length < _NO_LIMIT:
        limits.append(tokenizer.model_max_length)
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    if positions > 0:
        tables = (module for name, module in model.named_modules() if name.endswith("embeddings.position_embeddings"))
        reserved = getattr(next(tables, None), "padding_idx", None)  # RoBERTa counts positions from past this index.
        limits.append(positions if reserved is None else positions - reserved - 1)
    return min(limits, default=_DEFAULT_LENGTH)


def batch_size(lengths: Sequence[int], tokens: int, *, same_length: bool, packed: bool) -> int:
    """Return how many rows of these falling lengths fit a batch of so many tokens. The first always does.

    Padding counts towards the tokens, unless the batch is `packed`.
    """
    used = 0
    for count, length in enumerate(lengths):
        used += length if packed else lengths[0]
        if count and (used > tokens or (same_length and length < lengths[0])):
            return count
    return len(lengths)


def joined(rows: Iterable[Iterable[int]]) -> np.ndarray:
    """Return lists of integers end to end, as one int64 array."""
    return np.fromiter(chain.from_iterable(rows), np.int64)


def pad(batch: Sequence[Tokens], pad_id: int) -> dict[str, np.ndarray]:
    """Return a transformers model's inputs, each [rows, longest row], padded on the right."""
    lengths = np.array([len(row.ids) for row in batch])
    real = np.arange(lengths.max()) < lengths[:, None]
    inputs = {"input_ids": np.full(real.shape, pad_id, np.int64), "attention_mask": real.astype(np.int64)}
    inputs["input_ids"][real] = joined(row.ids for row in batch)
    if batch[0].type_ids is not None:
        inputs["token_type_ids"] = np.zeros(real.shape, np.int64)
        if any(any(row.type_ids or ()) for row in batch):
            inputs["token_type_ids"][real] = joined(row.type_ids or () for row in batch)
    return inputs
