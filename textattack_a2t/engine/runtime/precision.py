"""A model's passes in low precision: int8 on a CPU, half precision on a GPU. The model itself is not changed."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
import transformers

from textattack_a2t.engine.runtime import half, int8, products

Precision = Callable[[], AbstractContextManager[object]]  # Gives the context within which a model runs.


class Unavailable(Exception):
    """A model has no low-precision form. The message says why, and follows the word "since"."""


class _Quantised(NamedTuple):
    """A model's int8 weights, and a checksum that shows when training has changed the originals."""

    checksum: list[tuple[int, float]]
    weights: int8.Weights


_quantised: WeakKeyDictionary[torch.nn.Module, _Quantised] = WeakKeyDictionary()


def approximation(model: torch.nn.Module, device: str) -> Precision:
    """Return a context within which the model, as its weights are now, runs in low precision on this type of device.

    Raises:
        Unavailable: If the model or this build of torch has no such form.
    """
    if device == "cpu":
        return partial(int8.Mode, _int8_weights(model))
    if not torch.amp.is_autocast_available(device):
        raise Unavailable(f"torch has no half precision on {device}")
    if isinstance(model, transformers.PreTrainedModel) and model.config.model_type == "deberta":
        raise Unavailable("DeBERTa's first version overflows in half precision")
    return partial(half.autocast, device, half.Copies(model))


def _int8_weights(model: torch.nn.Module) -> int8.Weights:
    """Return the int8 form of the model's large linear layers. It is reused while they have not changed."""
    layers = [module for module in model.modules() if isinstance(module, torch.nn.Linear)]
    weights = [layer.weight for layer in layers if _is_worth_quantising(layer.weight)]
    if not weights:
        raise Unavailable("it has no large linear layer in float32")
    checksum = [(id(weight), weight.detach().sum().item()) for weight in weights]
    if model not in _quantised or _quantised[model].checksum != checksum:
        try:
            _quantised[model] = _Quantised(checksum, int8.Weights(weights))
        except (AttributeError, RuntimeError) as error:
            raise Unavailable("this build of torch has no int8 products") from error
    return _quantised[model].weights


def _is_worth_quantising(weight: torch.Tensor) -> bool:
    """Whether a weight is large, and in float32 on the CPU."""
    return weight.is_cpu and weight.dtype == torch.float32 and weight.numel() >= products.SMALL
