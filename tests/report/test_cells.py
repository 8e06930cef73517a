"""Estimates as text."""

from textattack_a2t.comparison.statistics import Difference, Estimate
from textattack_a2t.report.cells import gap, number, share, threshold


def test_an_estimate_with_no_interval_shows_none():
    assert str(number(Estimate(6.2, None, None, None, 1), 2)) == "6.20"
    assert str(gap(Difference(1.0, None, None, 1.0, False))) == "+100.0 p = 1.00, not significant"


def test_a_share_has_its_spread_over_seeds_and_its_interval():
    assert str(share(Estimate(0.5, 0.4, 0.6, 0.02, 100))) == "50.0% ± 2.0 [40.0 to 60.0]"


def test_rounding_never_hides_on_which_side_a_difference_lies():
    assert str(gap(Difference(0.05, 0.00004, 0.1, 0.04996, True))) == "+5.0 [+0.004 to +10.000] p < 0.05"


def test_a_threshold_is_rounded_but_never_to_0_or_1():
    written = [threshold(value) for value in (0.64844236, 0.5, 0.99987654, 0.00012345, 1.0)]
    assert written == ["0.648", "0.5", "0.999877", "0.000123", "1"]
