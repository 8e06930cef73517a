"""What a report may claim of one model against another."""

import numpy as np
import pandas as pd
import pytest
import torch
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.evaluation.helpers import (
    Rule,
    comments,
    comparison,
    filter_of,
    fooled_by,
    misspell,
    number_in,
    trained,
    warned,
)
from textattack_a2t.bridge.runner import Runner


class Labels(HuggingFaceModelWrapper):
    def __call__(self, texts):
        return torch.eye(2)[super().__call__(texts).argmax(1)]


def scaled(folder, factor):
    wrapper = tiny.load_wrapper(folder)
    for parameter in wrapper.model.classifier.parameters():
        parameter.data *= factor
    return wrapper


@pytest.mark.parametrize("factor", [5, 200])
@pytest.mark.slow
def test_confidence_is_not_robustness(evaluate, files, factor):
    models = {"plain": files.victim, "sure": scaled(files.victim, factor)}
    report = evaluate(models, attacks=["pwws", "a2t"], num_examples=10)
    gaps = report.summary["models"]["sure"]["against_first"]
    assert [warning.split(":")[0] for warning in warned(report, "saturates")] == ["sure saturates the scoring of pwws"]
    assert not warned(report, "only 0 and 1")
    assert (gaps["worst_case_accuracy"]["value"], gaps["attacks"]["pwws"]["accuracy"]) == (0, None)
    assert (gaps["compared_attacks"], gaps["outcome"]) == (["a2t"], "unclear")
    alone = evaluate(dict(reversed(models.items())), attacks=["pwws"], num_examples=4)
    assert (comparison(alone)["gain"], comparison(alone)["outcome"]) == (None, "unclear")


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.slow
def test_a_saturated_attack_does_not_decide_the_worst_case(evaluate, files, quick):
    models = {"natural": files.victim, "sure": scaled(files.hardened, 5)}
    weak = "a2t-strong^synonyms={'bad':['odd']}"  # Dearer than PWWS, so the quick mode would run it second.
    both, ours = (
        evaluate(models, attacks=attacks, num_examples=10, quick=quick).summary["models"]["sure"]["against_first"]
        for attacks in (["pwws", weak], [weak])
    )
    assert both["worst_case_accuracy"] == ours["worst_case_accuracy"] and ours["worst_case_accuracy"]["value"] > 0


@pytest.mark.slow
def test_a_wrapper_that_returns_only_0_and_1(evaluate, files, wrapper):
    bare, hardened = Labels(wrapper.model, wrapper.tokenizer), tiny.load_wrapper(files.hardened)
    report = evaluate({"scores": files.victim, "bare": bare}, num_examples=12)
    assert warned(report, "bare returns only 0 and 1 on 100%")
    assert comparison(report)["gain"] is None
    assert report.to_frame()["p"].isna().all()
    alike = evaluate({"bare": bare, "other": Labels(hardened.model, hardened.tokenizer)}, attacks=["pwws"])
    assert comparison(alike)["outcome"] == "better"


@pytest.mark.parametrize("order", [1, -1])
def test_another_models_examples_count_in_the_worst_case(evaluate, order):
    # Each word alone leads the search astray on "deep", and nearer on "plain". Both fall to the two together.
    def model(step):
        def scores(text):
            wrong = [0.2, 0.2 + step, 0.9][("fine" in text) + ("movie" in text)]
            return [wrong, 1 - wrong]

        return Rule(scores)

    models = dict([("plain", model(0.1)), ("deep", model(-0.1))][::order])
    data = pd.DataFrame({"text": ["a good film"] * 8 + ["a dull film"] * 2, "label": 1})
    report = evaluate(models, data, attacks=["pwws"], synonyms={"good": ["fine"], "film": ["movie"]})
    deep = report.summary["models"]["deep"]
    assert (deep["attacks"]["pwws"]["accuracy"]["value"], deep["worst_case_accuracy"]["value"]) == (1, 0.2)
    assert comparison(report)["outcome"] == "unclear"
    assert [e["also_fools"] for e in report.examples if e["outcome"] == "succeeded"] == [[["deep", 0]]] * 8


