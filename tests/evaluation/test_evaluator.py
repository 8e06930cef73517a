"""A model behind its shield, beside the same model without it."""

import pandas as pd
import pytest

from tests.evaluation.helpers import last_model, misspell
from tests.shield.filters import rows, spam_filter, write_spam_shield
from textattack_a2t import A2TError
from textattack_a2t.evaluation.attacks import plan

pytestmark = pytest.mark.slow
DATA = pd.DataFrame(zip(*rows(24), strict=True), columns=["text", "label"])
HIDDEN = {"hidden": "a2t-evasion^edits=['invisible']"}
BOTH = {"plain": spam_filter, "shielded": spam_filter}


@pytest.fixture(scope="module")
def shield(tmp_path_factory):
    return write_spam_shield(tmp_path_factory.mktemp("out") / "shield")


def thresholds(report):
    found = [model["runs"][0]["threshold"] for model in report.summary["models"].values()]
    return [threshold and round(threshold, 6) for threshold in found]


def test_every_attack_runs_through_the_shield(shield):
    report = misspell(BOTH, DATA, attacks=HIDDEN, evade="spam", shield={"shielded": shield})
    plain, shielded = report.summary["models"].values()
    assert [attack["recipe"] for attack in report.summary["attacks"].values()] == ["a2t-evasion"]
    assert [under["accuracy"]["value"] for under in plain["attacks"].values()] == [0]
    assert [under["accuracy"]["value"] for under in shielded["attacks"].values()] == [1]
    assert (shielded["runs"][0]["shield"], shielded["against_first"]["outcome"]) == (str(shield), "better")
    assert thresholds(report) == [None, 0.25]


def test_a_model_with_gradients_also_meets_a_black_box_search_behind_its_shield(shield, files):
    data = DATA.head(2)
    report = misspell({"m": files.victim}, data, attacks=HIDDEN, shield={"m": shield})
    assert [attack["recipe"] for attack in report.summary["attacks"].values()] == ["a2t-evasion", "a2t-black-box"]


def test_the_lack_of_gradients_is_said_once_for_a_model(log):
    attacks = {**HIDDEN, "digits": "a2t-evasion^edits=['leet']"}
    misspell({"m": spam_filter}, DATA, attacks=attacks, evade="spam", num_examples=1)
    assert log.text.count("The model gives no gradients") == 1


def test_a_given_threshold_is_the_shields_only_if_no_other_model_could_be_meant(shield):
    options = {"attacks": HIDDEN, "evade": "spam", "threshold": 0.6, "num_examples": 1, "shield": {"shielded": shield}}
    assert thresholds(misspell(BOTH, DATA, **options)) == [0.6, 0.25]
    assert thresholds(misspell({"shielded": spam_filter}, DATA, **options)) == [0.6]


def test_the_command_takes_one_models_shield_without_a_name(cli, shield, tmp_path, capsys):
    (tmp_path / "filter.py").write_text("from tests.shield.filters import spam_filter as model")
    DATA.to_csv("rows.csv", index=False)
    flags = ["--dataset-from-file", "rows.csv", "--attacks", HIDDEN["hidden"], "--evade", "spam", "--aopc-rows", 0]
    cli("robustness", "--models", "filter.py", *flags, "-n", 2, "--shield", shield, "--fail-under", 100)
    assert (tmp_path / "report/failures.jsonl").read_text() == ""
    assert capsys.readouterr().out.splitlines()[-1].startswith("The gate is passed. filter.py's worst-case recall, 100")


def test_rows_stored_without_the_shield_are_not_used_behind_it(shield, tmp_path):
    options = {"attacks": HIDDEN, "evade": "spam", "threshold": 0.5, "output_dir": tmp_path, "reuse_results": True}
    misspell({"m": spam_filter}, DATA, **options)
    assert (
        last_model(misspell({"m": spam_filter}, DATA, **options, shield={"m": shield}))["runs"][0]["reused_rows"] == 0
    )


def test_a_shield_for_other_classes_is_refused(shield, files):
    with pytest.raises(A2TError, match="other classes than 'three'"):
        misspell({"m": spam_filter, "three": files.nli}, DATA, evade=1, shield={"three": shield})


def test_one_black_box_search_covers_the_kinds_that_it_has():
    twins = [name for name in plan(["a2t", "evasion", "pwws"], evading=True, black_box_too=True) if "black-box" in name]
    assert sorted(twins) == ["a2t (black-box)", "a2t-evasion (black-box)", "any-letter (black-box)"]
