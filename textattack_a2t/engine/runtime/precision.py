"""A model's forward pass in fewer bits: int8 on a CPU, half precision on a GPU. The model itself is not changed.

Nothing is exported. A torch function mode takes over the large linear layers, so this serves any architecture, keeps
the savings of `packed`, and is made again in a moment when the weights change.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from textattack_a2t.engine.runtime import products

Context = Callable[[], AbstractContextManager[Any]]
_LINEAR, _ATTENTION = functional.linear, functional.scaled_dot_product_attention
_FEW_KEYS = 64  # Up to which attention is too small a cost to convert for.
_CACHED_FLOATS = 2**17  # Quantised at a time, so that its several passes stay in the processor's cache.


class Unavailable(Exception):
    """Says why a model has no cheaper form."""


class _Quantised(NamedTuple):
    source: torch.Tensor  # Held, so that its id is not reused.
    weight: torch.Tensor
    scales: torch.Tensor
    zeros: torch.Tensor

    @classmethod
    def of(cls, source: torch.Tensor, largest: int) -> "_Quantised":
        weight = source.detach()
        scales = _scales(weight, largest)
        packed = torch.ops.onednn.qlinear_prepack((weight / scales).round_().to(torch.int8), None)
        return cls(source, packed, scales.flatten(), torch.zeros(len(weight), dtype=torch.long))

    def linear(self, x: "_Coded", bias: torch.Tensor | None = None) -> torch.Tensor:
        y = torch.ops.onednn.qlinear_pointwise(
            x.codes, 1.0, 128, self.weight, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(x.scales)]
        y = y.mul_(x.scales) if bias is None else torch.addcmul(bias, y, x.scales, out=y)
        return y.unflatten(0, x.source.shape[:-1])


class _Coded(NamedTuple):
    """A layer's input. Each token has its own scale, so that neither an outlier nor another row blurs it."""

    source: torch.Tensor
    version: int
    codes: torch.Tensor
    scales: torch.Tensor

    @classmethod
    def of(cls, source: torch.Tensor) -> "_Coded":
        tokens = source.reshape(-1, source.shape[-1])
        codes = torch.empty(products.padded_length(len(tokens)), tokens.shape[1], dtype=torch.uint8)
        scales, step = [], max(1, _CACHED_FLOATS // tokens.shape[1])
        for part, out in zip(tokens.split(step), codes.split(step), strict=False):
            scales.append(_scales(part))
            out[: len(part)] = (part * scales[-1].reciprocal()).add_(128.5)
        return cls(source, _version(source), codes, torch.cat(scales))


class _Backward(torch.autograd.Function):
    """A gradient at a layer's input, in int8 too."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, y: torch.Tensor, transposed: _Quantised) -> torch.Tensor:
        ctx.transposed = transposed
        return y

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        return ctx.transposed.linear(_Coded.of(gradient)), None, None


class _Int8(TorchFunctionMode):
    def __init__(self, layers: dict[int, _Quantised]) -> None:
        super().__init__()
        self._layers = layers
        self._last: _Coded | None = None  # Query, key and value read the same input.

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is _LINEAR and not kwargs and args[0].dim() > 1 and id(args[1]) in self._layers:
            with torch.no_grad():
                if not self._last or self._last.source is not args[0] or self._last.version != _version(args[0]):
                    self._last = _Coded.of(args[0])
                y = self._layers[id(args[1])].linear(self._last, *args[2:])
            return _Backward.apply(args[0], y, self._transposed(args[1])) if args[0].requires_grad else y
        long = func is _ATTENTION and len(args) > 2 and args[1].shape[-2] > _FEW_KEYS
        if long and _has_bfloat16() and not args[0].requires_grad:
            return func(*(x.bfloat16() for x in args[:3]), *args[3:], **(kwargs or {})).to(args[0].dtype)
        return func(*args, **(kwargs or {}))

    def _transposed(self, weight: torch.Tensor) -> _Quantised:
        if -id(weight) not in self._layers:
            turned = _Quantised.of(weight.detach().T.contiguous(), _largest_weight())
            self._layers[-id(weight)] = turned._replace(source=weight)
        return self._layers[-id(weight)]


_made: WeakKeyDictionary[torch.nn.Module, tuple[list[Any], dict[int, _Quantised]]] = WeakKeyDictionary()


def approximation(model: torch.nn.Module, device: str) -> Context:
    """A context within which the model, as its weights are now, runs in fewer bits."""
    if device != "cpu":
        if not torch.amp.is_autocast_available(device):
            raise Unavailable(f"torch has no half precision on {device}")
        if getattr(getattr(model, "config", None), "model_type", None) == "deberta":
            raise Unavailable("DeBERTa's first version overflows in half precision")
        return lambda: torch.autocast(device, torch.float16)
    linear = (module.weight for module in model.modules() if isinstance(module, torch.nn.Linear))
    weights = [w for w in linear if w.is_cpu and w.dtype == torch.float32 and w.numel() >= products.SMALL]
    if not weights:
        raise Unavailable("it has no large linear layer in float32")
    state = [(id(weight), weight.detach().sum().item()) for weight in weights]
    if model not in _made or _made[model][0] != state:
        try:
            layers = {id(weight): _Quantised.of(weight, _largest_weight()) for weight in weights}
        except (AttributeError, RuntimeError) as error:
            raise Unavailable("this build of torch has no int8 products") from error
        _made[model] = state, layers
    layers = _made[model][1]
    return lambda: _Int8(layers)


@cache
def _largest_weight() -> int:
    """A processor without VNNI adds pairs of products in 16 bits, which weights of 8 bits overflow."""
    ones = torch.ones(64, 64)
    return 127 if (_Quantised.of(ones, 127).linear(_Coded.of(ones)) - 64).abs().max() < 0.1 else 63


@cache
def _has_bfloat16() -> bool:
    """Where a processor only emulates it, it is many times slower."""
    return torch.cpu._is_avx512_bf16_supported()


def _version(x: torch.Tensor) -> int:
    return 0 if x.is_inference() else x._version


def _scales(rows: torch.Tensor, largest: int = 127) -> torch.Tensor:
    return torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-20) / largest
