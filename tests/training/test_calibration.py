"""Bringing a model's scores back to the original's scale."""

import numpy as np
import pytest

from tests import tiny
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training import calibration


def scores(count, seed):
    """Return labels, one model's logits, and another's, which are noisy, bent and far less extreme."""
    draw = np.random.default_rng(seed)
    labels = (draw.random(count) < 0.15).astype(int)
    before = draw.normal(3 * labels - 2.5, 1.5)
    after = 2 * np.tanh((before + draw.normal(0, 0.5, count)) / 6) - 1.5
    return labels, *(np.stack([-margin / 2, margin / 2], 1) for margin in (before, after))


@pytest.mark.parametrize("limit", [None, -1.0, 1.0])
def test_a_threshold_keeps_its_false_positive_rate_on_new_rows(limit):
    decision = Decision(False, limit, 1)
    labels, before, after = scores(2000, 0)
    fitted = calibration.fit(before, after, calibration.alarms_of(decision, labels, 2), multi_label=False)
    labels, before, after = scores(20_000, 1)
    old, raw, new = (np.mean(decision.answers(one[labels == 0])) for one in (before, after, fitted.applied(after)))
    assert raw < old / 3
    assert new == pytest.approx(old, rel=0.25)


@pytest.mark.parametrize(
    ("decision", "labels", "classes", "expected"),
    [
        (Decision(), [0, 1, 1, 1], 2, [(0,)]),
        (Decision(), [0, 0, 1, 1], 2, [(1,)]),
        (Decision(), [0, 1, 2], 3, []),
        (Decision(evaded=(0, 2)), [0, 1, 2], 3, [(0, 2)]),
        (Decision(multi_label=True), [(1, 0, 1), (1, 1, 0)], 3, [(1,), (2,)]),
    ],
)
def test_which_labels_have_their_false_positives_kept(decision, labels, classes, expected):
    assert [alarm.decision.evaded for alarm in calibration.alarms_of(decision, np.array(labels), classes)] == expected


@pytest.mark.parametrize(
    ("family", "outputs", "tolerance"), [("bert", 3, 1e-4), ("roberta", 2, 1e-4), ("bert", 1, 1e-4), ("llama", 2, 0.2)]
)
def test_it_is_built_into_the_last_layer_even_without_a_bias(family, outputs, tolerance):
    victim = TransformerVictim(*tiny.untrained(family, num_labels=outputs))
    rows = [(text,) for text, _ in tiny.reviews(60)]
    before = victim.logits_of(rows, ["A row"] * 60)
    fitted = calibration.Calibration(1.5, np.array([1.0, -1.0, 0.5])[: before.shape[1]])
    assert calibration.build_in(fitted, victim, rows)
    error = np.diff(victim.logits_of(rows, ["A row"] * 60)) - np.diff(fitted.applied(before))
    assert abs(error).mean() < tolerance
