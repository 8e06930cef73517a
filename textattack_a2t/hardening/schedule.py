"""Training settings that follow from the model and the rows, and the time that they will take."""

import math
import random
import time
from typing import Any

import torch

from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim

_RATE_BY_WIDTH = 0.0384  # In batches of 32, that is 1e-4 for MiniLM and the usual 5e-5 for BERT-base.
_STEPS, _EPOCHS = 180, (2, 20)  # Few rows get more epochs, to reach so many steps.
_TIMED_ROWS = 32
# Against a natural step on one row.
HARDENING_COST, ATTACK_COST = 2.6, 12


def settings(model: Any, rows: int, given: dict[str, Any]) -> dict[str, Any]:
    """The rate falls with the batch: at the full rate, small batches can drive a confident model to one answer."""
    batch = max(1, given.get("per_device_train_batch_size", 32 if rows >= 1000 else 8))
    return {
        "learning_rate": _RATE_BY_WIDTH / model.config.hidden_size * math.sqrt(min(1, batch / 32)),
        "per_device_train_batch_size": batch,
        "num_epochs": min(max(math.ceil(_STEPS * batch / rows), _EPOCHS[0]), _EPOCHS[1]),
        **given,
    }


def seconds_a_row(victim: TransformerVictim, texts: list[Columns], batch: int) -> float:
    """Of a natural step. The faster of two tries, since the first pays for starting up."""
    rows, times = list(map(victim.clip, random.Random(0).sample(texts, min(len(texts), batch, _TIMED_ROWS)))), []
    for _ in range(2):
        started = time.perf_counter()
        total = victim.forward(rows).sum()
        gradients = torch.autograd.grad(
            total, [p for p in victim.model.parameters() if p.requires_grad], allow_unused=True
        )
        next(filter(torch.is_tensor, gradients)).sum().item()  # Waits for a GPU.
        times.append(time.perf_counter() - started)
    return min(times) / len(rows)


def spoken(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return "a minute" if minutes < 2 else f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:.0f} hours"
