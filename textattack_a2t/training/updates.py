"""One optimizer step, across accumulated batches and processes."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from textattack.shared.utils import set_seed

from textattack_a2t.training.workers import Workers

LARGE_TABLE = 2**22
_PRECISIONS = {"bf16": torch.bfloat16, "fp16": torch.float16}


class Sums(NamedTuple):
    """Sums over rows, with x a prediction and y its target. They add up across steps and processes."""

    rows: float = 0.0
    loss: float = 0.0
    right: float = 0.0
    x: float = 0.0
    y: float = 0.0
    xx: float = 0.0
    yy: float = 0.0
    xy: float = 0.0

    @classmethod
    def of(cls, loss: float, predictions: torch.Tensor, targets: torch.Tensor) -> "Sums":
        """Return the sums of one batch, whose mean loss is `loss`."""
        x, y = (values.detach().cpu().reshape(len(targets), -1).double() for values in (predictions, targets))
        right = (x == y).all(1)  # A row with several labels is right if they all are.
        return cls(len(y), loss * len(y), *(float(terms.sum()) for terms in (right, x, y, x * x, y * y, x * y)))

    def plus(self, other: Sequence[float]) -> "Sums":
        """Return the sums over both sets of rows."""
        return Sums(*map(sum, zip(self, other, strict=True)))

    def correlation(self) -> float:
        """Return Pearson's correlation of predictions and targets, or 0 if either is constant."""
        spread = (self.rows * self.xx - self.x**2) * (self.rows * self.yy - self.y**2)
        return (self.rows * self.xy - self.x * self.y) / math.sqrt(spread) if spread > 0 else 0.0


class Updater:
    """Takes optimizer steps in the given `precision`: `no`, `bf16` or `fp16`."""

    def __init__(
        self, model: torch.nn.Module, optimizer: Any, scheduler: Any, workers: Workers, precision: str | None
    ) -> None:
        self.model = model
        self.optimizer = optimizer
        self.scheduler = scheduler
        self._workers = workers
        self._dtype = _PRECISIONS.get(precision or "no")
        self._scaler = torch.amp.GradScaler(workers.device.type, enabled=precision == "fp16")
        self._scaler.scale(torch.zeros((), device=workers.device))  # A process may step before it has had a row.
        # On a CPU, a fresh gradient for the whole vocabulary in every pass would take a quarter of the time.
        tables = (m for m in model.modules() if isinstance(m, torch.nn.Embedding) and not m.sparse)
        large = (t for t in tables if t.weight.is_cpu and t.weight.requires_grad and t.weight.numel() > LARGE_TABLE)
        self._tables = [(table, torch.empty_like(table.weight)) for table in large]

    def update(self, batches: Sequence[Any], step: Callable[[Any], Any], batch_size: int) -> Sums:
        """Move the weights once, by the mean gradient of all the processes' batches, and return the rows' sums.

        `step` gives a batch's loss, predictions and targets. A loss that is not finite moves nothing.
        """
        self.optimizer.zero_grad()  # First, since stock gradient attacks leave their own behind.
        for table, gradient in self._tables:
            table.weight.grad = gradient.zero_()
        sums = Sums()
        for batch in batches:
            with (
                torch.autocast(self._workers.device.type, self._dtype, enabled=self._dtype is not None),
                self._sparse(),
            ):
                loss, predictions, targets = step(batch)
            self._scaler.scale(loss.mean() * (len(targets) / batch_size)).backward()
            sums = sums.plus(Sums.of(loss.mean().item(), predictions, targets))
        sums = Sums(*self._workers.total(sums))
        if math.isfinite(sums.loss):
            self._workers.sum_gradients(self.model.parameters())
            for parameter in self.model.parameters():
                if parameter.grad is not None and sums.rows != batch_size:
                    parameter.grad.mul_(batch_size / sums.rows)
            self._scaler.step(self.optimizer)
            self._scaler.update()
        return sums

    @property
    def learning_rate(self) -> float:
        """The rate of the next step."""
        return float(self.optimizer.param_groups[0]["lr"])

    def state_dict(self) -> dict[str, Any]:
        """Return the state of the optimizer, the schedule and the gradient scaler."""
        return {name: _plain(part.state_dict()) for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Take up what `state_dict` returned."""
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    @contextmanager
    def _sparse(self) -> Iterator[None]:
        """Give the large embedding tables sparse gradients during the block."""
        for table, _ in self._tables:
            table.sparse = True
        try:
            yield
        finally:
            for table, _ in self._tables:
                table.sparse = False

    def _parts(self) -> dict[str, Any]:
        parts = {"optimizer": self.optimizer, "scheduler": self.scheduler, "scaler": self._scaler}
        return {name: part for name, part in parts.items() if part is not None}


def _plain(value: Any) -> Any:
    """Return a nested value with Python's numbers in place of NumPy's, which torch's safe loader refuses."""
    if type(value) is dict:
        return {key: _plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_plain, value))
    return value.item() if isinstance(value, np.generic) else value


def reseed(*place: object) -> None:
    """Seed every random generator from a place in the run, so that no generator's state need be saved."""
    set_seed(random.Random(repr(place)).getrandbits(32))
