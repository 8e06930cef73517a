"""The broad mode's last step: back toward the weights that it began with.

Along that line clean accuracy returns much sooner than robustness leaves.
"""

from collections.abc import Callable

import torch

Weights = dict[str, torch.Tensor]

SHARES = (0.8, 0.7, 0.6, 0.5, 0.4, 0.3)  # Of the way to the hardened weights.
UNTUNED = 0.6


def snapshot(model: torch.nn.Module) -> Weights:
    return {name: p.detach().to("cpu", copy=True) for name, p in model.named_parameters() if p.requires_grad}


def blend(
    model: torch.nn.Module, start: Weights, score: Callable[[], float] | None, cost: float, untuned: float = UNTUNED
) -> float:
    """Move to the largest share whose `score` is within `cost` of the start's, or else the smallest, and return it."""
    end, parameters = snapshot(model), dict(model.named_parameters())
    # A new adapter's product is on the line only if one factor stays put.
    end = {name: weight for name, weight in end.items() if not _is_free(name, start)}

    def move(share: float) -> None:
        for name, weight in end.items():
            parameters[name].detach().copy_(start[name].lerp(weight, share))

    if score is None:
        move(untuned)
        return untuned
    move(0)
    bar = score() - cost - 1e-9
    for share in SHARES:
        move(share)
        if score() >= bar:
            break
    return share


def _is_free(name: str, start: Weights) -> bool:
    """Whether this is LoRA's first factor, and the second began at zero."""
    second = start.get(name.replace(".lora_A.", ".lora_B.")) if ".lora_A." in name else None
    return second is not None and not second.any()
