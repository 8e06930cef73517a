"""A linear layer on a CPU, through the faster of torch's two libraries.

torch uses MKL, which leaves AVX-512 idle on AMD processors. There oneDNN is twice as fast. The choice follows from the
processor and not from a timing, so that a resumed run does the same arithmetic.
"""

from pathlib import Path
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import has_torch_function

_STEP = 32  # oneDNN compiles and keeps a kernel for each shape, so rows are padded to a multiple of this.
SMALL = 2**16  # Weights in a layer below which oneDNN's call costs more than it saves.


def _is_wide_amd() -> bool:
    about = Path("/proc/cpuinfo")
    if torch.backends.cpu.get_cpu_capability() != "AVX512" or not about.exists():
        return False
    return hasattr(torch.ops.mkldnn, "_linear_pointwise") and "AuthenticAMD" in about.read_text()


USE_ONEDNN = _is_wide_amd()


def linear(layer: Any, x: torch.Tensor) -> torch.Tensor:
    """`layer(x)` for x of [rows, width]. A function mode, such as `approximation`'s, gets the plain call."""
    rows = len(x)
    if (
        not (USE_ONEDNN and x.is_cpu and x.dtype is torch.float32)
        or rows < _STEP
        or layer.weight.numel() < SMALL
        or has_torch_function((x,))
    ):
        return layer(x)
    x = torch.cat([x, x.new_zeros(padded_length(rows) - rows, x.shape[1])]) if rows % _STEP else x
    if torch.is_grad_enabled():  # The other call saves two copies, and has no backward pass.
        return functional.linear(x.to_mkldnn(), layer.weight, layer.bias).to_dense()[:rows]
    return torch.ops.mkldnn._linear_pointwise(x, layer.weight, layer.bias, "none", [], "")[:rows]


def padded_length(rows: int) -> int:
    return rows + -rows % _STEP
