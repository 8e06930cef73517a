"""Gradients for a victim that gives its own answers: from a plain torch model, or from a function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.transfers import upload
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim, gradients


@dataclass(eq=False)
class Differentiable(Victim):
    """Ranks words by a function that gives gradients, one row at a time. It has no `predict` of its own."""

    tokenize: Callable[[Columns], Sequence[object]]
    gradient: Callable[[GradientRequest], np.ndarray]  # At the embeddings, [tokens, width], with any batch axis.
    has_gradients = True

    @classmethod
    def of(cls, model: torch.nn.Module, embedding: torch.nn.Module, ids: Callable[[Columns], list[int]]) -> Victim:
        """Return one for a model that takes token ids, [rows, tokens], and looks them up in `embedding`."""
        runtime = Runtime(model)

        def gradient(request: GradientRequest) -> np.ndarray:
            with runtime.evaluating(), gradients.tapped(embedding) as outputs:
                logits = model(upload(np.array([ids(request.columns)], np.int64), runtime.device))
            return gradients.at_embeddings(logits, [request], outputs[0])

        return cls(ids, gradient)

    def align(self, text: Text) -> list[list[int]]:
        """Return each word's token positions, found by tokenising prefixes of the text."""
        return gradients.align_by_prefix(text, self.tokenize)

    def importance(self, requests: list[GradientRequest]) -> list[np.ndarray]:
        """Return the importance of each word in each request, from one backward pass for each."""
        scores = []
        with gradients.recording():
            for request in requests:
                gradient = self.gradient(request)
                by_token = gradient.reshape(-1, gradient.shape[-1])  # With one row, either axis may be the batch.
                scores.append(gradients.importance(by_token, request.words))
        return scores
