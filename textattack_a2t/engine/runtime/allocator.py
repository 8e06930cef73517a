"""Keeping a long run's memory flat.

Every batch has another shape, so glibc's heap fills with free gaps, which stay resident until it is asked to let go.
"""

import ctypes
import itertools
import platform

_BATCHES_BETWEEN_TRIMS = 64  # A trim costs the next batch some page faults.
_trim = ctypes.CDLL(None).malloc_trim if platform.libc_ver()[0] == "glibc" else None
_batches = itertools.count(1)


def after_batch() -> None:
    if _trim and next(_batches) % _BATCHES_BETWEEN_TRIMS == 0:
        _trim(0)
