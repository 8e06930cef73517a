"""Nearest neighbours among word vectors."""

from collections.abc import Sequence

import numpy as np
import torch

Table = dict[str, list[str]]

NEIGHBOURS = 20
MIN_COSINE = 0.8


def neighbour_table(words: Sequence[str], vectors: np.ndarray) -> Table:
    """Each word's nearest neighbours, nearest first, under the paper's two limits. `vectors` is [words, width]."""
    unit = torch.nn.functional.normalize(torch.tensor(vectors, dtype=torch.float32))
    table: Table = {}
    step = max(1, 2**25 // len(words))
    for first in range(0, len(words), step):
        cosines = unit[first : first + step] @ unit.T
        cosines.diagonal(first).fill_(-1)
        best = cosines.topk(min(NEIGHBOURS, len(words)))
        for word, values, others in zip(words[first:], best.values.tolist(), best.indices.tolist(), strict=False):
            if near := [words[i] for cosine, i in zip(values, others, strict=True) if cosine >= MIN_COSINE]:
                table.setdefault(word, near)
    return table
