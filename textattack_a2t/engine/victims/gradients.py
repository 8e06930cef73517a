"""Word importance: equation 2 of the paper, I(xᵢ) = ‖∇ₑᵢ L(θ, x, y)‖₁."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest


def importance(gradient: np.ndarray, words: Sequence[Sequence[int]]) -> np.ndarray:
    """The L1 norm of the mean of each word's sub-word gradients. `gradient` is [tokens, width]."""
    scores = np.abs(gradient[[tokens[0] if tokens else 0 for tokens in words]]).sum(1)
    for number, tokens in enumerate(words):
        if len(tokens) != 1:
            scores[number] = np.abs(gradient[list(tokens)].mean(0)).sum() if tokens else 0.0
    return scores


def as_classes(logits: torch.Tensor) -> torch.Tensor:
    """A single logit is that of class 1 against class 0."""
    logits = logits.reshape(len(logits), -1)
    return torch.cat([torch.zeros_like(logits), logits], 1) if logits.shape[1] == 1 else logits


def margin_gradient(logits: torch.Tensor, questions: Sequence[GradientRequest], embedded: torch.Tensor) -> np.ndarray:
    """Each row's own gradient, leaving every parameter's `.grad` alone."""
    logits = as_classes(logits)
    rows = logits.detach().cpu().double().numpy()
    slopes = torch.from_numpy(np.array([question.gradient(row) for question, row in zip(questions, rows, strict=True)]))
    return torch.autograd.grad(logits, embedded, slopes.to(logits.dtype).to(logits.device))[0].float().cpu().numpy()


def flow_through(model: torch.nn.Module) -> bool:
    """Quantised layers have no backward pass, nor do weights that were made under `inference_mode`."""
    quantised = any(type(module).__module__.startswith("torch.ao.nn.quantized") for module in model.modules())
    return not quantised and not any(parameter.is_inference() for parameter in model.parameters())


@contextmanager
def recording() -> Iterator[None]:
    """Gradients on, even under the caller's `no_grad`. cuDNN's LSTM has no backward pass in evaluation mode."""
    with torch.inference_mode(False), torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        yield


@contextmanager
def tapped(embedding: torch.nn.Module) -> Iterator[list[torch.Tensor]]:
    """Collect a layer's outputs as leaves of the graph, which works for frozen embeddings too."""
    outputs: list[torch.Tensor] = []

    def tap(_module: Any, _inputs: Any, output: torch.Tensor) -> torch.Tensor:
        outputs.append(output.detach().requires_grad_())
        return outputs[-1].clone()  # Some models add to their embeddings in place.

    handle = embedding.register_forward_hook(tap)
    try:
        yield outputs
    finally:
        handle.remove()


def align_by_prefix(text: Text, tokenize: Callable[[tuple[str, ...]], Sequence[Any]]) -> list[list[int]]:
    """Each word's tokens, for a tokenizer that gives no offsets.

    A word begins where the tokens of the text before it stop agreeing with those of the whole text.
    """
    whole = list(tokenize(text.columns))

    def agreement(column: int, end: int) -> int:
        cut = (*text.columns[:column], text.columns[column][:end].rstrip(), *text.columns[column + 1 :])
        part = list(tokenize(cut))
        differing = (i for i, (a, b) in enumerate(zip(whole, part, strict=False)) if a != b)
        return next(differing, min(len(whole), len(part)))

    words: list[list[int]] = []
    truncated: set[int] = set()
    for index in range(len(text.words)):
        column, start, end = text.span(index)
        first = len(whole) if column in truncated else agreement(column, start)
        if first == len(whole):
            truncated.add(column)
            words.append([])
        else:
            stop = agreement(column, end)
            # Full agreement: this is the last word that is read, and the rest is padding or special tokens.
            words.append([first] if stop == len(whole) else list(range(first, max(stop, first + 1))))
    return words
