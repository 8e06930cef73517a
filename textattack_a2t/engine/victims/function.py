"""Any function from a list of texts to rows of scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim
from textattack_a2t.engine.victims.torch_model import Differentiable
from textattack_a2t.errors import A2TError

OUTPUTS = ("logits", "probabilities")
_TINY = 1e-300


def single(columns: Columns) -> str | Columns:
    return columns[0] if len(columns) == 1 else columns


class Reading:
    """What a model's scores are. Unless that is stated, they are logits from the first that are no probabilities."""

    def __init__(self, name: str, outputs: str | None = None, multi_label: bool = False) -> None:
        if outputs not in (None, *OUTPUTS):
            raise A2TError(f"The `outputs` of {name} is {outputs!r}. Give one of {list(OUTPUTS)}, or None.")
        self.name, self.outputs, self.stated, self.classes = name, outputs, bool(outputs), 0
        self.multi_label = multi_label

    def rows(self, raw: Any, texts: int) -> np.ndarray:
        scores = raw.detach().cpu().double().numpy() if torch.is_tensor(raw) else np.asarray(raw, dtype=float)
        shape = scores.shape
        if scores.size == texts:
            raise A2TError(
                f"{self.name} returns one score a text, which could be a logit or a probability. "
                "Make it return one for each class, such as [0, logit] or [1 - p, p]."
            )
        scores = scores[None] if scores.ndim == 1 else scores[:, 0] if shape[1:-1] == (1,) else scores
        if scores.shape != (texts, self.classes or scores.shape[-1]):
            raise A2TError(
                f"{self.name} returns scores of the shape {shape} for {texts} texts. "
                "Make it return one row a text, with one score for each class."
            )
        self.classes = scores.shape[1]
        return scores

    def logits(self, scores: np.ndarray) -> np.ndarray:
        shares = bool((abs(scores - 0.5) <= 0.5).all()) if self.multi_label else are_probabilities(scores)
        if not self.stated and self.outputs != "logits":
            self.outputs = OUTPUTS[shares]
        if self.outputs == "logits":
            return scores
        return np.log(np.maximum(scores, _TINY)) - self.multi_label * np.log(np.maximum(1 - scores, _TINY))


class FunctionVictim(Victim):
    """The function has the last word on answers. `inner`, a model under it, gives the gradients."""

    def __init__(self, call: Callable[[list[Any]], Any], reading: Reading, batch_size: int, inner: Victim) -> None:
        self._call, self.reading, self._batch_size, self.inner = call, reading, batch_size, inner
        self.runtime, self.has_gradients, self.multi_label = inner.runtime, inner.has_gradients, reading.multi_label

    def predict(self, rows: list[Columns]) -> np.ndarray:
        order = sorted(range(len(rows)), key=lambda i: sum(map(len, rows[i])))
        # A first text on its own shows which axis is which.
        cuts = range(self._batch_size if self.reading.classes else 1, len(rows), self._batch_size)
        with self.runtime.evaluating():
            batches = ([single(rows[i]) for i in batch] for batch in np.split(np.array(order), cuts))
            scores = np.concatenate([self.reading.rows(self._call(batch), len(batch)) for batch in batches])
        return self.reading.logits(scores)[np.argsort(order)]

    def gives_no_scores(self, logits: np.ndarray) -> bool:
        if isinstance(self.inner, Differentiable):  # Its logits may be 0 and 1 by chance.
            return False
        return self.reading.outputs == "probabilities" and bool(np.isin(abs(logits), (0, -np.log(_TINY))).all())

    def align(self, text: Text) -> list[list[int]]:
        return self.inner.align(text)

    def importance(self, questions: list[GradientRequest]) -> list[np.ndarray]:
        return self.inner.importance(questions)


def are_probabilities(scores: np.ndarray) -> bool:
    """Half precision moves their sum by up to a hundredth, and rounding by half a last digit for each class."""
    digits = next((digits for digits in (1, 2, 3) if np.allclose(scores, scores.round(digits), 0, 1e-6)), 9)
    slack = min(0.25, max(0.01, scores.shape[1] * 0.501 * 10.0**-digits))
    return bool((scores >= 0).all() and (scores <= 1 + 1e-6).all() and (abs(scores.sum(1) - 1) <= slack).all())
