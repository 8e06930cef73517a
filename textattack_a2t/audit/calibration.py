"""ROC curves, their areas, and thresholds. A pair passes if its score is at least the threshold."""

import math
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from textattack_a2t.audit.sets import PairSet

_RESAMPLES = 1000


def auc(scores: np.ndarray, pairs: PairSet) -> dict[str, Any]:
    """Return the area under the ROC curve, with a 95% interval from the bootstrap.

    Whole rows are resampled, since the variants of one text are not independent.
    """
    _, row_of_pair = np.unique(pairs.rows, return_inverse=True)
    _, rank_of_pair = np.unique(scores, return_inverse=True)
    rows = row_of_pair.max() + 1
    generator = np.random.default_rng(0)
    areas = []
    for _ in range(_RESAMPLES):
        times_drawn = np.bincount(generator.integers(rows, size=rows), minlength=rows)[row_of_pair]
        # How many pairs of each kind have each score, from the lowest up.
        same = np.bincount(rank_of_pair, times_drawn * pairs.same)
        changed = np.bincount(rank_of_pair, times_drawn * ~pairs.same)
        if same.any() and changed.any():
            changed_below = changed.cumsum() - changed / 2  # A tie counts as a half.
            areas.append(same @ changed_below / (same.sum() * changed.sum()))
    low, high = np.percentile(areas, [2.5, 97.5])
    return {"auc": float(roc_auc_score(pairs.same, scores)), "low": float(low), "high": float(high)}


def threshold_for(changed: np.ndarray, share: float) -> float:
    """Return the lowest threshold, to four places, that passes at most `share` of these scores."""
    allowed = math.floor(round(share * len(changed), 9))
    if allowed >= len(changed):
        return math.floor(changed.min() * 1e4) / 1e4
    highest_refused = np.sort(changed)[::-1][allowed]
    return (math.floor(round(highest_refused * 1e4, 6)) + 1) / 1e4


def at_threshold(scores: np.ndarray, pairs: PairSet, threshold: float) -> dict[str, float]:
    """Return the shares of the pairs that keep the meaning, and of those that change it, which a threshold passes."""
    passed = scores >= threshold
    return {
        "threshold": threshold,
        "same_let_through": float(passed[pairs.same].mean()),
        "changed_let_through": float(passed[~pairs.same].mean()),
    }
