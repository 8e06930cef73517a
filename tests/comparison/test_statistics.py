"""Estimates and tests, against SciPy and values that are worked out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from textattack_a2t.comparison.statistics import (
    difference,
    estimate,
    relative_change,
    rows_to_narrow,
    rows_to_show,
    unpaired_difference,
)


def paired(both, lost, gained, neither):
    cells = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [both, lost, gained, neither], 0).astype(bool)
    return cells.T[:1], cells.T[1:]


def excludes_zero(found):
    return found.low is not None and (found.low > 0 or found.high < 0)


def test_a_rate_has_wilsons_interval():
    found = estimate(np.arange(300)[None] < 81, np.arange(300)[None] < 263)
    # Newcombe's (1998) first example.
    assert [found.value, found.low, found.high] == pytest.approx([81 / 263, 0.2553, 0.3662], abs=5e-5)
    assert (found.rows, found.spread) == (263, None)
    assert estimate(np.ones((1, 3), bool), np.zeros((1, 3), bool)) is None


def test_intervals_against_scipy():
    values = np.random.default_rng(1).exponential(size=40)
    found = estimate(values[None])
    assert [found.low, found.high] == pytest.approx(list(stats.ttest_1samp(values, 0).confidence_interval()))
    for right in (0, 3, 20):
        for seeds in (1, 3):  # Seeds that agree are no more rows.
            found = estimate(np.tile(np.arange(20) < right, (seeds, 1)))
            expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
            assert found.high == pytest.approx(expected.high)
            assert found.low <= expected.low + 1e-9


@pytest.mark.parametrize(("lost", "gained", "p"), [(1, 9, 22 / 1024), (3, 7, 352 / 1024), (0, 0, 1), (5, 5, 1)])
def test_yes_or_no_values_get_mcnemars_exact_test(lost, gained, p):
    found = difference(*paired(50, lost, gained, 50 - lost - gained))
    assert (found.value, found.p) == pytest.approx(((gained - lost) / 100, p))
    assert found.significant == (p < 0.05)
    half = 1.959964 * np.sqrt(lost + gained + 1 - (gained - lost) ** 2 / 102)
    assert [found.low, found.high] == pytest.approx([(gained - lost + sign * half) / 102 for sign in (-1, 1)])


@pytest.mark.parametrize("rows", [16, 1000])
def test_the_interval_and_p_agree(rows):
    for lost, gained in ((lost, count - lost) for count in range(17) for lost in range(count + 1)):
        found = difference(*paired(rows - lost - gained, lost, gained, 0))
        assert found.significant == excludes_zero(found)
        assert found.low <= found.value <= found.high or rows in (lost, gained)


def test_a_borderline_interval_ends_where_the_exact_one_does():
    # Clopper and Pearson's lower limit for 9 of 11 is 0.4822, and 11 rows of 100 differ.
    assert difference(*paired(50, 2, 9, 39)).low == pytest.approx(0.11 * (2 * 0.4822 - 1), abs=2e-5)


@pytest.mark.parametrize("kind", [bool, float])
@pytest.mark.parametrize(("rows", "p"), [(1, 1), (5, 1 / 16), (6, 1 / 32)])
def test_rows_and_seeds_that_all_agree_get_the_sign_test(kind, rows, p):
    found = difference(np.zeros((2, rows), kind), np.ones((3, rows), kind))
    assert (found.p, excludes_zero(found)) == (pytest.approx(p), p < 0.05)


@settings(max_examples=100)
@given(st.integers(2, 30), st.integers(1, 3), st.integers(1, 3), st.integers(0, 2**16))
def test_any_small_counts_give_sound_figures(rows, seeds, other_seeds, seed):
    draw = np.random.default_rng(seed)

    def outcomes(seeds):
        tried = draw.random((seeds, rows)) < draw.choice([0.5, 1])
        return tried & (draw.random((seeds, rows)) < draw.choice([0, 0.1, 0.5, 1])), tried

    first, second = outcomes(seeds), outcomes(other_seeds)
    for share in filter(None, (estimate(*first), estimate(*second))):
        assert share.low is None or 0 <= share.low <= share.value <= share.high <= 1
    change = relative_change(first, second)
    if change and change.low is not None:
        assert -1 <= change.low <= change.value <= (np.inf if change.high is None else change.high)
    found = difference(first[0], second[0])
    assert -1 <= found.low <= found.high <= 1 and found.significant == excludes_zero(found)


def test_other_values_get_the_paired_t_test():
    before, gaps = np.random.default_rng(2).normal([[0], [0.1]], size=(2, 300))
    found, expected = difference(before[None], (before + gaps)[None]), stats.ttest_rel(before + gaps, before)
    assert [found.p, found.low, found.high] == pytest.approx([expected.pvalue, *expected.confidence_interval()])


def test_seeds_get_welchs_test():
    first, second = np.array([0.5, 0.52, 0.47]), np.array([0.55, 0.7, 0.62, 0.6])
    found = difference(*(np.tile(means[:, None], 50) for means in (first, second)))
    assert found.p == pytest.approx(stats.ttest_ind(second, first, equal_var=False).pvalue)
    found = estimate(np.arange(500) < np.array([[240], [250], [400]]))
    assert (found.value, found.spread) == pytest.approx((1.78 / 3, stats.tstd([0.48, 0.5, 0.8])))


@pytest.mark.parametrize("seeds", [2, 3])
def test_the_luck_of_seeds_is_seldom_called_significant(seeds):
    draw = np.random.default_rng(0)
    trials = draw.random((400, 1, 1, 300)) < draw.normal(0.5, 0.05, (400, 2, seeds, 1))
    assert np.mean([difference(*trial).significant for trial in trials]) < 0.08


def test_the_relative_change_is_the_papers():
    rows = np.arange(1000)[None]
    before, after = rows < 429, (rows >= 320) & (rows < 447)  # Table 4: 42.9, 12.7, −70.4
    found = relative_change((before, rows >= 0), (after, rows >= 0))
    expected = stats.bootstrap(
        (before[0], after[0]), lambda a, b: b.mean() / a.mean() - 1, paired=True, n_resamples=2000, random_state=0
    )
    assert found.value == pytest.approx(-0.704, abs=5e-4)
    assert [found.low, found.high] == pytest.approx(list(expected.confidence_interval), abs=0.008)
    assert relative_change((rows < 0, rows < 9), (rows < 1, rows < 9)) is None
    assert relative_change((rows < 1, rows < 20), (rows < 0, rows < 20)).high > 0  # One success against none.


def test_one_example_gives_no_interval():
    one_of_three = np.array([[True, False, False]])
    for found in (estimate(np.array([[6.2]])), estimate(one_of_three, one_of_three), estimate(np.full((1, 3), 6.2))):
        assert (found.low, found.high) == (None, None)
    assert difference(np.array([[1.0]]), np.array([[6.2]])).low is None


def test_an_unpaired_difference_is_newcombes():
    # His (1998) example: 56 of 70 against 48 of 80.
    first, second = estimate(np.arange(80)[None] < 48), estimate(np.arange(70)[None] < 56)
    found = unpaired_difference(first, second)
    assert [found.value, found.low, found.high] == pytest.approx([0.2, 0.0524, 0.3339], abs=1e-4)
    assert found.significant and not unpaired_difference(first, first).significant


def test_the_rows_that_are_said_to_be_needed_usually_show_the_difference():
    draw = np.random.default_rng(0)
    trials = [difference(*paired(*draw.multinomial(rows_to_show(0.1), [0.4, 0.05, 0.15, 0.4]))) for _ in range(200)]
    assert 0.7 < np.mean([trial.significant for trial in trials]) < 0.9
    assert rows_to_narrow(difference(*paired(400, 100, 100, 400)), 1000, 0.1) == rows_to_show(0.1)
