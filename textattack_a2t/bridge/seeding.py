"""Using the global random generators without disturbing the caller's."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from textattack.shared.utils import set_seed


@contextmanager
def keeping_random_state() -> Iterator[None]:
    """Put the generators of Python, NumPy and torch back as they were after the block."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    devices = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices=devices):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators for the block alone."""
    with keeping_random_state():
        set_seed(seed % 2**32)
        yield
