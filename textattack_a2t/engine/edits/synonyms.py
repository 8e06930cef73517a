"""The `synonym` kind of edit: words from a table. Such a table can be made from word vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import torch

from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.text import fold, is_word, match_case

Table = dict[str, list[str]]  # Each word's neighbours, the nearest first.

# The paper's two limits on a word's neighbours.
NEIGHBOURS = 20
MIN_COSINE = 0.8
_COSINES_AT_ONCE = 2**25


@dataclass(eq=False)
class Synonyms(WordProposer):
    """Offers a word's neighbours from a table."""

    table: Table = field(repr=False)
    most: int = NEIGHBOURS
    lowering: bool = False  # Whether a word of mixed case is replaced with one in lower case, as TextAttack does.
    kind = "synonym"

    def words(self, word: str) -> list[str]:
        """Return up to `most` of a word's neighbours, in its letter case."""
        return _usable(word, tuple(self.table.get(fold(word), ())), self.lowering)[: self.most]


@lru_cache(2**14)
def _usable(word: str, neighbours: tuple[str, ...], lowering: bool) -> list[str]:
    """Return the neighbours that are one word and not the word itself, in its letter case."""
    key = fold(word)
    plain_case = word[1:].islower() or (word.isupper() and len(word) > 1)
    model = key if lowering and not plain_case else word
    usable = (other for other in neighbours if is_word(other) and fold(other) != key)
    return list(dict.fromkeys(match_case(other, model) for other in usable))


def neighbour_table(words: Sequence[str], vectors: np.ndarray) -> Table:
    """Find each word's nearest neighbours, under the paper's two limits. `vectors` is [words, width]."""
    unit = torch.nn.functional.normalize(torch.tensor(vectors, dtype=torch.float32))
    table: Table = {}
    step = max(1, _COSINES_AT_ONCE // len(words))
    for first in range(0, len(words), step):
        cosines = unit[first : first + step] @ unit.T
        cosines.diagonal(first).fill_(-1)  # A word is not its own neighbour.
        best = cosines.topk(min(NEIGHBOURS, len(words)))
        for word, values, others in zip(words[first:], best.values.tolist(), best.indices.tolist(), strict=False):
            near = [words[other] for cosine, other in zip(values, others, strict=True) if cosine >= MIN_COSINE]
            if near:
                table.setdefault(word, near)
    return table
