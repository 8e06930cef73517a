"""ROC curves, their areas, and thresholds. A pair passes if its score is at least the threshold."""

import math
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from textattack_a2t.audit.sets import PairSet

_RESAMPLES = 1000


def auc(scores: np.ndarray, pairs: PairSet) -> dict[str, Any]:
    """With a 95% interval from resampling rows, since the variants of one text are not independent."""
    _, source = np.unique(pairs.rows, return_inverse=True)
    _, rank = np.unique(scores, return_inverse=True)
    draw, count, areas = np.random.default_rng(0), source.max() + 1, []
    for _ in range(_RESAMPLES):
        weights = np.bincount(draw.integers(count, size=count), minlength=count)[source]
        same, changed = (np.bincount(rank, weights * kind) for kind in (pairs.same, ~pairs.same))
        if same.any() and changed.any():
            areas.append(same @ (changed.cumsum() - changed / 2) / (same.sum() * changed.sum()))
    low, high = np.percentile(areas, [2.5, 97.5])
    return {"auc": float(roc_auc_score(pairs.same, scores)), "low": float(low), "high": float(high)}


def threshold_for(changed: np.ndarray, share: float) -> float:
    """The lowest threshold, to four places, that passes at most `share` of these scores."""
    allowed = math.floor(round(share * len(changed), 9))
    if allowed >= len(changed):
        return math.floor(changed.min() * 1e4) / 1e4
    return (math.floor(round(np.sort(changed)[::-1][allowed] * 1e4, 6)) + 1) / 1e4


def at_threshold(scores: np.ndarray, pairs: PairSet, threshold: float) -> dict[str, float]:
    passed = scores >= threshold
    return {
        "threshold": threshold,
        "same_let_through": float(passed[pairs.same].mean()),
        "changed_let_through": float(passed[~pairs.same].mean()),
    }
