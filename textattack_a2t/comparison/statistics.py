"""Estimates with 95% intervals, and paired tests. Every array is [runs, rows]: one run for each seed of a model."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

LEVEL = 0.05
_Z = NormalDist().inv_cdf(1 - LEVEL / 2)
_Z_WITH_POWER = _Z + NormalDist().inv_cdf(0.8)  # A true difference of this many errors is found four times in five.
_USUAL_DISAGREEMENT = 0.2  # The share of rows on which two models are assumed to differ, before any has been attacked.


@dataclass(frozen=True)
class Estimate:
    """A mean over rows, with its 95% interval. `low` and `high` are None where the rows give no interval."""

    value: float
    low: float | None
    high: float | None
    spread: float | None  # The standard deviation over seeds.
    rows: int


@dataclass(frozen=True)
class Difference:
    """One model's figure less another's, with its 95% interval. The interval leaves out 0 exactly if `significant`."""

    value: float
    low: float | None
    high: float | None
    p: float
    significant: bool


@dataclass(frozen=True)
class RelativeChange:
    """The paper's Δ%, as a share. `high` alone is None where the interval has no upper end."""

    value: float
    low: float | None
    high: float | None


class _Variance(NamedTuple):
    """One source of error in an estimate."""

    value: float
    degrees_of_freedom: int


def estimate(values: np.ndarray, among: np.ndarray | None = None) -> Estimate | None:
    """Return the mean over runs of each run's mean over the rows `among`, or None if there is no such row.

    Yes-or-no values get Wilson's interval, or a wider one if seeds differ. Other values get Student's.
    """
    if among is None:
        among = np.ones(values.shape, bool)
    values = values[among.any(1)]
    among = among[among.any(1)]
    if not len(values):
        return None
    means = _means(values, among)
    value = float(means.mean())
    rows = float(among.sum(1).mean())
    spread = float(means.std(ddof=1)) if len(means) > 1 else None
    margin, _ = _student(value, [_over_rows(_influence(values, among)[among.any(0)]), *_over_seeds(means)])
    if among.any(0).sum() < 2:
        return Estimate(value, None, None, spread, round(rows))
    if values.dtype == bool:
        low, high = wilson(value, rows)
        if len(means) > 1:
            low = max(0.0, min(low, value - margin))
            high = min(1.0, max(high, value + margin))
        return Estimate(value, low, high, spread, round(rows))
    if not margin:  # Values that all agree say nothing of how far others might be.
        return Estimate(value, None, None, spread, round(rows))
    return Estimate(value, value - margin, value + margin, spread, round(rows))


def difference(first: np.ndarray, second: np.ndarray) -> Difference | None:
    """Return `second` less `first` on the same rows, or None if there are no rows.

    One run of each with yes-or-no values gets McNemar's exact test. Otherwise it is the paired t-test, to whose
    variance several seeds add their own, as in Welch's test.
    """
    rows = first.shape[1]
    if not rows:
        return None
    gaps = second.mean(0) - first.mean(0)
    gaps[abs(gaps) < 1e-12] = 0
    value = float(gaps.mean())
    if rows == 1:
        return Difference(value, None, None, 1.0, False)
    are_shares = first.dtype == second.dtype == bool
    seeds = [*_over_seeds(first.mean(1)), *_over_seeds(second.mean(1))]
    margin, p = _student(value, [_over_rows((gaps - value) / rows), *seeds])
    low, high = value - margin, value + margin
    if not margin or (are_shares and not seeds):  # With no margin, all rows and seeds agree, as a few may by chance.
        if are_shares:
            low, high = agresti_min(float(gaps.clip(0).sum()), float(-gaps.clip(None, 0).sum()), rows)
        p, exact_low, exact_high = _sign_test(gaps)
        if (low > 0 or high < 0) != (p < LEVEL):  # That interval is approximate, so the exact one decides near 0.
            if value > 0:
                low = exact_low
            else:
                high = exact_high
    if are_shares:
        low, high = max(-1.0, low), min(1.0, high)
    return Difference(value, low, high, p, p < LEVEL)


def unpaired_difference(first: Estimate, second: Estimate) -> Difference:
    """Return `second` less `first` from their intervals alone, by Newcombe's (1998) method.

    This is for a model of which only a summary is left. The interval is wider than that of a paired test.
    """
    value = second.value - first.value
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Difference(value, None, None, 1.0, False)
    below = math.hypot(second.value - second.low, first.high - first.value)
    above = math.hypot(second.high - second.value, first.value - first.low)
    towards_zero = below if value > 0 else above
    p = 2 * NormalDist().cdf(-_Z * abs(value) / towards_zero) if value else 1.0
    return Difference(value, value - below, value + above, p, p < LEVEL)


