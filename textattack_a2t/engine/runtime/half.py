"""A model's passes in half precision on a GPU, with its weights converted once and not in every pass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_LINEAR = functional.linear  # Taken now, because a benchmark replaces this attribute to count its calls.


class Linear(NamedTuple):
    """A linear layer's weight and bias in half precision."""

    source: torch.Tensor  # The original weight, held so that its `id` is not reused.
    weight: torch.Tensor
    bias: torch.Tensor | None


def converted(model: torch.nn.Module) -> dict[int, Linear]:
    """Return half-precision copies of the model's float32 linear layers, by the `id` of the original weight."""
    layers = {}
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.dtype == torch.float32 and not module.weight.is_meta:
            bias = None if module.bias is None else module.bias.detach().half()
            layers[id(module.weight)] = Linear(module.weight, module.weight.detach().half(), bias)
    return layers


@contextmanager
def autocast(device: str, layers: dict[int, Linear]) -> Iterator[None]:
    """Run under torch's autocast, with these layers in place of their originals."""
    with torch.autocast(device, torch.float16), _Substitute(layers):
        yield


class _Substitute(TorchFunctionMode):
    """Gives each call of a converted linear layer its half-precision weight and bias."""

    def __init__(self, layers: dict[int, Linear]) -> None:
        super().__init__()
        self._layers = layers

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is _LINEAR and len(args) == 3 and id(args[1]) in self._layers:
            layer = self._layers[id(args[1])]
            if layer.weight.device == args[1].device:  # The model may have been moved since.
                return func(args[0], layer.weight, None if args[2] is None else layer.bias)
        return func(*args, **(kwargs or {}))
