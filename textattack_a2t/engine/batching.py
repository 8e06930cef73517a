"""Token sequences, and how they are grouped and padded for a model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import torch

from textattack_a2t.engine import allocator

T = TypeVar("T")

# A CPU is fastest while a batch's activations fit its cache. A GPU needs far more to be kept busy.
_CPU_TOKENS = 1536
_ACCELERATOR_TOKENS = 16384


class Tokens(NamedTuple):
    ids: list[int]
    type_ids: list[int] | None = None
    focus: int = 0  # The position whose output is wanted.


def tokens_of(encoded: Any) -> list[Tokens]:
    """From what a transformers tokenizer returns for a batch."""
    ids = encoded["input_ids"]
    return list(map(Tokens, ids, encoded.get("token_type_ids", [None] * len(ids))))


def device_of(model: torch.nn.Module) -> torch.device:
    """Where a model takes its input."""
    return next((p.device for p in model.parameters() if p.device.type != "meta"), torch.device("cpu"))


def token_budget(model: torch.nn.Module) -> int:
    return _CPU_TOKENS if device_of(model).type == "cpu" else _ACCELERATOR_TOKENS


def max_length(model: Any, tokenizer: Any) -> int:
    """The most tokens that both accept. Many tokenizers state no limit of their own."""
    limits = [tokenizer.model_max_length] if tokenizer.model_max_length < 10**9 else []
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    if positions > 0:
        table = next((m for name, m in model.named_modules() if name.endswith("embeddings.position_embeddings")), None)
        reserved = getattr(table, "padding_idx", None)  # RoBERTa counts positions from past this index.
        limits.append(positions if reserved is None else positions - reserved - 1)
    return min(limits, default=512)


def in_batches(
    run: Callable[[list[Tokens]], Sequence[T]],
    rows: Sequence[Tokens],
    *,
    max_tokens: int,
    max_rows: int | None = None,
    same_length: bool = False,
) -> list[T]:
    """Call `run` on length-sorted batches, and return its outputs in the order of `rows`."""
    batches: list[list[int]] = []
    width = 0
    for i in sorted(range(len(rows)), key=lambda i: -len(rows[i].ids)):
        size = len(batches[-1]) if batches else 0
        if (
            not size
            or size == max_rows
            or (size + 1) * width > max_tokens
            or (same_length and len(rows[i].ids) < width)
        ):
            batches.append([])
            width = len(rows[i].ids)
        batches[-1].append(i)
    outputs: dict[int, T] = {}
    for batch in batches:
        outputs.update(zip(batch, run([rows[i] for i in batch]), strict=True))
        allocator.after_batch()
    return [outputs[i] for i in range(len(rows))]


def pad(batch: Sequence[Tokens], pad_id: int, device: torch.device) -> dict[str, torch.Tensor]:
    """Model inputs, each [rows, longest row], padded on the right."""
    width = max(len(row.ids) for row in batch)

    def stack(rows: list[list[int]], value: int) -> torch.Tensor:
        return torch.tensor([row + [value] * (width - len(row)) for row in rows], device=device)

    inputs = {
        "input_ids": stack([row.ids for row in batch], pad_id),
        "attention_mask": stack([[1] * len(row.ids) for row in batch], 0),
    }
    if batch[0].type_ids is not None:
        inputs["token_type_ids"] = stack([row.type_ids or [] for row in batch], 0)
    return inputs


@contextmanager
def evaluating(model: torch.nn.Module) -> Iterator[None]:
    """Turn dropout and batch statistics off, then give each module back the mode it had."""
    training = [module for module in model.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True
