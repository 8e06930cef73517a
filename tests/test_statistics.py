"""Against SciPy, scikit-learn and values that are worked out by hand."""

import numpy as np
import pytest
import torch
from scipy import stats

from textattack_a2t.engine.text import Text
from textattack_a2t.evaluation.interpretability import aopc, lime
from textattack_a2t.evaluation.statistics import difference, estimate, relative_change


def paired(both, lost, gained, neither):
    cells = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [both, lost, gained, neither], 0).astype(bool)
    return cells.T[:1], cells.T[1:]


def test_a_rate_has_wilsons_interval():
    found = estimate(np.arange(300)[None] < 81, np.arange(300)[None] < 263)
    # Newcombe's (1998) first example.
    assert [found[key] for key in ("value", "low", "high")] == pytest.approx([81 / 263, 0.2553, 0.3662], abs=5e-5)
    assert (found["rows"], found["spread"]) == (263, None)
    assert estimate(np.ones((1, 3), bool), np.zeros((1, 3), bool)) is None


def test_intervals_against_scipy():
    values = np.random.default_rng(1).exponential(size=40)
    found = estimate(values[None])
    assert [found["low"], found["high"]] == pytest.approx(list(stats.ttest_1samp(values, 0).confidence_interval()))
    for right in (0, 3, 20):
        for seeds in (1, 3):  # Seeds that agree are no more rows.
            found = estimate(np.tile(np.arange(20) < right, (seeds, 1)))
            expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
            assert found["high"] == pytest.approx(expected.high)
            assert found["low"] <= expected.low + 1e-9


@pytest.mark.parametrize(("lost", "gained", "p"), [(1, 9, 22 / 1024), (2, 8, 112 / 1024), (0, 0, 1), (5, 5, 1)])
def test_yes_or_no_values_get_mcnemars_exact_test(lost, gained, p):
    found = difference(*paired(50, lost, gained, 50 - lost - gained))
    assert (found["value"], found["p"]) == pytest.approx(((gained - lost) / 100, p))
    assert found["significant"] == (p < 0.05)
    half = 1.959964 * np.sqrt(lost + gained + 1 - (gained - lost) ** 2 / 102)
    assert [found["low"], found["high"]] == pytest.approx([(gained - lost + sign * half) / 102 for sign in (-1, 1)])


def test_other_values_get_the_paired_t_test():
    before, gaps = np.random.default_rng(2).normal([[0], [0.1]], size=(2, 300))
    found, expected = difference(before[None], (before + gaps)[None]), stats.ttest_rel(before + gaps, before)
    assert [found["p"], found["low"], found["high"]] == pytest.approx(
        [expected.pvalue, *expected.confidence_interval()]
    )


def test_seeds_get_welchs_test():
    first, second = np.array([0.5, 0.52, 0.47]), np.array([0.55, 0.7, 0.62, 0.6])
    found = difference(*(np.tile(means[:, None], 50) for means in (first, second)))
    assert found["p"] == pytest.approx(stats.ttest_ind(second, first, equal_var=False).pvalue)
    found = estimate(np.arange(500) < np.array([[240], [250], [400]]))
    assert (found["value"], found["spread"]) == pytest.approx((1.78 / 3, stats.tstd([0.48, 0.5, 0.8])))


@pytest.mark.parametrize("seeds", [2, 3])
def test_the_luck_of_seeds_is_seldom_called_significant(seeds):
    draw = np.random.default_rng(0)
    trials = draw.random((400, 1, 1, 300)) < draw.normal(0.5, 0.05, (400, 2, seeds, 1))
    assert np.mean([difference(*trial)["significant"] for trial in trials]) < 0.08


def test_the_relative_change_is_the_papers():
    rows = np.arange(1000)[None]
    before, after = rows < 429, (rows >= 320) & (rows < 447)  # Table 4: 42.9, 12.7, −70.4
    found = relative_change((before, rows >= 0), (after, rows >= 0))
    expected = stats.bootstrap(
        (before[0], after[0]), lambda a, b: b.mean() / a.mean() - 1, paired=True, n_resamples=2000, random_state=0
    )
    assert found["value"] == pytest.approx(-0.704, abs=5e-4)
    assert [found["low"], found["high"]] == pytest.approx(list(expected.confidence_interval), abs=0.008)
    assert relative_change((rows < 0, rows < 9), (rows < 1, rows < 9)) is None
    assert relative_change((rows < 1, rows < 20), (rows < 0, rows < 20))["high"] > 0  # One success against none.


def test_lime_finds_a_linear_models_weights():
    weights = np.array([0.3, -0.2, 0.0, 0.1])
    assert lime(lambda masks: 0.4 + masks @ weights, 4, np.random.default_rng(0)) == pytest.approx(weights, abs=0.005)


@pytest.mark.parametrize("target", [0, 1])
def test_aopc_of_an_additive_model(target):
    worth = {"best": 0.2, "good": 0.1, "nice": 0.05, "dull": -0.04}
    calls = []

    def predict(rows):
        calls.append(len(rows))
        sure = torch.tensor([0.6 + sum(worth.get(word, 0) for word in set(" ".join(row).split())) for row in rows])
        return torch.stack([sure, 1 - sure][:: -1 if target else 1], 1)

    words = "a b best c d good e f g nice h i j dull good"
    # The drops are 0.2, 0.3, and then 0.35 eight times: "dull" comes last, after ten words that are worth nothing.
    assert aopc(predict, Text.split([words]), np.random.default_rng(0)) == pytest.approx(3.3 / 11, abs=1e-6)
    assert len(calls) == 3
    assert 500 < calls[1] <= 1000
    # With two words, both are gone from the second step on.
    assert aopc(predict, Text.split(["best", "dull"]), np.random.default_rng(0)) == pytest.approx((0.2 + 9 * 0.16) / 11)
    assert aopc(predict, Text.split([":)"]), np.random.default_rng(0)) == 0
