"""All the scores of one audit, from which its summary and its page are made."""

from dataclasses import dataclass

import numpy as np

from textattack_a2t.audit.second_order import BestSwap
from textattack_a2t.audit.sets import PairSet


@dataclass(frozen=True)
class Measurements:
    """The pairs and texts of an audit, with what each scorer made of them."""

    sets: dict[str, PairSet]
    scores: dict[str, dict[str, np.ndarray]]  # By scorer and then by set, one for each pair.
    texts: list[str]  # Those from which the adversarial set was made, if there is one.
    best_swaps: dict[str, list[BestSwap]]  # By scorer, one for each text.

    def changed_scores(self, scorer: str, key: str) -> np.ndarray:
        """Return a scorer's scores of the pairs in a set that change the meaning."""
        return self.scores[scorer][key][~self.sets[key].same]
