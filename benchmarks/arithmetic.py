"""How many operations a run spends in matrix products, and how many this machine can do."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest.mock import patch

import torch
from torch.nn import functional

from textattack_a2t.engine.runtime import packed, products
from textattack_a2t.engine.runtime.precision import approximation


def is_rough(x: torch.Tensor) -> bool:
    """Whether `approximation` is in force."""
    return torch.overrides.has_torch_function((x,)) or torch.is_autocast_enabled(x.device.type)


@contextmanager
def counting() -> Iterator[Counter[bool]]:
    """Linear layers and attention, with a backward pass to the inputs wherever one is being recorded.

    Operations are counted by whether they are rough, in fewer bits.
    """
    count, linear, attention = Counter[bool](), functional.linear, functional.scaled_dot_product_attention

    def add(x: torch.Tensor, weight: torch.Tensor) -> None:
        count[is_rough(x)] += 2 * x.numel() * len(weight) * (2 if x.requires_grad else 1)

    def counted_linear(x: torch.Tensor, weight: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
        add(x, weight)
        return linear(x, weight, *args, **options)

    def counted_layer(layer: Any, x: torch.Tensor) -> torch.Tensor:
        add(x, layer.weight)
        functional.linear = linear  # Or some of its paths would count twice.
        try:
            return products.linear(layer, x)
        finally:
            functional.linear = counted_linear

    def counted_attention(query: torch.Tensor, key: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
        count[query.is_cuda and is_rough(query)] += 4 * query.numel() * key.shape[-2] * (1 + 2 * query.requires_grad)
        return attention(query, key, *args, **options)

    with (
        patch.multiple(functional, linear=counted_linear, scaled_dot_product_attention=counted_attention),
        patch.object(packed, "linear", counted_layer),
    ):
        yield count


def best_rate(device: torch.device, *, rough: bool) -> float:
    """Operations a second in the fastest of 20 products of a feed-forward layer's shape."""
    layer, seconds = torch.nn.Linear(768, 3072, device=device), []
    x = torch.randn(1024 if device.type == "cpu" else 32768, 768, device=device)
    with torch.no_grad(), approximation(layer, device.type)() if rough else nullcontext():
        for _ in range(20):
            started = time.perf_counter()
            (products.linear(layer, x) if x.is_cpu else layer(x))[0, 0].item()
            seconds.append(time.perf_counter() - started)
    return 2 * x.numel() * layer.out_features / min(seconds)
