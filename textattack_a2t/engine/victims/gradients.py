"""Word importance: equation 2 of the paper, I(xᵢ) = ‖∇ₑᵢ L(θ, x, y)‖₁."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

from textattack_a2t.engine.runtime.logits import backpropagate
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest


def importance(gradient: np.ndarray, words: Sequence[Sequence[int]]) -> np.ndarray:
    """Return the L1 norm of the mean of each word's token gradients, [words]. `gradient` is [tokens, width]."""
    first_tokens = [tokens[0] if tokens else 0 for tokens in words]
    scores = np.abs(gradient[first_tokens]).sum(1)  # Most words have one token.
    for number, tokens in enumerate(words):
        if not tokens:
            scores[number] = 0.0
        elif len(tokens) > 1:
            scores[number] = np.abs(gradient[list(tokens)].mean(0)).sum()
    return scores


def at_embeddings(logits: torch.Tensor, requests: Sequence[GradientRequest], embedded: torch.Tensor) -> np.ndarray:
    """Return the gradient of each row's margin at `embedded`, in its shape, as a float32 array."""
    _, [gradient] = backpropagate(logits, [request.gradient for request in requests], [embedded])
    return gradient.float().cpu().numpy()


def flow_through(model: torch.nn.Module) -> bool:
    """Whether gradients can flow through a model: it has no quantised layer, nor weights made in `inference_mode`."""
    is_quantised = any(type(module).__module__.startswith("torch.ao.nn.quantized") for module in model.modules())
    return not is_quantised and not any(parameter.is_inference() for parameter in model.parameters())


@contextmanager
def recording() -> Iterator[None]:
    """Record gradients, even under the caller's `no_grad`.

    cuDNN is off meanwhile, because its LSTM has no backward pass in evaluation mode. `cudnn.flags` would do that too,
    but it raises once a user has set one of the newer `fp32_precision` options.
    """
    was_enabled = torch.backends.cudnn.enabled
    torch.backends.cudnn.enabled = False
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.backends.cudnn.enabled = was_enabled


@contextmanager
def tapped(embedding: torch.nn.Module) -> Iterator[list[torch.Tensor]]:
    """Collect a layer's outputs as leaves of the graph, so that they get gradients even if its weights do not."""
    outputs: list[torch.Tensor] = []

    def tap(_module: torch.nn.Module, _inputs: object, output: torch.Tensor) -> torch.Tensor:
        outputs.append(output.detach().requires_grad_())
        return outputs[-1].clone()  # Some models add to their embeddings in place.

    with embedding.register_forward_hook(tap):
        yield outputs


def align_by_prefix(text: Text, tokenize: Callable[[Columns], Sequence[object]]) -> list[list[int]]:
    """Return each word's token positions, for a tokenizer that gives no offsets.

    A word begins where the tokens of the text before it stop agreeing with those of the whole text.
    """
    whole = list(tokenize(text.columns))

    def agreement(column: int, end: int) -> int:
        """Count the leading tokens that stay the same when a column is cut at this character."""
        cut = (*text.columns[:column], text.columns[column][:end].rstrip(), *text.columns[column + 1 :])
        part = list(tokenize(cut))
        differing = (position for position, (a, b) in enumerate(zip(whole, part, strict=False)) if a != b)
        return next(differing, min(len(whole), len(part)))

    words: list[list[int]] = []
    truncated: set[int] = set()  # The columns in which the model has stopped reading.
    for index in range(len(text.words)):
        column, start, end = text.span(index)
        first = len(whole) if column in truncated else agreement(column, start)
        if first == len(whole):
            truncated.add(column)
            words.append([])
            continue
        stop = agreement(column, end)
        if stop == len(whole):  # This is the last word that is read, and the rest is padding or special tokens.
            words.append([first])
        else:
            words.append(list(range(first, max(stop, first + 1))))
    return words
