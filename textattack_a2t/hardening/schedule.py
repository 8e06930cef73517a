"""Training settings that follow from the model and the rows, and the time that the work will take."""

import math
import random
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch

from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.transformer import TransformerVictim

_RATE_BY_WIDTH = 0.0384  # In batches of 32, that is 1e-4 for MiniLM and the usual 5e-5 for BERT-base.
_STEPS = 180  # Few rows get more epochs, to reach so many steps.
_FEWEST_EPOCHS = 2
_MOST_EPOCHS = 20
_TIMED_ROWS = 32
HARDENING_COST = 3.3  # Of a hardening step, in natural steps on the same rows.
ATTACK_COST = 36  # Of attacking one row, in plain answers to one row.
WORD_COST = 0.3  # Of one of the short texts that a shield asks about, in the same unit.


def settings(width: int, rows: int, given: dict[str, Any]) -> dict[str, Any]:
    """Return the given training settings, with a batch size, a rate and epochs for a model of this hidden size.

    The rate falls with the batch: at the full rate, small batches can drive a confident model to one answer.
    """
    batch = given.get("per_device_train_batch_size", 32 if rows >= 1000 else 8)
    return {
        "learning_rate": _RATE_BY_WIDTH / width * math.sqrt(min(1, batch / 32)),
        "per_device_train_batch_size": batch,
        "num_epochs": min(max(math.ceil(_STEPS * batch / rows), _FEWEST_EPOCHS), _MOST_EPOCHS),
        **given,
    }


def seconds_to_train(victim: TransformerVictim, texts: Sequence[Columns], batch: int) -> float:
    """Return what one row takes in a natural training step. The weights are left as they are."""
    trained = [weight for weight in victim.model.parameters() if weight.requires_grad]

    def step(rows: list[Columns]) -> None:
        gradients = torch.autograd.grad(victim.forward(rows).sum(), trained, allow_unused=True)
        next(filter(torch.is_tensor, gradients)).sum().item()  # This waits for a GPU.

    return _seconds_a_row(step, [victim.clip(row) for row in _sample(texts, batch)])


def seconds_to_answer(victim: Victim, texts: Sequence[Columns]) -> float:
    """Return what the model takes to answer one row."""
    return _seconds_a_row(lambda rows: victim.logits_of(rows, ["A row"] * len(rows)), _sample(texts, _TIMED_ROWS))


def spoken(seconds: float) -> str:
    """Return a time in round minutes or hours."""
    minutes = math.ceil(seconds / 60)
    if minutes < 2:
        return "a minute"
    if minutes < 120:
        return f"{minutes} minutes"
    return f"{minutes / 60:.0f} hours"


def _sample(texts: Sequence[Columns], most: int) -> list[Columns]:
    return random.Random(0).sample(list(texts), min(len(texts), most, _TIMED_ROWS))


def _seconds_a_row(work: Callable[[list[Columns]], object], rows: list[Columns]) -> float:
    """Time some work twice, and take the faster, since the first pays for starting up."""
    times = []
    for _ in range(2):
        started = time.perf_counter()
        work(rows)
        times.append(time.perf_counter() - started)
    return min(times) / len(rows)
