"""Suites of attacks, and the threats that they are reported under."""

import pytest

from tests.evaluation.helpers import TYPOS, comments, comparison, filter_of, last_model, misspell, number_in
from textattack_a2t.evaluation.attacks import plan

PADDING = {"pad": "a2t-evasion^edits=['pad']", "filler": "a2t-evasion^edits=['pad-overflow']"}


def diluted(text):
    """Rows under 3 are let through by any added word, and the rest only by a long text."""
    added = len(text.split()) - 3
    return 2 if "horrid" in text and added <= (0 if number_in(text) < 3 else 100) else -2


def test_the_evasion_suite_has_every_kind_alone():
    kinds = ["typo", "look-alike", "leet", "split", "invisible", "case", "any-letter", "whole-text"]
    assert set(plan("evasion")) == {"a2t-evasion", *kinds}
    assert set(plan("evasion", evading=True)) == {"a2t-evasion", *kinds, "pad", "pad-overflow"}


def test_each_new_kind_has_its_threat():
    report = misspell(filter_of(diluted), comments(1, 1), attacks="evasion", edits=["case", "any-letter", "whole-text"])
    threats = {name: under["attacks"] for name, under in last_model(report)["threats"].items()}
    assert (
        threats.items()
        >= {"misspelling": ["case"], "any letter": ["any-letter"], "whole-text disguise": ["whole-text"]}.items()
    )
    assert report.summary["untried_threats"] == ["synonyms", "Unicode"]


@pytest.mark.parametrize("attacks", [PADDING, {"pad": PADDING["pad"]}])
def test_padding_is_two_threats_each_with_the_words_that_it_added(attacks):
    report = misspell(filter_of(diluted), comments(10, 4), attacks=attacks, evade="rude")
    model = last_model(report)
    few, overflow = model["threats"]["added words"], model["threats"]["overflow"]
    assert (few["worst_case_accuracy"]["value"], overflow["worst_case_accuracy"]["value"]) == (0.7, 0)
    assert few["median_edits"] == 1 and few["median_characters"] < 40
    assert overflow["median_edits"] > 100 and overflow["median_characters"] > 400
    assert model["attacks"]["pad"]["words_changed"] > 70
    assert (model["worst_case_accuracy"]["value"], model["worst_case_without_overflow"]["value"]) == (0, 0.7)
    [shown] = [example for example in report.examples if example["id"] == few["example_id"]]
    assert len(shown["perturbed"]["text"].split()) == 4


@pytest.mark.parametrize("quick", [False, True])
def test_overflow_hides_neither_a_gain_nor_a_drop(quick):
    firm = filter_of(lambda text: 2 if "pleasant" not in text and "person" in text and len(text) < 400 else -2)
    weak = filter_of(lambda text: 2 if "horrid" in text and len(text) < 400 else -2)
    options = {
        "attacks": {"filler": PADDING["filler"], **TYPOS},
        "evade": "rude",
        "quick": quick,
        "stop_words": ["person"],
    }
    gain = comparison(misspell({"weak": weak, "firm": firm}, comments(8, 4), **options))
    assert (gain["worst_case_accuracy"]["value"], gain["gain"]["value"], gain["outcome"]) == (0, 1, "better")
    gate = misspell({"firm": firm, "weak": weak}, comments(8, 4), **options, fail_on_drop=5).summary["gate"]
    assert [check["name"] for check in gate if not check["passed"]] == ["fail-on-drop-without-overflow"]


def test_max_characters_bounds_every_example():
    report = misspell(filter_of(diluted), comments(10, 4), attacks=PADDING, evade="rude", max_characters=160)
    assert max(len(example["perturbed"]["text"]) for example in report.examples) <= 160
    assert last_model(report)["worst_case_accuracy"]["value"] == 0.7
