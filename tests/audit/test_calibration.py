import numpy as np
import pytest
from scipy import stats

from textattack_a2t.audit import calibration
from textattack_a2t.audit.sets import PairSet


def test_the_auc_is_mann_and_whitneys_and_its_interval_is_the_bootstraps():
    draw, same = np.random.default_rng(0), np.arange(400) % 2 == 0
    scores = np.round(draw.normal(same), 1)

    def area(scores, same):
        return stats.mannwhitneyu(scores[same > 0], scores[same == 0]).statistic / same.sum() / (same == 0).sum()

    found = calibration.auc(scores, PairSet([], same, np.arange(400)))
    expected = stats.bootstrap(
        (scores, same * 1), area, paired=True, n_resamples=499, method="percentile", random_state=0
    )
    assert found["auc"] == pytest.approx(area(scores, same))
    assert [found["low"], found["high"]] == pytest.approx(list(expected.confidence_interval), abs=0.01)
    # Ten copies of each pair are no more evidence.
    copies = calibration.auc(scores.repeat(10), PairSet([], same.repeat(10), np.arange(400).repeat(10)))
    assert copies == pytest.approx(found)


@pytest.mark.parametrize(("share", "threshold"), [(0, 0.9001), (0.2, 0.8001), (0.5, 0.8001), (0.6, 0.2001), (1, 0.1)])
def test_thresholds(share, threshold):
    assert calibration.threshold_for(np.array([0.1, 0.8, 0.2, 0.9, 0.8]), share) == threshold
