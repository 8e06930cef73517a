"""Keeping a long run within the memory of its device and its host."""

import ctypes
import itertools
import platform
from weakref import WeakKeyDictionary

import torch

_MOST_TOKENS = 65536  # In a batch, however large the GPU.
_FIRST_PATIENCE = 4
_MOST_PATIENCE = 256
_BATCHES_BETWEEN_TRIMS = 64  # A trim costs the next batch some page faults.


class BatchLimit:
    """The most tokens in a batch that are believed to fit a model's device.

    It halves when memory runs out, and doubles again after some batches that fit, since the shortage may have passed.
    Each time that doubling proves wrong, the next attempt waits twice as long.
    """

    def __init__(self) -> None:
        self.tokens = _MOST_TOKENS
        self._patience = _FIRST_PATIENCE  # Batches that must fit before the limit doubles.
        self._successes = 0
        self._was_raised = False  # Since the last failure.

    def record_failure(self, tokens: int) -> None:
        """Lower the limit after a batch of this many tokens ran out of memory."""
        if self._was_raised:
            self._patience = min(2 * self._patience, _MOST_PATIENCE)
        self.tokens = max(1, tokens // 2)
        self._successes = 0
        self._was_raised = False

    def record_success(self) -> None:
        """Count a batch that fitted, and raise the limit if enough have."""
        self._successes += 1
        if self._successes >= self._patience and self.tokens < _MOST_TOKENS:
            self.tokens = min(2 * self.tokens, _MOST_TOKENS)
            self._successes = 0
            self._was_raised = True


_limits: WeakKeyDictionary[torch.nn.Module, BatchLimit] = WeakKeyDictionary()


def limit_of(model: torch.nn.Module) -> BatchLimit:
    """Return the limit that every runtime of this model shares."""
    return _limits.setdefault(model, BatchLimit())


def ran_out(error: RuntimeError) -> bool:
    """Whether an error says that a CUDA or Apple GPU is out of memory."""
    return isinstance(error, torch.OutOfMemoryError) or "MPS backend out of memory" in str(error)


_malloc_trim = ctypes.CDLL(None).malloc_trim if platform.libc_ver()[0] == "glibc" else None
_batches = itertools.count(1)


def trim_heap_now_and_then() -> None:
    """Count a batch, and at intervals give the heap's free pages back to the system.

    Every batch has another shape, so glibc's heap fills with free gaps, which otherwise stay resident.
    """
    if _malloc_trim and next(_batches) % _BATCHES_BETWEEN_TRIMS == 0:
        _malloc_trim(0)
