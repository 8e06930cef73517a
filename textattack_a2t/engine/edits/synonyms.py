"""Words from a table, and such a table from word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import torch

from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.text import fold, is_word, match_case

Table = dict[str, list[str]]

NEIGHBOURS = 20
MIN_COSINE = 0.8


@dataclass(eq=False)
class Synonyms(WordProposer):
    table: Table = field(repr=False)
    most: int = NEIGHBOURS
    lowering: bool = False  # Replace a word of mixed case with one in lower case.
    kind = "synonym"

    def words(self, word: str) -> list[str]:
        return _usable(word, tuple(self.table.get(fold(word), ())), self.lowering)[: self.most]


@lru_cache(2**14)
def _usable(word: str, neighbours: tuple[str, ...], lowering: bool) -> list[str]:
    key = fold(word)
    if lowering and not (word[1:].islower() or (word.isupper() and len(word) > 1)):
        word = key
    usable = (other for other in neighbours if is_word(other) and fold(other) != key)
    return list(dict.fromkeys(match_case(other, word) for other in usable))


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
