"""A classifier's logits, and the backward pass from a goal's margin through them."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from textattack_a2t.engine.runtime.transfers import upload

MarginGradient = Callable[[np.ndarray], np.ndarray]  # From one text's logits to the margin's gradient at them.


def as_classes(logits: torch.Tensor) -> torch.Tensor:
    """Return logits as [rows, classes]. A single logit is that of class 1, and class 0 gets a zero."""
    logits = logits.reshape(len(logits), -1)
    if logits.shape[1] == 1:
        return torch.cat([torch.zeros_like(logits), logits], 1)
    return logits


def backpropagate(
    logits: torch.Tensor, margins: Sequence[MarginGradient], tensors: Sequence[torch.Tensor]
) -> tuple[np.ndarray, Sequence[torch.Tensor]]:
    """Return the logits as a float64 array, [rows, classes], and the gradient of the rows' margins at each tensor.

    Rows do not interact, so each row's part of a gradient is that of its own margin. No parameter's `.grad` changes.
    """
    logits = as_classes(logits)
    values = logits.detach().cpu().double().numpy()
    at_logits = np.array([margin(row) for margin, row in zip(margins, values, strict=True)], dtype=np.float32)
    return values, torch.autograd.grad(logits, tensors, upload(at_logits, logits.device).to(logits.dtype))
