"""How many operations a run spends in matrix products, and how many this machine can do."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.nn import functional


class Count:
    flops = 0


@contextmanager
def counting() -> Iterator[Count]:
    """Linear layers and attention, with a backward pass to the inputs wherever one is being recorded."""
    count, linear, attention = Count(), functional.linear, functional.scaled_dot_product_attention

    def counted_linear(x: torch.Tensor, weight: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
        count.flops += 2 * x.numel() * len(weight) * (2 if x.requires_grad else 1)
        return linear(x, weight, *args, **options)

    def counted_attention(query: torch.Tensor, key: torch.Tensor, *args: Any, **options: Any) -> torch.Tensor:
        count.flops += 4 * query.numel() * key.shape[-2] * (3 if query.requires_grad else 1)
        return attention(query, key, *args, **options)

    with patch.multiple(functional, linear=counted_linear, scaled_dot_product_attention=counted_attention):
        yield count


def best_rate(device: torch.device) -> float:
    """Operations a second in the fastest of 30 float32 products of a feed-forward layer's shape."""
    left, right = torch.randn(2048, 768, device=device), torch.randn(768, 3072, device=device)
    out, seconds = left @ right, []
    for _ in range(30):
        started = time.perf_counter()
        torch.mm(left, right, out=out)[0, 0].item()
        seconds.append(time.perf_counter() - started)
    return 2 * left.numel() * right.shape[1] / min(seconds)
