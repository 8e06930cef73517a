"""How many operations a run spends in matrix products, and how many a second this machine can do."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import torch
from torch.nn import functional

from textattack_a2t.engine.runtime import bert, frozen, packed, products
from textattack_a2t.engine.runtime.precision import approximation


def is_low_precision(x: torch.Tensor) -> bool:
    """Whether a product of this tensor would now run in int8 or half precision."""
    return torch.overrides.has_torch_function((x,)) or torch.is_autocast_enabled(x.device.type)


@contextmanager
def counting() -> Iterator[Counter[bool]]:
    """Count the operations of linear layers and attention, by whether they run in low precision.

    Wherever gradients are being recorded, a backward pass to the inputs is counted too.
    """
    count = Counter[bool]()
    linear = functional.linear
    attention = functional.scaled_dot_product_attention

    def add(x: torch.Tensor, weight: torch.Tensor) -> None:
        passes = 2 if x.requires_grad else 1
        count[is_low_precision(x)] += 2 * x.numel() * len(weight) * passes

    def counted_linear(x: torch.Tensor, weight: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
        add(x, weight)
        return linear(x, weight, *args, **options)

    @contextmanager
    def uncounted() -> Iterator[None]:
        """Some paths through `products` call `functional.linear`, and would count twice."""
        functional.linear = linear
        try:
            yield
        finally:
            functional.linear = counted_linear

    def counted_layer(layer: torch.nn.Linear, x: torch.Tensor) -> torch.Tensor:
        add(x, layer.weight)
        with uncounted():
            return products.linear(layer, x)

    def counted_layers(layers: list[torch.nn.Linear], x: torch.Tensor) -> torch.Tensor:
        for layer in layers:
            add(x, layer.weight)
        with uncounted():
            return products.side_by_side(layers, x)

    def counted_attention(query: torch.Tensor, key: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
        passes = 3 if query.requires_grad else 1  # The backward pass costs twice the forward one.
        count[query.is_cuda and is_low_precision(query)] += 4 * query.numel() * key.shape[-2] * passes
        return attention(query, key, *args, **options)

    with ExitStack() as stack:
        stack.enter_context(patch.object(functional, "linear", counted_linear))
        stack.enter_context(patch.object(functional, "scaled_dot_product_attention", counted_attention))
        stack.enter_context(patch.object(bert, "linear", counted_layer))
        for module in (frozen, packed):
            stack.enter_context(patch.object(module, "side_by_side", counted_layers))
        yield count


def best_rate(device: torch.device, *, low_precision: bool, clock: Callable[[], float]) -> float:
    """Return the operations a second in the fastest of ten products of a feed-forward layer's shape."""
    layer = torch.nn.Linear(768, 3072, device=device)
    x = torch.randn(1024 if device.type == "cpu" else 32768, 768, device=device)
    precision = approximation(layer, device.type) if low_precision else nullcontext
    seconds = []
    with torch.no_grad(), precision():
        for _ in range(10):
            started = clock()
            products.linear(layer, x)[0, 0].item()  # Reading a value waits for a GPU.
            seconds.append(clock() - started)
    return 2 * x.numel() * layer.out_features / min(seconds)
