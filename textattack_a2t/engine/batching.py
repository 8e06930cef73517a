"""Token sequences, and how they are grouped and padded for a model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

from textattack_a2t.engine import allocator
from textattack_a2t.engine.scheduler import Later
from textattack_a2t.errors import A2TError

T = TypeVar("T")

# A CPU is fastest while a batch's activations fit its cache. A GPU needs far more to be kept busy.
_CPU_TOKENS = 1536
_ACCELERATOR_TOKENS = 16384
_MOST_TOKENS = 65536
_BYTES_A_UNIT = 128  # For each token, layer and hidden unit, which leaves most of a GPU's memory free.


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
    device, config = device_of(model), getattr(model, "config", None)
    units = getattr(config, "hidden_size", 0) * getattr(config, "num_hidden_layers", 0)
    if device.type == "cuda" and units:
        return min(_MOST_TOKENS, torch.cuda.get_device_properties(device).total_memory // (units * _BYTES_A_UNIT))
    return _CPU_TOKENS if device.type == "cpu" else _ACCELERATOR_TOKENS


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
    packed: bool = False,
) -> list[T]:
    """Call `run` on length-sorted batches, and return its outputs in the order of `rows`.

    `packed` batches have no padding. When memory runs out, the batches are halved.
    """
    order = sorted(range(len(rows)), key=lambda i: -len(rows[i].ids))
    outputs: dict[int, T] = {}
    while (first := len(outputs)) < len(rows):
        stop, tokens = first + 1, (width := len(rows[order[first]].ids))
        while stop < len(rows) and stop - first != max_rows:
            length = len(rows[order[stop]].ids)
            if (tokens := tokens + (length if packed else width)) > max_tokens or (same_length and length < width):
                break
            stop += 1
        try:
            outputs.update(zip(order[first:stop], run([rows[i] for i in order[first:stop]]), strict=True))
        except torch.cuda.OutOfMemoryError as error:
            if stop - first == 1:
                raise A2TError(
                    f"The GPU has no memory left for one text of {width} tokens. Free some, use a smaller model or "
                    "shorter texts, or in training lower --per-device-train-batch-size."
                ) from error
            max_tokens = min(tokens, max_tokens) // 2
        allocator.after_batch()
    return [outputs[i] for i in range(len(rows))]


def pad(batch: Sequence[Tokens], pad_id: int, device: torch.device) -> dict[str, torch.Tensor]:
    """Model inputs, each [rows, longest row], padded on the right."""
    lengths = np.array([len(row.ids) for row in batch])
    real = np.arange(lengths.max()) < lengths[:, None]
    inputs = {"input_ids": np.full(real.shape, pad_id, np.int64), "attention_mask": real.astype(np.int64)}
    inputs["input_ids"][real] = np.fromiter(chain.from_iterable(row.ids for row in batch), np.int64)
    if batch[0].type_ids is not None:
        types = inputs["token_type_ids"] = np.zeros(real.shape, np.int64)
        if any(any(row.type_ids or ()) for row in batch):
            types[real] = np.fromiter(chain.from_iterable(row.type_ids or () for row in batch), np.int64)
    return {name: torch.from_numpy(array).to(device, non_blocking=True) for name, array in inputs.items()}


def fetched(rows: list[torch.Tensor]) -> Sequence[torch.Tensor]:
    """The rows on the CPU. From a GPU that is one copy, which nobody waits for until a row is read."""
    if not rows or not rows[0].is_cuda:
        return [row.cpu() for row in rows]
    copy = torch.stack(rows).to("cpu", non_blocking=True)
    done = torch.cuda.current_stream(rows[0].device).record_event()

    def wait() -> Sequence[torch.Tensor]:
        done.synchronize()
        return copy.clone().unbind()  # A result must not hold pinned memory.

    return Later(len(rows), wait)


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
