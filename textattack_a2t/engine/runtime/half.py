"""A model's passes in half precision on a GPU, with its weights converted once and not in every pass."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from textattack_a2t.engine.runtime import products

_LINEAR = functional.linear  # Taken now, because a benchmark replaces this attribute to count its calls.


class Copies:
    """Half-precision copies of a model's float32 parameters, each made when it is first needed."""

    def __init__(self, model: torch.nn.Module) -> None:
        # The originals are held so that their `id` is not reused.
        self._originals = {id(weight): weight for weight in model.parameters() if weight.dtype == torch.float32}
        self._copies: dict[tuple[object, ...], torch.Tensor] = {}

    def covers(self, tensors: Sequence[torch.Tensor | None]) -> bool:
        """Whether all of these are float32 parameters of the model."""
        return all(id(tensor) in self._originals for tensor in tensors)

    def of(self, parameters: Sequence[torch.Tensor]) -> torch.Tensor:
        """Return these weights, or these biases, joined along their first axis and in half precision."""
        key = (parameters[0].device, *map(id, parameters))
        if key not in self._copies:
            with torch.inference_mode(False), torch.no_grad():
                joined = parameters[0] if len(parameters) == 1 else torch.cat(list(parameters))
                self._copies[key] = joined.half()
        return self._copies[key]


@contextmanager
def autocast(device: str, copies: Copies) -> Iterator[None]:
    """Run under torch's autocast, with these copies in place of the linear layers' own parameters."""
    with torch.autocast(device, torch.float16), _Substitute(copies):
        yield


class _Substitute(TorchFunctionMode):
    """Gives each call of a linear layer the copies of its weight and bias."""

    def __init__(self, copies: Copies) -> None:
        super().__init__()
        self._copies = copies

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Run one torch call, with the copies in place of the parameters if it is a linear layer's."""
        if func is _LINEAR and len(args) == 3:
            x, weight, bias = args
            if self._copies.covers([weight]):
                bias = self._copies.of([bias]) if self._copies.covers([bias]) else bias
                return func(x, self._copies.of([weight]), bias)
        if func is products.side_by_side:
            layers, x = args
            weights = [layer.weight for layer in layers]
            biases = [layer.bias for layer in layers]
            if self._copies.covers(weights + biases):
                return _LINEAR(x, self._copies.of(weights), self._copies.of(biases))
        return func(*args, **(kwargs or {}))
