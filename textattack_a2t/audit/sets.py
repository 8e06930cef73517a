"""Pairs of texts that are known to keep or to change the meaning."""

import random
from collections import Counter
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

ADVERSARIAL = "adversarial"  # The name of the set that is made from texts.
RATES = (0.1, 0.2, 0.3, 0.4, 0.5)  # The shares of its words that are asked to be replaced.


@dataclass
class PairSet:
    """Pairs of an original and an edited text. `about` goes into the summary."""

    pairs: list[Pair]
    same: np.ndarray  # Whether each pair keeps the meaning.
    rows: np.ndarray  # The row that each comes from.
    about: dict[str, Any] = field(default_factory=dict)

    def closeness(self) -> np.ndarray:
        """Return for each pair what a scorer would say if it only counted the words that differ."""
        return np.array([Levenshtein.normalized_similarity(_words(one), _words(other)) for one, other in self.pairs])


def _words(text: str) -> list[str]:
    return [fold(word) for word in Text.split([text]).words]


def labelled_set(name: str, pairs: list[Pair], labels: Sequence[int], rows: Sequence[int]) -> PairSet:
    """Return a set of pairs from the source `name`, in which the label 1 says that the meaning is kept."""
    if len(set(labels)) < 2:
        raise A2TError(f"The sample of {name} holds one class. It needs pairs that mean the same (1) and not (0).")
    return PairSet(pairs, np.array(labels) == 1, np.array(rows), {"source": name})


def adversarial_set(name: str, texts: Sequence[str], rows: Sequence[int], seed: int) -> PairSet:
    """Return, for each text and rate, one variant with synonyms and one with antonyms (Morris, 2020, appendix A.2.2).

    Far fewer words have an antonym than a synonym. Both variants change as many words as the scarcer kind allows, or
    a scorer could win by counting edits.
    """
    synonyms = load_table(SYNSETS)
    antonyms = load_table(ANTONYMS)
    pairs: list[Pair] = []
    same: list[bool] = []
    sources: list[int] = []
    words: Counter[str] = Counter()
    replaced: Counter[float] = Counter()
    for string, row in zip(texts, rows, strict=True):
        text = Text.split([string])
        with_synonyms = [index for index, word in enumerate(text.words) if fold(word) in synonyms]
        with_antonyms = [index for index, word in enumerate(text.words) if fold(word) in antonyms]
        if not with_synonyms or not with_antonyms:
            continue
        words.update(all=len(text.words), with_synonyms=len(with_synonyms), with_antonyms=len(with_antonyms))
        draw = random.Random(f"{seed}-{row}")
        for rate in RATES:
            asked = max(1, round(rate * len(text.words)))
            count = min(asked, len(with_synonyms), len(with_antonyms))
            replaced[rate] += count
            pairs.append((string, _edited(text, draw.sample(with_synonyms, count), synonyms, draw)))
            pairs.append((string, _edited(text, draw.sample(with_antonyms, count), antonyms, draw)))
            same += [True, False]
            sources += [row, row]
    if not pairs:
        raise A2TError(f"No text of {name} has a word with a synonym and one with an antonym. Give English texts.")
    about = {
        "texts": len(texts),
        "texts_used": len(set(sources)),
        "words_with_synonyms": words["with_synonyms"] / words["all"],
        "words_with_antonyms": words["with_antonyms"] / words["all"],
        "words_replaced": {f"{rate:.0%}": replaced[rate] / words["all"] for rate in RATES},
        "source": name,
    }
    return PairSet(pairs, np.array(same), np.array(sources), about)


def _edited(text: Text, indices: list[int], table: Table, draw: random.Random) -> str:
    """Return the text with each of these words replaced by one of its entries in the table."""
    for index in indices:
        word = text.words[index]
        text = text.swap(index, match_case(draw.choice(table[fold(word)]), word))
    return text.joined
