"""Estimates with 95% intervals, and paired tests. Every array is [runs, rows]: one run for each seed of a model."""

import math
from typing import Any

import numpy as np
from scipy import stats

LEVEL = 0.05
RESAMPLES = 2000
_BLOCK = 100

Estimate = dict[str, Any]


def estimate(values: np.ndarray, among: np.ndarray | None = None) -> Estimate | None:
    """The mean over runs of each run's mean over the rows `among`, or None if a run has no such row.

    `spread` is the standard deviation over runs. One run of yes-or-no values gets Wilson's interval.
    """
    among = np.ones(values.shape, bool) if among is None else among
    if not among.any(1).all():
        return None
    each = _means(values, among)
    if values.dtype == bool and len(values) == 1:
        low, high = stats.binomtest(int(values[among].sum()), int(among.sum())).proportion_ci(1 - LEVEL, "wilson")
    else:
        low, high = _percentiles(_resampled(values, among, side=0))
    spread = float(each.std(ddof=1)) if len(each) > 1 else None
    rows = round(float(among.sum(1).mean()))
    return {"value": float(each.mean()), "low": float(low), "high": float(high), "spread": spread, "rows": rows}


def difference(first: np.ndarray, second: np.ndarray) -> Estimate | None:
    """`second` less `first`, on the same rows.

    With several runs, the interval covers the choice of seeds too, and must exclude zero for a difference to count.
    """
    if not first.shape[1]:
        return None
    gaps = second.mean(0) - first.mean(0)
    single = len(first) == len(second) == 1
    if single and first.dtype == second.dtype == bool:
        low, high = agresti_min(int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps))
    else:
        after, before = (_resampled(x, np.ones(x.shape, bool), side) for side, x in enumerate((second, first)))
        low, high = _percentiles(after - before)
    p = sign_flip_p(gaps)
    significant = bool(p < LEVEL and (single or low > 0 or high < 0))
    return {"value": float(gaps.mean()), "low": low, "high": high, "p": p, "significant": significant}


def relative_change(first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray]) -> Estimate | None:
    """The paper's Δ%, as a share. Each argument is (values, among)."""
    if not (first[0] & first[1]).any() or not all(among.any(1).all() for _, among in (first, second)):
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = _percentiles(_resampled(*second, side=0) / _resampled(*first, side=1) - 1)
    return {"value": float(_means(*second).mean() / _means(*first).mean() - 1), "low": low, "high": high}


def sign_flip_p(gaps: np.ndarray) -> float:
    """The two-sided paired permutation test. For yes-or-no values it is McNemar's exact test."""
    gaps = gaps[np.abs(gaps) > 1e-12]
    if not len(gaps):
        return 1.0
    if np.allclose(np.abs(gaps), abs(gaps[0])):
        return float(stats.binomtest(int((gaps > 0).sum()), len(gaps)).pvalue)
    test = stats.permutation_test((gaps,), np.mean, permutation_type="samples", batch=_BLOCK, random_state=0)
    return float(test.pvalue)


def agresti_min(gained: int, lost: int, rows: int) -> tuple[float, float]:
    """Agresti and Min (2005): Wald's interval for paired shares, after adding a half to each of the four cells."""
    count = rows + 2
    centre = (gained - lost) / count
    reach = float(stats.norm.ppf(1 - LEVEL / 2)) * math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / count) / count
    return max(-1.0, centre - reach), min(1.0, centre + reach)


def _means(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.where(among, values, 0).sum(1) / among.sum(1)


def _resampled(values: np.ndarray, among: np.ndarray, side: int) -> np.ndarray:
    """The bootstrap of `estimate`. Every call draws the same rows, which pairs them, and each side its own runs."""
    runs, rows = values.shape
    draw, totals = np.random.default_rng(0), np.where(among, values, 0).astype(float)
    blocks = []
    for _ in range(RESAMPLES // _BLOCK):
        weights = draw.multinomial(rows, np.full(rows, 1 / rows), _BLOCK).astype(float)
        with np.errstate(invalid="ignore"):
            blocks.append((weights @ totals.T) / (weights @ among.T))
    chosen = np.random.default_rng(1 + side).integers(runs, size=(RESAMPLES, runs))
    return np.take_along_axis(np.concatenate(blocks), chosen, 1).mean(1)


def _percentiles(samples: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(samples[np.isfinite(samples)], [50 * LEVEL, 100 - 50 * LEVEL])
    return float(low), float(high)
