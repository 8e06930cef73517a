"""Each goal's margin, its gradient, and when it is reached."""

import numpy as np
import pytest

from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.decision import Decision, limit_at, log_odds
from textattack_a2t.engine.goals import Goal, Targeted, goal_of

GOALS = {
    "untargeted": Goal(Row(None, [], 2)),
    "multi-label": goal_of(Decision(True, log_odds(0.3)), Row(None, [], (1, 0, 1))),
    "evading a class": goal_of(Decision(False, log_odds(0.2), 1), Row(None, [], 1)),
    "evading a label": goal_of(Decision(True, log_odds(0.9), 0), Row(None, [], 1)),
}


@pytest.mark.parametrize("goal", GOALS.values(), ids=list(GOALS))
def test_a_goals_gradient_is_its_margins_gradient(goal):
    for logits in np.random.default_rng(0).normal(size=(20, 3)):
        numeric = (goal.margin(logits + 1e-6 * np.eye(3)) - goal.margin(logits[None])) / 1e-6
        np.testing.assert_allclose(goal.gradient(logits), numeric, atol=1e-4)


def test_when_each_goal_is_reached():
    odds = lambda *scores: np.log(np.array([scores]) / (1 - np.array([scores])))  # noqa: E731
    assert [GOALS["multi-label"].reached(odds(0.31, other, 0.9))[0] for other in (0.29, 0.31)] == [False, True]
    assert [GOALS["multi-label"].reached(odds(own, 0.1, 0.9))[0] for own in (0.31, 0.29)] == [False, True]
    assert [GOALS["evading a label"].reached(odds(own, 0.99, 0.1))[0] for own in (0.91, 0.89)] == [False, True]
    assert [GOALS["evading a class"].reached(np.log([[0.7, p, 0.3 - p]]))[0] for p in (0.21, 0.19)] == [False, True]
    targeted = Targeted(Row(None, [], 0), 2)
    assert targeted.reached(np.array([[0.0, 2, 1], [0, 1, 2]])).tolist() == [False, True]
    assert np.diff(targeted.margin(np.array([[0.0, 2, 1], [0, 1, 2]]))) > 0


@pytest.mark.parametrize(("rate", "fired"), [(0, 0), (0.01, 1), (0.07, 7), (0.079, 7)])
def test_a_threshold_lets_no_more_than_the_rate_fire(rate, fired):
    odds = np.random.default_rng(0).normal(size=(100, 1)) * 8
    assert sum(Decision(True, limit_at(odds[:, 0], rate), 0).answers(odds)) == fired
