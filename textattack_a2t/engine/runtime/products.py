"""A float32 linear layer on a CPU, through the faster of torch's two libraries.

torch uses MKL, which leaves AVX-512 idle on AMD processors. There oneDNN is twice as fast. The choice follows from the
processor and not from a timing, so that a resumed run does the same arithmetic.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch.nn import functional
from torch.overrides import handle_torch_function, has_torch_function

_STEP = 32  # oneDNN compiles and keeps a kernel for each shape, so rows are padded to a multiple of this.
SMALL = 2**16  # In a layer with fewer weights than this, a call to oneDNN costs more than it saves.


def _is_amd_with_avx512() -> bool:
    """Whether this is an AMD processor with AVX-512, and torch has oneDNN's linear layer."""
    about = Path("/proc/cpuinfo")
    if torch.backends.cpu.get_cpu_capability() != "AVX512" or not about.exists():
        return False
    return hasattr(torch.ops.mkldnn, "_linear_pointwise") and "AuthenticAMD" in about.read_text()


USE_ONEDNN = _is_amd_with_avx512()


def linear(layer: torch.nn.Linear, x: torch.Tensor) -> torch.Tensor:
    """Return `layer(x)`, [rows, outputs], for x of [rows, width]."""
    if not _suits_onednn(layer, x):
        return layer(x)
    rows = len(x)
    if rows % _STEP:
        x = torch.cat([x, x.new_zeros(padded_length(rows) - rows, x.shape[1])])
    if torch.is_grad_enabled():  # The call below saves two copies, but has no backward pass.
        return functional.linear(x.to_mkldnn(), layer.weight, layer.bias).to_dense()[:rows]
    return torch.ops.mkldnn._linear_pointwise(x, layer.weight, layer.bias, "none", [], "")[:rows]


def side_by_side(layers: Sequence[torch.nn.Linear], x: torch.Tensor) -> torch.Tensor:
    """Return several layers' outputs for the same x, [rows, all their outputs], such as queries, keys and values.

    The low-precision function modes take this call over, and make it one product.
    """
    if has_torch_function((x,)):
        return handle_torch_function(side_by_side, (x,), layers, x)
    return torch.cat([linear(layer, x) for layer in layers], 1)


def padded_length(rows: int) -> int:
    """Round a number of rows up to one of the few sizes that oneDNN is given."""
    return rows + -rows % _STEP


def _suits_onednn(layer: torch.nn.Linear, x: torch.Tensor) -> bool:
    """Whether oneDNN is faster for this product. A function mode, such as the int8 one, must see the plain call."""
    if not USE_ONEDNN or has_torch_function((x,)):
        return False
    return x.is_cpu and x.dtype is torch.float32 and len(x) >= _STEP and layer.weight.numel() >= SMALL
