"""The rule for whether a model is better."""

import pytest

from textattack_a2t.comparison.rule import Harm, harms_between, outcome_of
from textattack_a2t.comparison.statistics import Difference

GAIN = Difference(0.2, 0.1, 0.3, 0.001, True)
LOSS = Difference(-0.2, -0.3, -0.1, 0.001, True)
NOISE = Difference(0.02, -0.1, 0.1, 0.7, False)
IMBALANCED = [1] * 100 + [0] * 900


def flagging(harmful, harmless):
    """One seed's answers to IMBALANCED, when it flags so many of each kind of row."""
    return [[int(row < harmful) for row in range(100)] + [int(row < harmless) for row in range(900)]]


def found(*args, **options):
    return [(harm.kind, harm.certain) for harm in harms_between(*args, **options)]


def test_a_small_cost_is_no_harm():
    assert found(IMBALANCED, flagging(50, 20), flagging(48, 30)) == []
    assert found(IMBALANCED, flagging(50, 20), flagging(48, 30), evading=True) == []


def test_a_lost_class_is_found_though_accuracy_holds():
    [harm] = harms_between(IMBALANCED, flagging(47, 30), flagging(23, 6), names=["fine", "rude"])
    assert harm.message == "loses much of the class rude (its recall goes from 47.0% to 23.0%)"
    assert outcome_of(GAIN, [harm]) == "trade-off"


def test_a_model_with_one_answer_is_worse_whatever_it_gains():
    harms = harms_between(IMBALANCED, flagging(33, 30), flagging(0, 0))
    assert [harm.kind for harm in harms] == ["one_answer", "class"]
    assert outcome_of(GAIN, harms) == "worse"


def test_lost_accuracy_is_certain_only_if_its_whole_interval_is_beyond_the_allowance():
    assert found(IMBALANCED, flagging(50, 0), flagging(50, 25)) == [("accuracy", False)]
    assert found(IMBALANCED, flagging(50, 0), flagging(50, 60)) == [("accuracy", True)]
    assert found(IMBALANCED, flagging(50, 0), flagging(50, 60), allowance=6) == []


def test_flagging_more_is_a_harm_also_when_recall_is_judged_at_one_rate():
    before = flagging(60, 72)
    assert found(IMBALANCED, before, flagging(100, 783), evading=True, matched=before) == [("false_positives", True)]
    assert found(IMBALANCED, flagging(60, 1), flagging(60, 12), evading=True) == [("false_positives", False)]


def test_recall_is_judged_at_the_matched_threshold_but_a_collapse_as_served_counts():
    before = flagging(60, 45)
    assert found(IMBALANCED, before, flagging(55, 30), evading=True, matched=before) == []
    assert found(IMBALANCED, before, flagging(55, 30), evading=True) == [("recall", False)]
    assert found(IMBALANCED, before, flagging(10, 1), evading=True, matched=before) == [("class", True)]


def test_chance_among_many_small_classes_loses_none():
    labels = [label for label in range(77) for _ in range(3)]
    assert found(labels, [labels], [[1, 1, 1, *labels[3:]]]) == []


def test_each_label_of_a_multi_label_model_is_a_class():
    labels = [(1, 0)] * 990 + [(1, 1)] * 10
    after = [(0, 0)] + [(1, 0)] * 999
    assert [harm.class_name for harm in harms_between(labels, [labels], [after])] == ["1"]


@pytest.mark.parametrize(
    ("gain", "certain", "outcome"),
    [
        (GAIN, None, "better"),
        (GAIN, False, "trade-off"),
        (NOISE, None, "unclear"),
        (NOISE, False, "unclear"),
        (NOISE, True, "worse"),
        (LOSS, None, "worse"),
        (None, None, "unclear"),
    ],
)
def test_outcomes(gain, certain, outcome):
    harms = [] if certain is None else [Harm("accuracy", "loses accuracy", certain)]
    assert outcome_of(gain, harms) == outcome


def test_a_gain_at_an_unmeasured_cost_is_not_called_better():
    assert outcome_of(GAIN, [], cost_is_known=False) == "cost-unknown"
