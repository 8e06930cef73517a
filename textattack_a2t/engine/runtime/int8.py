"""Linear layers in int8 on a CPU, forwards and backwards.

Nothing is exported. A torch function mode takes over the calls to the large linear layers, so this serves any
architecture, keeps the savings of `packed`, and is made again in a moment when the weights change.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from textattack_a2t.engine.runtime import bert, products

# Taken now, because a benchmark replaces these attributes to count their calls.
_LINEAR = functional.linear
_ATTENTION = functional.scaled_dot_product_attention

_FEW_KEYS = 64  # Up to this many, attention costs less than converting it to bfloat16 would.
_GELU_ROWS = 64  # oneDNN keeps a kernel for each shape, so it is given at most this many rows at a time.
_GRADIENT_BOOST = 2.0**40  # torch adds 1e-8 to a row's range when it quantises it, which would blur a small gradient.


class _Input(NamedTuple):
    """A layer's input in 8 bits: each token is about `codes * scale + lowest`.

    Each token has its own range, so that neither an outlier nor another row blurs it.
    """

    codes: torch.Tensor  # [tokens and some padding, width], uint8
    scale: torch.Tensor  # [tokens, 1]
    lowest: torch.Tensor  # [tokens, 1]

    @classmethod
    def of(cls, x: torch.Tensor) -> "_Input":
        """Quantise x, [..., width]."""
        width = x.shape[-1]
        # Made for embedding tables, this is torch's only kernel that quantises each row in one pass.
        # It gives each row's codes, followed by the bytes of two floats.
        rows = torch.ops.quantized.embedding_bag_byte_prepack(x.reshape(-1, width))
        codes = torch.empty(products.padded_length(len(rows)), width, dtype=torch.uint8)
        codes[: len(rows)] = rows[:, :width]
        floats = torch.empty(len(rows), 2)
        floats.view(torch.uint8).copy_(rows[:, width:])
        return cls(codes, floats[:, :1], floats[:, 1:])


class _Matrix:
    """An int8 matrix, [outputs, width], with a scale for each output, laid out for oneDNN."""

    def __init__(self, codes: torch.Tensor, scales: torch.Tensor) -> None:
        """Pack `codes`, which holds whole numbers in float32."""
        self._packed = torch.ops.onednn.qlinear_prepack(codes.to(torch.int8), None)
        self._scales = scales
        self._zero_points = torch.zeros(len(codes), dtype=torch.long)
        self._sums = codes.sum(1) * scales

    def apply(self, x: _Input, bias: torch.Tensor | None = None) -> torch.Tensor:
        """Return `x @ matrix.T + bias`, [tokens, outputs], in float32."""
        padded = torch.ops.onednn.qlinear_pointwise(
            x.codes, 1.0, 0, self._packed, self._scales, self._zero_points, None, 1.0, 0, torch.float32, "none", [], ""
        )
        y = padded[: len(x.scale)]
        if bias is None:
            y.mul_(x.scale)
        else:
            torch.addcmul(bias, y, x.scale, out=y)
        return y.addcmul_(x.lowest, self._sums)


class Weight:
    """A linear layer's weight in int8, or those of several layers whose outputs lie side by side."""

    def __init__(self, *sources: torch.Tensor) -> None:
        self._sources = sources
        self.matrix = _quantised(self._joined(), _largest_code())

    def backward(self, gradient: torch.Tensor) -> torch.Tensor:
        """From the gradient at the layer's output, [..., outputs], return that at its input, [..., width]."""
        boosted = _Input.of(gradient * _GRADIENT_BOOST)
        quantised = _Input(boosted.codes, boosted.scale / _GRADIENT_BOOST, boosted.lowest / _GRADIENT_BOOST)
        return self._transposed.apply(quantised).unflatten(0, gradient.shape[:-1])

    @cached_property
    def _transposed(self) -> _Matrix:
        """The matrix of the backward pass, [width, outputs]."""
        return _quantised(self._joined().T.contiguous(), _largest_code())

    def _joined(self) -> torch.Tensor:
        """Return the float32 weights as one matrix, [outputs, width]."""
        sources = [source.detach() for source in self._sources]
        return sources[0] if len(sources) == 1 else torch.cat(sources)