def test_a_model_that_is_never_fooled_gets_a_report(evaluate):
    for rows in (3, 6, 7, 12):
        data = pd.DataFrame({"text": ["a good film"] * rows, "label": 1})
        report = evaluate({"weak": fooled_by("fine"), "firm": fooled_by()}, data, attacks=["pwws"])
        change = report.summary["models"]["firm"]["against_first"]["attacks"]["pwws"]["relative_success"]
        assert (change["value"], change["low"]) == (-1, -1)
        assert not warned(report, "could be tried")


@pytest.mark.slow
def test_a_difference_that_is_not_significant_is_unclear_and_seeds_are_averaged(evaluate, files):
    report = evaluate(
        {"one": files.victim, "same": files.victim, "both": [files.victim, files.hardened]}, attacks=["a2t"]
    )
    same = report.summary["models"]["same"]["against_first"]
    assert (same["outcome"], same["gain"]["p"], same["rows_needed"]) == ("unclear", 1, 160)
    single = [model["worst_case_accuracy"]["value"] for model in evaluate(attacks=["a2t"]).summary["models"].values()]
    both = report.summary["models"]["both"]["worst_case_accuracy"]
    assert (both["value"], both["spread"]) == pytest.approx((np.mean(single), np.std(single, ddof=1)))


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.slow
def test_the_verdict_rests_on_unseen_attacks(evaluate, files, wrapper, build, tmp_path, quick):
    models = {"natural": files.victim, "hard": trained(files, tmp_path / "hard", build(wrapper))}
    found = comparison(evaluate(models, attacks=["a2t", "new=a2t^synonyms={'film':['movie']}"], quick=quick))
    assert (found["outcome"], found["gain_attacks"]) == ("unclear", ["new"])
    assert found["worst_case_accuracy"]["significant"]
    assert comparison(evaluate(models, attacks=["a2t"], num_examples=4))["gain_attacks"] == ["a2t"]


def test_a_model_that_lost_a_class_is_never_more_robust():
    # The first is undone by any typo. The second withstands them, by calling nearly everything fine.
    brittle = filter_of(lambda text: -2 if text.endswith("pleasant person") else 2)
    timid = filter_of(lambda text: 2 if text.startswith("0 horrid") else -2)
    report = misspell({"brittle": brittle, "timid": timid}, comments(12, 60))
    found = comparison(report)
    assert found["gain"]["value"] > 0.5 and found["outcome"] == "trade-off"
    assert [(harm["kind"], harm["class_name"]) for harm in found["harms"]] == [("class", "rude"), ("accuracy", None)]
    assert "is more robust" not in report.to_markdown()


def test_the_allowance_is_max_clean_cost():
    brittle = filter_of(lambda text: -2 if text.endswith("pleasant person") else 2)
    firm = filter_of(lambda text: 2 if "horrid" in text and number_in(text) > 1 else -2)
    models = {"brittle": brittle, "firm": firm}
    assert comparison(misspell(models, comments(10, 40)))["outcome"] == "trade-off"
    assert comparison(misspell(models, comments(10, 40), max_clean_cost=4))["outcome"] == "better"


def test_a_sample_too_small_to_show_a_difference_is_said_before_the_first_attack(monkeypatch, log):
    models = {"one": filter_of(len), "other": filter_of(len)}
    size = misspell(models, comments(12, 200), evade="rude").summary["sample_size"]
    assert (size["rows"], size["rows_needed"], size["is_enough"]) == (12, 160, False)
    assert misspell(models["one"], comments(2, 2)).summary["sample_size"] is None
    log.clear()
    monkeypatch.delattr(Runner, "run")
    with pytest.raises(AttributeError):
        misspell(models, comments(12, 200), num_examples=20)
    assert "20 rows can show a difference between models only if it is about 28 points" in log.text
    assert "Give -n 160." in log.text
