"""From a batch's tokens end to end, [tokens, ...], to the blocks of whole rows that attention needs, and back."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch

from textattack_a2t.engine.runtime.transfers import upload


class ByLength:
    """One block for each run of equally long rows. Nothing is padded or copied, which suits a CPU."""

    mask = None

    def __init__(self, lengths: Sequence[int]) -> None:
        self._shapes = [(len(list(run)), length) for length, run in groupby(lengths)]

    def score_bias(self, dtype: torch.dtype) -> None:
        """Return None, since no attention score needs masking."""

    def split(self, x: torch.Tensor) -> list[torch.Tensor]:
        """Return x, [tokens, ...], as blocks of [rows, length, ...]."""
        parts = x.split([rows * length for rows, length in self._shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def join(self, blocks: Sequence[torch.Tensor]) -> torch.Tensor:
        """Undo `split`."""
        parts = [block.flatten(0, 1) for block in blocks]
        return parts[0] if len(parts) == 1 else torch.cat(parts)


class Padded:
    """One block for all the rows, padded to the longest. That takes few kernels, which suits a GPU.

    The padding holds copies of other tokens. `mask`, [rows, 1, 1, longest], is False there.
    """

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        sizes = np.array(lengths)
        self.is_real = np.arange(sizes.max()) < sizes[:, None]  # [rows, longest], on the host.
        sources = np.zeros(self.is_real.shape, np.int64)
        sources[self.is_real] = np.arange(sizes.sum())
        self._sources = upload(sources.ravel(), device)
        self._real_slots = upload(np.flatnonzero(self.is_real), device)
        self.mask = upload(self.is_real[:, None, None], device)
        self._biases: dict[torch.dtype, torch.Tensor] = {}

    def score_bias(self, dtype: torch.dtype) -> torch.Tensor:
        """Return what to add to attention's scores, [rows, 1, 1, longest]: minus infinity at padding, and else 0."""
        if dtype not in self._biases:
            self._biases[dtype] = as_bias(self.mask, dtype)
        return self._biases[dtype]

    def pad(self, x: torch.Tensor) -> torch.Tensor:
        """Return x, [tokens, ...], as [rows, longest, ...]."""
        return x.index_select(0, self._sources).unflatten(0, self.is_real.shape)

    def unpad(self, block: torch.Tensor) -> torch.Tensor:
        """Undo `pad`."""
        return block.flatten(0, 1).index_select(0, self._real_slots)

    def split(self, x: torch.Tensor) -> list[torch.Tensor]:
        """Return x, [tokens, ...], as a list of one block."""
        return [self.pad(x)]

    def join(self, blocks: Sequence[torch.Tensor]) -> torch.Tensor:
        """Undo `split`."""
        [block] = blocks
        return self.unpad(block)


Layout = ByLength | Padded


def as_bias(mask: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Return 0 where a mask is True and minus infinity elsewhere. torch would make this again in every layer."""
    return torch.full_like(mask, -torch.inf, dtype=dtype).masked_fill_(mask, 0)


def layout_for(lengths: Sequence[int], device: torch.device) -> Layout:
    """Return the layout that is faster on this device."""
    return ByLength(lengths) if device.type == "cpu" else Padded(lengths, device)
