"""Gradients for a victim that gives its own answers: from a plain torch model, or from a function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim, gradients


@dataclass(eq=False)
class Differentiable(Victim):
    """One row at a time."""

    tokenize: Callable[[Columns], Sequence[Any]]
    gradient: Callable[[GradientRequest], np.ndarray]  # At the embeddings.
    has_gradients = True

    @classmethod
    def of(cls, model: torch.nn.Module, embedding: torch.nn.Module, ids: Callable[[Columns], list[int]]) -> Victim:
        runtime = Runtime(model)

        def gradient(question: GradientRequest) -> np.ndarray:
            with runtime.evaluating(), gradients.tapped(embedding) as outputs:
                logits = model(torch.tensor([ids(question.columns)], device=runtime.device))
            return gradients.margin_gradient(logits, [question], outputs[0])

        return cls(ids, gradient)

    def align(self, text: Text) -> list[list[int]]:
        return gradients.align_by_prefix(text, self.tokenize)

    def importance(self, questions: list[GradientRequest]) -> list[np.ndarray]:
        with gradients.recording():
            found = map(self.gradient, questions)
            # With one row, it does not matter which axis is the batch.
            return [
                gradients.importance(g.reshape(-1, g.shape[-1]), q.words) for g, q in zip(found, questions, strict=True)
            ]
