"""The verdict's sentences follow the rule's outcome."""

from dataclasses import replace

import pytest

from textattack_a2t.comparison.rule import Harm
from textattack_a2t.comparison.statistics import Difference
from textattack_a2t.report.markdown import markdown
from textattack_a2t.report.robustness.page import document
from textattack_a2t.report.robustness.verdict import verdict
from textattack_a2t.report.summary import SampleSize

FLAGS_MORE = Harm("false_positives", "flags more harmless rows (from 8.0% to 87.0%)", True)


def test_one_model_gets_its_exposure_its_false_positives_and_its_worst_threat(one_filter):
    assert verdict(one_filter) == [
        "With no attack, the model catches 100% of 30 spam rows, and wrongly flags 0% of 30 harmless ones.",
        "Under attack, it catches 0% of the spam rows.",
        "The worst threat is misspelling. Misspelling words (typically 1 word changed) gets every spam row past the "
        "model.",
    ]


def test_a_better_model_is_called_so_with_its_cost(two_filters):
    comparison = two_filters.models["mending"].against_first
    comparison.gain = Difference(0.42, 0.3, 0.5, 0.001, True)
    comparison.clean_accuracy = Difference(-0.015, -0.04, 0.01, 0.4, False)
    comparison.false_positive_rate = Difference(0.01, -0.01, 0.03, 0.4, False)
    assert verdict(two_filters)[0] == (
        "The model “mending” is more robust than “plain”: its recall under attack is 42 points higher, at a cost of "
        "1.5 points of clean recall and 1 point more false positives."
    )


@pytest.mark.parametrize(
    ("outcome", "harms", "said"),
    [
        ("trade-off", [FLAGS_MORE], "but it flags more harmless rows (from 8.0% to 87.0%)."),
        ("cost-unknown", [], "its cost on clean rows is unknown"),
        ("worse", [Harm("one_answer", "gives one answer to everything", True)], "is worse than “plain”: it gives"),
    ],
)
def test_a_large_gain_is_never_called_more_robust_against_the_rule(two_filters, outcome, harms, said):
    comparison = two_filters.models["mending"].against_first
    assert comparison.gain.significant and comparison.gain.value > 0.5
    comparison.outcome, comparison.harms = outcome, harms
    two_filters.models["mending"].runs[0].shield = "out/shield"
    two_filters.verdict = verdict(two_filters)
    assert said in two_filters.verdict[0]
    page = markdown(document(two_filters, []))
    assert "more robust" not in page and "Serve the model" not in page


@pytest.mark.parametrize(
    ("low", "high", "said"),
    [
        (-0.14, 0.2, "With 30 spam rows, this test is too small to show whether “mending” differs from “plain”"),
        (
            -0.02,
            0.04,
            "The model “mending” shows no gain over “plain” under attack: any difference is within -2.0 to +4.0 ",
        ),
    ],
)
def test_too_few_rows_are_told_apart_from_no_gain(two_filters, low, high, said):
    comparison = two_filters.models["mending"].against_first
    comparison.outcome, comparison.gain = "unclear", Difference((low + high) / 2, low, high, 0.5, False)
    two_filters.sample_size = SampleSize(
        rows=30, smallest_difference=0.23, wanted_difference=0.1, rows_needed=160, is_enough=False
    )
    two_filters.verdict = verdict(two_filters)
    assert two_filters.verdict[0].startswith(said)
    page = markdown(document(two_filters, []))
    assert ("Compare the models on about 160 spam rows" in page) == ("too small" in said)
    assert "Keep “plain”" not in page


@pytest.mark.parametrize(("outcome", "gain"), [("trade-off", 0.2), ("worse", 0.0)])
def test_a_loss_under_the_attacks_that_were_trained_on_is_named(two_filters, outcome, gain):
    comparison = two_filters.models["mending"].against_first
    comparison.outcome, comparison.gain = outcome, Difference(gain, gain - 0.1, gain + 0.1, 0.01, significant=gain > 0)
    comparison.worst_case_accuracy = Difference(-0.3, -0.4, -0.2, 0.001, True)
    assert verdict(two_filters)[0].endswith(" its recall under all attacks is 30 points lower.")


def test_the_verdict_says_when_every_attack_was_trained_on(two_filters):
    two_filters.models["mending"].against_first.unseen_attacks = []
    assert "its recall under the attacks seen in training is" in verdict(two_filters)[0]


def test_a_model_that_ignores_its_text_gets_no_figure_under_attack(one_filter):
    one_filter.models["plain"].ignores_text = True
    assert verdict(one_filter) == ["No attack can test the model, since it gives one answer to everything."]


def test_the_models_of_harden_are_named_in_plain_words(two_filters):
    two_filters.models = dict(zip(["original", "shielded"], two_filters.models.values(), strict=True))
    assert verdict(two_filters)[0].startswith("The shielded model is more robust than the original model: ")


@pytest.mark.parametrize(
    ("evaded", "left", "said"),
    [
        ("spam", 0.0, "Adding harmless filler (typically 32 words) gets every spam row past the model."),
        (
            "spam",
            0.2,
            "On its own, adding harmless filler (typically 32 words) cuts the share that the model catches from 100% "
            "to 20%.",
        ),
        (None, 0.0, "Adding harmless filler (typically 32 words) makes the model wrong on every row."),
        (None, 0.2, "cuts the accuracy of the model from 100% to 20%."),
    ],
)
def test_the_worst_threat_is_told_as_what_the_attacker_does(one_filter, evaded, left, said):
    one_filter.evaded = evaded
    model = one_filter.models["plain"]
    under = model.threats["misspelling"]
    model.threats = {
        "misspelling": replace(under, worst_case_accuracy=model.clean_accuracy),
        "overflow": replace(under, worst_case_accuracy=replace(model.clean_accuracy, value=left), median_edits=32),
    }
    sentence = verdict(one_filter)[-1]
    assert sentence.startswith("The worst threat is overflow. ") and sentence.endswith(said)


def test_a_significant_loss_under_attack_comes_before_a_harm_that_may_be_chance(two_filters):
    comparison = two_filters.models["mending"].against_first
    comparison.outcome = "worse"
    comparison.gain = Difference(-0.267, -0.39, -0.13, 0.001, True)
    comparison.harms = [Harm("accuracy", "loses clean accuracy", False)]
    assert "is less robust than “plain”: its recall under attack is 26.7 points lower." in verdict(two_filters)[0]


def test_overflow_is_set_aside_in_words_only_if_that_changes_the_gain(two_filters):
    comparison = two_filters.models["mending"].against_first
    comparison.gain_is_without_overflow = True
    assert "overflow aside" not in verdict(two_filters)[0]
    comparison.worst_case_accuracy = Difference(0.0, -0.1, 0.1, 1.0, False)
    assert "under attack (overflow aside) is" in verdict(two_filters)[0]