class Weights:
    """The int8 forms of some float32 weights, each made when it is first needed."""

    def __init__(self, sources: Sequence[torch.Tensor]) -> None:
        _largest_code()  # This raises now if torch cannot compute in int8.
        self._sources = {id(source): source for source in sources}  # Held so that their `id` is not reused.
        self._made: dict[tuple[int, ...], Weight] = {}

    def of(self, sources: Sequence[torch.Tensor]) -> Weight | None:
        """Return these weights as one in int8, or None if any of them is to stay in float32."""
        key = tuple(map(id, sources))
        if key not in self._made and all(number in self._sources for number in key):
            self._made[key] = Weight(*sources)
        return self._made.get(key)


class _WithBackward(torch.autograd.Function):
    """Connects an int8 layer's output `y` to its input `x`, with a backward pass that is in int8 too."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, y: torch.Tensor, weight: Weight) -> torch.Tensor:
        """Return `y` as it is, and keep the weight for the backward pass."""
        ctx.weight = weight
        return y

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> Any:
        """Return the gradient at `x`, and none for the other two arguments."""
        return ctx.weight.backward(gradient), None, None


class _LastInput(NamedTuple):
    """The tensor that was quantised last. In a model's own `forward`, query, key and value all read it."""

    source: torch.Tensor
    version: int  # torch raises it when the tensor is changed in place.
    quantised: _Input


class Mode(TorchFunctionMode):
    """Within this context, the given weights are applied in int8."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._weights = weights
        self._last: _LastInput | None = None

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        """Run one torch call: a large linear layer in int8, GELU and long attention in faster forms, others as is."""
        kwargs = kwargs or {}
        if func is _LINEAR and not kwargs and args[0].dim() > 1 and args[0].numel():
            weight = self._weights.of([args[1]])
            if weight:
                return self._linear(args[0], weight, *args[2:])
        if func is products.side_by_side and args[1].numel():
            layers, x = args
            weight = self._weights.of([layer.weight for layer in layers])
            if weight:
                return self._linear(x, weight, torch.cat([layer.bias for layer in layers]))
        if func is bert.activate:
            return _activate(*args)
        if func is _ATTENTION and len(args) > 2 and _suits_bfloat16(query=args[0], key=args[1]):
            return func(*(x.bfloat16() for x in args[:3]), *args[3:], **kwargs).to(args[0].dtype)
        return func(*args, **kwargs)

    def _linear(self, x: torch.Tensor, weight: Weight, bias: torch.Tensor | None = None) -> torch.Tensor:
        """Return a linear layer's output, [..., outputs], for x of [..., width]."""
        version = 0 if x.is_inference() else x._version
        with torch.no_grad():
            if self._last is None or self._last.source is not x or self._last.version != version:
                self._last = _LastInput(x, version, _Input.of(x))
            y = weight.matrix.apply(self._last.quantised, bias).unflatten(0, x.shape[:-1])
        return _WithBackward.apply(x, y, weight) if x.requires_grad else y


def _activate(activation: bert.Function, x: torch.Tensor) -> torch.Tensor:
    """Like `bert.activate`, with oneDNN's GELU, which is three times as fast but differs in rounding."""
    blocks = x.split(_GELU_ROWS)
    if x.requires_grad:
        return torch.cat([activation(block) for block in blocks])
    for block in blocks:  # Overwriting x saves a second tensor, which would not fit in the processor's cache.
        block.copy_(activation(block))
    return x


def _quantised(weight: torch.Tensor, largest: int) -> _Matrix:
    """Round each row of a weight, [outputs, width], to whole numbers from `-largest` to `largest`."""
    scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_(min=1e-20) / largest
    return _Matrix((weight / scales[:, None]).round_(), scales)


@cache
def _largest_code() -> int:
    """Return the largest magnitude that a weight's code may have on this processor.

    A processor without VNNI adds pairs of products in 16 bits, which weights of a full 8 bits overflow.
    """
    x = torch.ones(64, 64)
    x[:, 0] = 0  # So that the ones get the largest code.
    error = _quantised(torch.ones(64, 64), 127).apply(_Input.of(x)) - 63
    return 127 if error.abs().max() < 0.1 else 63


def _suits_bfloat16(query: torch.Tensor, key: torch.Tensor) -> bool:
    """Whether this attention is faster in bfloat16."""
    return key.shape[-2] > _FEW_KEYS and not query.requires_grad and _has_bfloat16()


@cache
def _has_bfloat16() -> bool:
    """Whether the processor computes in bfloat16. One that only emulates it is many times slower."""
    return torch.cpu._is_avx512_bf16_supported()
