"""Estimates with 95% intervals, and paired tests. Every array is [runs, rows]: one run for each seed of a model."""

import math
from typing import Any

import numpy as np
from scipy import stats

LEVEL = 0.05

Estimate = dict[str, Any]
Part = tuple[float, int]  # A variance, and its degrees of freedom.


def estimate(values: np.ndarray, among: np.ndarray | None = None) -> Estimate | None:
    """The mean over runs of each run's mean over the rows `among`, or None if there is no such row.

    `spread` is the standard deviation over runs. Yes-or-no values get Wilson's interval, or a wider one.
    """
    among = np.ones(values.shape, bool) if among is None else among
    values, among = values[among.any(1)], among[among.any(1)]
    if not len(values):
        return None
    each, rows = _means(values, among), float(among.sum(1).mean())
    value = float(each.mean())
    reach, _ = _student(value, [_over_rows(_influence(values, among)[among.any(0)]), *_over_seeds(each)])
    low, high = value - reach, value + reach
    if values.dtype == bool:
        least, most = wilson(value, rows)
        low, high = (least, most) if len(each) == 1 else (max(0.0, min(low, least)), min(1.0, max(high, most)))
    spread = float(each.std(ddof=1)) if len(each) > 1 else None
    return {"value": value, "low": low, "high": high, "spread": spread, "rows": round(rows)}


def difference(first: np.ndarray, second: np.ndarray) -> Estimate | None:
    """`second` less `first`, on the same rows.

    One run of each with yes-or-no values gets McNemar's exact test. Otherwise it is the paired t-test, to whose
    variance several seeds add their own, as in Welch's test. The interval leaves out 0 exactly when p is significant.
    """
    if not (rows := first.shape[1]):
        return None
    gaps = second.mean(0) - first.mean(0)
    gaps[abs(gaps) < 1e-12] = 0
    value, seeds = float(gaps.mean()), [*_over_seeds(first.mean(1)), *_over_seeds(second.mean(1))]
    reach, p = _student(value, [_over_rows((gaps - value) / rows), *seeds])
    low, high, shares = value - reach, value + reach, first.dtype == second.dtype == bool
    if not reach or (shares and not seeds):  # Without a reach, all rows and seeds agree, as a few may by chance.
        if shares:
            low, high = agresti_min(float(gaps.clip(0).sum()), float(-gaps.clip(None, 0).sum()), rows)
        p, least, most = _sign_test(gaps)
        if (low > 0 or high < 0) != (p < LEVEL):  # That interval is approximate, so the exact one decides near 0.
            low, high = (least, high) if value > 0 else (low, most)
    if shares:
        low, high = max(-1.0, low), min(1.0, high)
    return {"value": value, "low": low, "high": high, "p": p, "significant": p < LEVEL}


def relative_change(first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray]) -> Estimate | None:
    """The paper's Δ%, as a share. Each argument is (values, among).

    The interval is recovered from the two shares' own (Donner and Zou, 2012), and so holds for small counts too.
    """
    before, after = estimate(*first), estimate(*second)
    if not before or not after or not before["value"]:
        return None
    correlation = 0.0
    if len(first[0]) == len(second[0]) == 1:
        x, y = _influence(*first), _influence(*second)
        correlation = float(x @ y / math.sqrt((x @ x) * (y @ y))) if x.any() and y.any() else 0.0

    def lowest(top: Estimate, bottom: Estimate) -> float:
        a, b, least, most = top["value"], bottom["value"], top["low"], bottom["high"]
        middle, own = a * b - correlation * (a - least) * (most - b), least * (2 * a - least)
        return own / (middle + math.sqrt(max(0, middle**2 - own * most * (2 * b - most)))) if own else 0.0

    high = 1 / inverse - 1 if (inverse := lowest(before, after)) else None
    return {"value": after["value"] / before["value"] - 1, "low": lowest(after, before) - 1, "high": high}


def wilson(share: float, rows: float) -> tuple[float, float]:
    z = float(stats.norm.ppf(1 - LEVEL / 2))
    centre, reach = share + z**2 / (2 * rows), z * math.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2))
    low, high = ((centre + side * reach) / (1 + z**2 / rows) for side in (-1, 1))
    return low if share > 0 else 0.0, high if share < 1 else 1.0  # Rounding would put the share outside.


def agresti_min(gained: float, lost: float, rows: int) -> tuple[float, float]:
    """Agresti and Min (2005): Wald's interval for paired shares, after adding a half to each of the four cells."""
    count = rows + 2
    centre = (gained - lost) / count
    reach = float(stats.norm.ppf(1 - LEVEL / 2)) * math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / count) / count
    return centre - reach, centre + reach


def _sign_test(gaps: np.ndarray) -> tuple[float, float, float]:
    """The exact p, and the interval of the mean gap that goes with it, given how many rows differ."""
    if not gaps.any():
        return 1.0, 0.0, 0.0
    test, size = stats.binomtest(int((gaps > 0).sum()), int(np.count_nonzero(gaps))), float(abs(gaps).mean())
    least, most = (size * (2 * float(share) - 1) for share in test.proportion_ci(1 - LEVEL))
    return float(test.pvalue), least, most


def _means(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.where(among, values, 0).sum(1) / among.sum(1)


def _influence(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """What each row adds to the estimate's error."""
    return (np.where(among, values - _means(values, among)[:, None], 0) / among.sum(1, keepdims=True)).mean(0)


def _over_rows(influence: np.ndarray) -> Part:
    rows = len(influence)
    return (float(influence @ influence) * rows / (rows - 1), rows - 1) if rows > 1 else (0.0, 1)


def _over_seeds(means: np.ndarray) -> list[Part]:
    return [(float(means.var(ddof=1)) / len(means), len(means) - 1)] if len(means) > 1 else []


def _student(value: float, parts: list[Part]) -> tuple[float, float]:
    """Half the interval's width, and the two-sided p-value, on Satterthwaite's degrees of freedom."""
    variance = sum(part for part, _ in parts)
    if variance < 1e-24:
        return 0.0, 1.0
    freedom = variance**2 / sum(part**2 / degrees for part, degrees in parts)
    error = math.sqrt(variance)
    return float(stats.t.ppf(1 - LEVEL / 2, freedom)) * error, float(2 * stats.t.sf(abs(value) / error, freedom))
