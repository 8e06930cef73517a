"""Advice is for the last model and its kind, the worst threat first."""

import subprocess
import sys
from dataclasses import replace

import pytest

from textattack_a2t.comparison.rule import Harm
from textattack_a2t.hardening.rows import ASK_FOR_ROWS
from textattack_a2t.report.robustness.advice import steps
from textattack_a2t.report.robustness.commands import UNSEEN_ROWS_WANTED
from textattack_a2t.report.robustness.overview import overview_chart, overview_table
from textattack_a2t.report.summary import OwnThreshold, Rule


def leave(model, **shares):
    """Set the share that each threat leaves of a model."""
    for threat, share in shares.items():
        under = model.threats.setdefault(threat, replace(model.threats["misspelling"]))
        under.worst_case_accuracy = replace(under.worst_case_accuracy, value=share)


@pytest.mark.slow
def test_the_worst_threat_comes_first_and_one_that_did_nothing_is_left_out(one_filter):
    leave(one_filter.models["plain"], misspelling=0.5, Unicode=1.0, overflow=0.1)
    first = steps(one_filter)[0]
    assert first.title == "Shield the model against overflow and misspelling"
    assert [row[:2] for row in first.table.rows] == [["Overflow", "10%"], ["Misspelling", "50%"]]
    titles = [group.title for group in overview_chart(one_filter).groups]
    assert titles == ["No attack", "Overflow", "Misspelling", "Unicode"]


def test_a_mixture_is_left_out_where_each_of_its_parts_was_tried_alone(one_filter):
    leave(one_filter.models["plain"], **{"Unicode and padding": 0.0, "Unicode": 0.2, "padding": 0.3, "overflow": 0.3})
    assert [row[0] for row in steps(one_filter)[0].table.rows] == ["Misspelling", "Unicode", "Overflow"]


@pytest.mark.parametrize(
    ("run", "start"),
    [
        (
            {"kind": "folder", "source": "my model", "can_train": True},
            "textattack harden --model-from-huggingface 'my model' ",
        ),
        ({"kind": "estimator", "source": "tfidf.joblib"}, "textattack harden --model-from-file tfidf.joblib "),
        ({"kind": "service", "source": "https://filter.example"}, "textattack harden --model-from-url URL "),
        ({"kind": "function", "source": "predict"}, "textattack_a2t.harden(model, "),
    ],
)
def test_the_command_suits_the_kind_of_model(one_filter, run, start):
    model = one_filter.models["plain"]
    model.runs = [replace(model.runs[0], **run)]
    step = steps(one_filter)[0]
    assert step.command.startswith(start) and "spam" in step.command
    assert ("trains a copy of the model" in step.text) == run.get("can_train", False)


def test_a_model_that_cannot_be_trained_is_not_promised_a_shield_against_synonyms(one_filter):
    leave(one_filter.models["plain"], synonyms=0.0, misspelling=0.5, Unicode=0.6)
    first, second, *_ = steps(one_filter)
    assert first.title == "Retrain the model against synonyms"
    assert "failures.jsonl" in first.text and not first.command
    assert second.command


def test_a_hardened_model_gets_only_a_shield_and_in_another_folder(one_filter):
    model = one_filter.models["plain"]
    hardened = {"kind": "folder", "can_train": True, "training": {"adversarial_mode": "broad"}}
    model.runs = [replace(model.runs[0], source="shielded/best_model", **hardened)]
    assert steps(one_filter)[0].command.endswith("--no-training --output-dir shielded-again")


def test_a_shielded_model_is_served_and_not_hardened_again(two_filters):
    alone, shielded = two_filters.models.values()
    shielded.runs = [replace(alone.runs[0], shield="out/shield")]
    leave(shielded, misspelling=0.7)
    found = steps(two_filters)
    assert found[0].title == "Serve the model behind its shield" and "out/shield" in found[0].text
    assert not any("harden" in step.command for step in found)
    note = overview_table(two_filters).note
    assert "The model “mending” is “plain” behind a shield" in note and "no shield in front of “plain”." in note


def test_the_advised_code_imports_the_shield_from_its_folder(two_filters, tmp_path):
    (tmp_path / "shield").mkdir()
    (tmp_path / "shield/shield.py").write_text("def protect(predict): return 'protected ' + predict")
    alone, shielded = two_filters.models.values()
    shielded.runs = [replace(alone.runs[0], shield="shield")]
    program = f"predict = 'model'; {steps(two_filters)[0].command}; print(classify)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "protected model\n"


def test_a_worse_model_is_advised_against(two_filters):
    two_filters.models["mending"].against_first.outcome = "worse"
    assert steps(two_filters)[0].title == "Keep “plain”, and do not serve “mending”"


def test_a_model_whose_scores_only_have_another_scale_is_given_its_threshold(two_filters):
    model = two_filters.models["mending"]
    model.own_threshold = OwnThreshold(recall=model.clean_accuracy, false_positive_rate=model.false_positive_rate)
    model.runs[0].threshold = 0.83
    model.against_first.outcome = "trade-off"
    model.against_first.harms = [Harm("false_positives", "flags more harmless rows at its own threshold", True)]
    first = steps(two_filters)[0]
    assert first.title == "Do not serve “mending” at its own threshold" and "threshold of 0.83" in first.text
    assert overview_table(two_filters).rows[-1][0] == "False positives, own threshold"


def test_the_advice_asks_for_as_many_unseen_rows_as_harden_does(one_filter):
    assert f" {UNSEEN_ROWS_WANTED} or more " in ASK_FOR_ROWS
    text = steps(one_filter)[0].text
    assert "at least 300 rows that the model has never seen, in eval_data. The data tested here has only 60." in text
    one_filter.data.rows = 300
    assert "has only" not in steps(one_filter)[0].text


@pytest.mark.parametrize(("flipped", "rows", "is_named"), [(13, 22, True), (11, 22, False), (4, 4, False)])
def test_an_edit_that_works_on_most_rows_is_named(one_filter, flipped, rows, is_named):
    model = one_filter.models["plain"]
    rate = replace(model.clean_accuracy, value=flipped / rows)
    model.rules = [Rule(old=None, new="Thanks!", place="start", found=1, rows=rows, flipped=flipped, flip_rate=rate)]
    said = f"on {flipped} of the {rows} other rows that it was tried on: add “Thanks!” at the start."
    assert any(said in step.text for step in steps(one_filter)) == is_named


def test_a_limit_on_length_that_was_given_is_not_asked_for_again(two_filters):
    shielded = two_filters.models["mending"]
    shielded.runs[0].shield = "out/shield"
    leave(shielded, overflow=0.1)
    two_filters.settings.max_characters = 300
    assert steps(two_filters)[1].text.startswith("This run allowed texts of 300 characters.")
