"""Token sequences, and how they are grouped and padded for a model."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np


class Tokens(NamedTuple):
    ids: list[int]
    type_ids: list[int] | None = None
    focus: int = 0  # The position whose output is wanted.


def tokens_of(encoded: Any) -> list[Tokens]:
    """From what a transformers tokenizer returns for a batch."""
    ids = encoded["input_ids"]
    return list(map(Tokens, ids, encoded.get("token_type_ids", [None] * len(ids))))


def max_length(model: Any, tokenizer: Any) -> int:
    """The most tokens that both accept. Many tokenizers state no limit of their own."""
    limits = [tokenizer.model_max_length] if tokenizer.model_max_length < 10**9 else []
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    if positions > 0:
        table = next((m for name, m in model.named_modules() if name.endswith("embeddings.position_embeddings")), None)
        reserved = getattr(table, "padding_idx", None)  # RoBERTa counts positions from past this index.
        limits.append(positions if reserved is None else positions - reserved - 1)
    return min(limits, default=512)


def batch_size(lengths: Sequence[int], tokens: int, *, same_length: bool, packed: bool) -> int:
    """How many rows of these falling lengths make the next batch. `packed` batches have no padding."""
    used = 0
    for count, length in enumerate(lengths):
        used += length if packed else lengths[0]
        if count and (used > tokens or (same_length and length < lengths[0])):
            return count
    return len(lengths)


def pad(batch: Sequence[Tokens], pad_id: int) -> dict[str, np.ndarray]:
    """Model inputs, each [rows, longest row], padded on the right."""
    lengths = np.array([len(row.ids) for row in batch])
    real = np.arange(lengths.max()) < lengths[:, None]
    inputs = {"input_ids": np.full(real.shape, pad_id, np.int64), "attention_mask": real.astype(np.int64)}
    inputs["input_ids"][real] = np.fromiter(chain.from_iterable(row.ids for row in batch), np.int64)
    if batch[0].type_ids is not None:
        types = inputs["token_type_ids"] = np.zeros(real.shape, np.int64)
        if any(any(row.type_ids or ()) for row in batch):
            types[real] = np.fromiter(chain.from_iterable(row.type_ids or () for row in batch), np.int64)
    return inputs