def relative_change(
    first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray]
) -> RelativeChange | None:
    """Return the change from one share to another, as a share of the first. Each argument is (values, among).

    The interval is recovered from the two shares' own (Donner and Zou, 2012), and so holds for small counts too.
    """
    before, after = estimate(*first), estimate(*second)
    if not before or not after or not before.value:
        return None
    value = after.value / before.value - 1
    if before.low is None or after.low is None:
        return RelativeChange(value, None, None)
    correlation = 0.0
    if len(first[0]) == len(second[0]) == 1:
        x, y = _influence(*first), _influence(*second)
        if x.any() and y.any():
            correlation = float(x @ y / math.sqrt((x @ x) * (y @ y)))
    inverse = _lowest_ratio(before, after, correlation)
    high = 1 / inverse - 1 if inverse else None
    return RelativeChange(value, _lowest_ratio(after, before, correlation) - 1, high)


def smallest_visible_difference(rows: int) -> float:
    """Return the smallest true difference between two models' shares that this many rows usually show."""
    return min(1.0, _Z_WITH_POWER * math.sqrt(_USUAL_DISAGREEMENT / rows))


def rows_to_show(size: float) -> int:
    """Return about how many rows usually show a true difference of this size between two models' shares."""
    return _rounded_up(_USUAL_DISAGREEMENT * (_Z_WITH_POWER / size) ** 2)


def rows_to_narrow(measured: Difference, rows: int, size: float) -> int:
    """Return about how many rows would show a difference of this size, going by the interval that `rows` gave."""
    if measured.low is None or measured.high is None:
        return rows_to_show(size)
    error = (measured.high - measured.low) / (2 * _Z)
    return _rounded_up(rows * (_Z_WITH_POWER * error / size) ** 2)


def wilson(share: float, rows: float) -> tuple[float, float]:
    """Return Wilson's interval for a share. The count need not be whole, since it may be a mean over seeds."""
    centre = share + _Z**2 / (2 * rows)
    margin = _Z * math.sqrt(share * (1 - share) / rows + _Z**2 / (4 * rows**2))
    scale = 1 + _Z**2 / rows
    # At 0 and 1, rounding would put the share outside its interval.
    low = (centre - margin) / scale if share > 0 else 0.0
    high = (centre + margin) / scale if share < 1 else 1.0
    return low, high


def agresti_min(gained: float, lost: float, rows: int) -> tuple[float, float]:
    """Return Agresti and Min's (2005) interval for paired shares: Wald's, after adding a half to each of the cells."""
    count = rows + 2
    centre = (gained - lost) / count
    margin = _Z * math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / count) / count
    return centre - margin, centre + margin


def _rounded_up(count: float) -> int:
    """Round a number of rows up to two significant digits."""
    step = 10 ** max(0, math.floor(math.log10(max(count, 1))) - 1)
    return math.ceil(count / step) * step


def _lowest_ratio(top: Estimate, bottom: Estimate, correlation: float) -> float:
    """Return the lower end of the interval of one share divided by another."""
    assert top.low is not None and bottom.high is not None
    middle = top.value * bottom.value - correlation * (top.value - top.low) * (bottom.high - bottom.value)
    of_top = top.low * (2 * top.value - top.low)
    of_bottom = bottom.high * (2 * bottom.value - bottom.high)
    return of_top / (middle + math.sqrt(max(0, middle**2 - of_top * of_bottom))) if of_top else 0.0


def _sign_test(gaps: np.ndarray) -> tuple[float, float, float]:
    """Return the exact p, and the interval of the mean gap that goes with it, given how many rows differ."""
    from scipy import stats  # It is slow to import, and every command's help imports this module.

    if not gaps.any():
        return 1.0, 0.0, 0.0
    test = stats.binomtest(int((gaps > 0).sum()), int(np.count_nonzero(gaps)))
    size = float(abs(gaps).mean())
    low, high = (size * (2 * float(share) - 1) for share in test.proportion_ci(1 - LEVEL))
    return float(test.pvalue), low, high


def _means(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Return each run's mean over the rows `among`."""
    return np.where(among, values, 0).sum(1) / among.sum(1)


def _influence(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Return what each row adds to the estimate's error."""
    return (np.where(among, values - _means(values, among)[:, None], 0) / among.sum(1, keepdims=True)).mean(0)


def _over_rows(influence: np.ndarray) -> _Variance:
    """Return the variance that comes from the choice of rows."""
    rows = len(influence)
    if rows < 2:
        return _Variance(0.0, 1)
    return _Variance(float(influence @ influence) * rows / (rows - 1), rows - 1)


def _over_seeds(means: np.ndarray) -> list[_Variance]:
    """Return the variance that comes from the choice of seeds, if there are several."""
    if len(means) < 2:
        return []
    return [_Variance(float(means.var(ddof=1)) / len(means), len(means) - 1)]


def _student(value: float, parts: list[_Variance]) -> tuple[float, float]:
    """Return half the interval's width and the two-sided p-value, on Satterthwaite's degrees of freedom."""
    from scipy import stats

    variance = sum(part.value for part in parts)
    if variance < 1e-24:
        return 0.0, 1.0
    freedom = variance**2 / sum(part.value**2 / part.degrees_of_freedom for part in parts)
    error = math.sqrt(variance)
    return float(stats.t.ppf(1 - LEVEL / 2, freedom)) * error, float(2 * stats.t.sf(abs(value) / error, freedom))
