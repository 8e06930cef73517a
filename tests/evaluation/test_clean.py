"""Thresholds and false positives under --evade."""

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.helpers import comments, comparison, filter_of, last_model, misspell, number_in
from textattack_a2t.engine.decision import Decision
from textattack_a2t.evaluation.clean import at_false_positive_rate


def graded(shift):
    """A filter that flags the harmless rows numbered under 4 + `shift`, and the rude ones under 10 + `shift`."""
    return filter_of(lambda text: (shift + (9.5 if "horrid" in text else 3.5) - number_in(text)) / 10)


def test_models_are_compared_at_the_first_ones_false_positive_rate():
    report = misspell({"first": graded(0), "eager": graded(40)}, comments(20, 50), evade="rude")
    first, eager = report.summary["models"].values()
    assert report.summary["settings"]["matched_false_positive_rate"] == 0.08
    for figure in ("false_positive_rate", "clean_accuracy", "worst_case_accuracy"):
        assert eager[figure] == first[figure]
    assert eager["own_threshold"]["false_positive_rate"]["value"] == 0.88
    assert (first["own_threshold"], eager["against_first"]["outcome"]) == (None, "worse")


def test_a_threshold_that_is_given_is_kept():
    report = misspell({"first": graded(0), "eager": graded(40)}, comments(20, 50), evade="rude", threshold=0.5)
    assert last_model(report)["false_positive_rate"]["value"] == 0.88
    assert report.summary["settings"]["matched_false_positive_rate"] is None
    assert (comparison(report)["gain"]["significant"], comparison(report)["outcome"]) == (True, "trade-off")


@pytest.mark.parametrize(
    ("odds", "rate", "limit"),
    [
        ([-9, -8, -7, 5], 0.25, None),  # Its own threshold flags one row already.
        ([-9, 1, 2, 5], 0.25, 2),
        ([-9, -8, -3, 5], 0.5, -3),
        ([-9, -3, -3, 5], 0.5, None),  # The two that tie would be one too many.
        ([-9, -8, -3, 5], 1, -9),
    ],
)
def test_a_threshold_moves_no_further_than_it_must(odds, rate, limit):
    logits = np.array([[0.0, one] for one in odds])
    matched = at_false_positive_rate(Decision(evaded=1), logits, rate)
    assert matched.limit == (None if limit is None else pytest.approx(limit, abs=1e-3))
    assert np.mean(matched.answers(logits)) <= rate


def test_false_positives_on_misspelt_rows_and_on_harmless_files():
    suspicious = filter_of(lambda text: -2 if text.endswith("pleasant person") else 2)
    quotes = pd.DataFrame({"text": ["never say horrid", "a pleasant person"], "label": "fine"})
    report = misspell(
        suspicious, comments(4, 20), evade="rude", other_domains={"quotes": quotes, "both": comments(2, 2)}
    )
    model = last_model(report)
    assert model["false_positive_rate"]["value"] == 0
    assert model["misspelt_false_positive_rate"]["value"] > 0.8
    assert {name: rate["value"] for name, rate in model["other_false_positive_rates"].items()} == {
        "quotes": 0.5,
        "both": 0,
    }
    assert (model["other_domains"]["quotes"], model["other_domains"]["both"]["value"]) == (None, 1)


@pytest.mark.parametrize("evade", [None, "rude"])
def test_a_model_that_ignores_its_text_is_found_on_rows_of_one_class(evade):
    constant = filter_of(lambda text: 2)
    sound = filter_of(lambda text: 2 if number_in(text) or "horrid" in text else -2)
    models = misspell({"sound": sound, "constant": constant}, comments(8, 0), evade=evade).summary["models"]
    assert [model["ignores_text"] for model in models.values()] == [False, True]
    assert models["constant"]["against_first"]["outcome"] == "worse"
