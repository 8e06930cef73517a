"""Pairs of texts that are known to keep or to change the meaning."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.engine.checks.chunks import Pair
from textattack_a2t.engine.edits.synonyms import Table
from textattack_a2t.engine.text import Text, fold, match_case
from textattack_a2t.errors import A2TError

RATES = (0.1, 0.2, 0.3, 0.4, 0.5)


@dataclass
class PairSet:
    pairs: list[Pair]
    same: np.ndarray  # Whether each pair keeps the meaning.
    rows: np.ndarray  # The row that each comes from.
    about: dict[str, Any] = field(default_factory=dict)

    def closeness(self) -> np.ndarray:
        """What a scorer would say if it only counted the words that differ."""
        words = ([[*map(fold, Text.split([text]).words)] for text in pair] for pair in self.pairs)
        return np.array([Levenshtein.normalized_similarity(*pair) for pair in words])


def labelled_set(name: str, pairs: list[Pair], labels: Sequence[int], rows: Sequence[int]) -> PairSet:
    if len(set(labels)) < 2:
        raise A2TError(f"The sample of {name} holds one class. It needs pairs that mean the same (1) and not (0).")
    return PairSet(pairs, np.array(labels) == 1, np.array(rows))


def adversarial_set(name: str, texts: Sequence[str], rows: Sequence[int], seed: int) -> PairSet:
    """For each text and rate, one variant with synonyms and one with antonyms (Morris, 2020, appendix A.2.2).

    Far fewer words have an antonym than a synonym. Both variants change as many words as the scarcer kind allows, or
    a scorer could win by counting edits.
    """
    tables = (load_table(SYNSETS), load_table(ANTONYMS))
    made: list[tuple[Pair, bool, int]] = []
    words, available, replaced = 0, np.zeros(2), np.zeros(len(RATES))
    for string, row in zip(texts, rows, strict=True):
        text, draw = Text.split([string]), random.Random(f"{seed}-{row}")
        slots = [[i for i, word in enumerate(text.words) if fold(word) in table] for table in tables]
        if not all(slots):
            continue
        words, available = words + len(text.words), available + list(map(len, slots))
        for place, rate in enumerate(RATES):
            replaced[place] += (count := min(max(1, round(rate * len(text.words))), *map(len, slots)))
            for same, table, its_slots in zip((True, False), tables, slots, strict=True):
                made.append(((string, _edited(text, draw.sample(its_slots, count), table, draw)), same, row))
    if not made:
        raise A2TError(f"No text of {name} has a word with a synonym and one with an antonym. Give English texts.")
    pairs, kept, sources = zip(*made, strict=True)
    about = {
        "texts": len(texts),
        "texts_used": len(set(sources)),
        "words_with_synonyms": available[0] / words,
        "words_with_antonyms": available[1] / words,
        "words_replaced": {f"{rate:.0%}": count / words for rate, count in zip(RATES, replaced, strict=True)},
    }
    return PairSet(list(pairs), np.array(kept), np.array(sources), about)


def _edited(text: Text, indices: list[int], table: Table, draw: random.Random) -> str:
    for index in indices:
        word = text.words[index]
        text = text.swap(index, match_case(draw.choice(table[fold(word)]), word))
    return text.joined
