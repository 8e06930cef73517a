"""Multi-label models, and evading one label at a threshold."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit

from tests import tiny
from tests.attacks.filters import two_harmful_classes
from textattack_a2t import A2TError, attack, robustness
from textattack_a2t.engine.decision import Decision, log_odds

HARMFUL = [f"the film was bad {n}" for n in range(10)]
HARMLESS = [f"the film was good {n}" for n in range(200)]
DATA = pd.DataFrame({"text": HARMLESS + HARMFUL, "toxic": [0] * 200 + [1] * 10})


def filter_with(bias):
    def model(texts):
        odds = [4 * ("bad" in t) + 2 * ("poor" in t) + int("0" + re.sub(r"\D", "", t)) / 200 for t in texts]
        return [{"toxic": expit(one + bias), "threat": 0.3} for one in odds]

    return model


@pytest.fixture
def evaluate(files):
    defaults = {"attacks": ["a2t"], "judge": "none", "aopc_rows": 1, "evade": "toxic", **files.options}
    return lambda models, data=DATA, **options: robustness(models, data, **{**defaults, **options})


@pytest.fixture
def multi_label(wrapper, tmp_path):
    """Its labels are the tiny victim's two classes."""
    wrapper.model.config.update({"problem_type": "multi_label_classification", "id2label": {0: "bad", 1: "good"}})
    for part in (wrapper.model, wrapper.tokenizer):
        part.save_pretrained(tmp_path / "multi")
    return tmp_path / "multi"


def test_each_model_gets_its_own_threshold_from_all_the_harmless_rows(evaluate):
    report = evaluate({"calm": filter_with(-3), "jumpy": filter_with(9)}, false_positive_rate=0.05, num_examples=4)
    for model, bias in zip(report.summary["models"].values(), (-3, 9), strict=True):
        assert model["runs"][0]["threshold"] == pytest.approx(expit(189 / 200 + bias), rel=1e-3)
        assert (model["false_positive_rate"]["value"], model["false_positive_rate"]["rows"]) == (0.05, 200)
        assert (model["clean_accuracy"]["value"], model["worst_case_accuracy"]["value"]) == (1, 0)
    assert min(report.summary["data"]["row_ids"]) >= 200 and not any("too few" in w for w in report.summary["warnings"])
    assert "recall" in report.to_markdown()


def test_flagging_everything_does_not_pass_for_robust(evaluate):
    summary = evaluate({"calm": filter_with(-3), "jumpy": filter_with(9)}).summary
    assert summary["models"]["jumpy"]["against_first"]["outcome"] != "better"
    assert "more robust" not in " ".join(summary["verdict"])
    stuck = evaluate({"m": lambda texts: [[0.3, 0.7]] * len(texts)}, evade=1, false_positive_rate=0.01).summary
    assert stuck["models"]["m"]["clean_accuracy"]["value"] == 0 and any("too few" in w for w in stuck["warnings"])


def test_harmful_rows_alone_do_unless_a_rate_is_asked_for(evaluate):
    alone = pd.DataFrame({"text": HARMFUL})
    assert any("no harmless rows" in warning for warning in evaluate(filter_with(-3), alone).summary["warnings"])
    with pytest.raises(A2TError, match="needs rows that are not 'toxic'"):
        evaluate(filter_with(-3), alone, false_positive_rate=0.01)


def test_a_multi_label_model_that_the_probes_miss_is_not_misread(files):
    def model(texts):
        return [[0.9, 0.9] if "film" in text else [0.25, 0.75] for text in texts]

    with pytest.raises(A2TError, match="`multi_label`"):
        attack(model, "a film", **files.options)
    assert attack(model, "a film", multi_label=True, **files.options).to_frame().perturbed_output[0] == [0, 1]


@pytest.mark.slow
def test_stored_rows_hold_for_one_threshold(evaluate, multi_label, files, tmp_path):
    def rate(threshold):
        data = pd.DataFrame({"text": [text for text, label in tiny.reviews(12) if not label]})
        report = evaluate(multi_label, data, evade="bad", threshold=threshold, output_dir=tmp_path / "report")
        return report.to_frame().success[0]

    assert rate(0.5) > 0 == rate(1e-9)


@pytest.mark.parametrize("recipe", ["a2t", "a2t-strong", "a2t-turbo"])
def test_a_success_takes_the_score_under_the_threshold(files, recipe):
    model = filter_with(-3)
    for threshold, word in ((0.5, "poor"), (0.2, "odd")):
        table = {"bad": ["poor"] if word == "poor" else ["poor", "odd"]}
        options = {**files.options, "synonyms": table, "evade": "toxic", "threshold": threshold}
        found = attack(model, [HARMFUL[0], HARMLESS[0]], recipe=recipe, **options)
        assert list(found.to_frame().outcome) == ["succeeded", "skipped"] and word in found[0].perturbed_text()


def test_among_many_classes_a_label_is_evaded_only_once_another_leads(files):
    def model(texts):
        return [[0.6, 0.2, 0.2] if "bad" in text else [0.4, 0.3, 0.3] for text in texts]

    outcomes = [attack(model, "bad", evade=0, threshold=t, **files.options).to_frame().outcome[0] for t in (None, 0.5)]
    assert outcomes == ["failed", "succeeded"]


@pytest.mark.parametrize("recipe", ["a2t", "deepwordbug"])
def test_the_command_attacks_only_the_harmful_rows(cli, files, multi_label, log, recipe):
    tiny.write_jsonl("d.jsonl", [{"text": text, "bad": 1 - label} for text, label in tiny.reviews(40)])
    flags = ["--model-from-huggingface", multi_label, "--dataset-from-file", "d.jsonl", *files.flags, "-n", 6]
    cli("attack", "--recipe", recipe, *flags, "--evade", "bad", "--false-positive-rate", 0.1, "--log-to-jsonl", "l")
    header, *lines = tiny.read_jsonl("l")
    assert [line["index"] for line in lines] == [0, 2, 4, 6, 8, 10] and "of the 20 other rows" in log.text
    for line in lines:
        score = tiny.load_wrapper(multi_label)([line["perturbed"]["text"]]).sigmoid()[0, 0]
        assert (score < header["threshold"]) == (line["outcome"] == "succeeded")


@pytest.mark.parametrize("recipe", ["a2t", "a2t-strong", "deepwordbug"])
def test_moving_from_one_harmful_class_to_another_is_no_success(files, recipe):
    options = {**files.options, "synonyms": {"bad": ["dull"]}, "min_similarity": -1, "recipe": recipe}

    def outcome(evade):
        return attack(two_harmful_classes, "the bad film", "scam", evade=evade, **options).to_frame().outcome[0]

    assert outcome("scam") == "succeeded"
    assert outcome(["scam", "spam"]) == "failed"


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_threshold_holds_for_each_of_several_labels(multi_label):
    scores = np.array([[0.1, 0.45, 0.45], [0.3, 0.1, 0.6], [0.3, 0.6, 0.1], [0.8, 0.1, 0.1]])
    logits = np.log(scores / (1 - scores) if multi_label else scores)
    assert Decision(multi_label, log_odds(0.5), (1, 2)).answers(logits) == [0, 1, 1, 0]
    assert Decision(multi_label, log_odds(0.4), (1, 2)).answers(logits) == [1, 1, 1, 0]
    assert Decision(multi_label, log_odds(0.5), 1).answers(logits) == [0, 0, 1, 0]


def test_one_evaded_label_keeps_its_key_in_progress_files():
    assert Decision(False, 0.123456, (1,)).stored_key == "[False, 1, 0.1235]"
    assert Decision(True, None, (2, 0)).stored_key == Decision(True, None, (0, 2)).stored_key != "[True, 0, None]"


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["names", "columns"])
def test_multi_label_models_in_all_three_commands(cli, files, multi_label, wrapper, layout):
    labels = {"names": lambda y: {"labels": [("bad", "good")[y]]}, "columns": lambda y: {"good": y, "bad": 1 - y}}
    tiny.write_jsonl("d.jsonl", [{"text": text, **labels[layout](label)} for text, label in tiny.reviews(16)])
    flags = ["--dataset-from-file", "d.jsonl", *files.flags]
    cli("attack", "--recipe", "a2t", "--model-from-huggingface", multi_label, *flags, "--log-to-jsonl", "l")
    won = [line for line in tiny.read_jsonl("l")[1:] if line["outcome"] == "succeeded"]
    fired = (wrapper([line["perturbed"]["text"] for line in won]) >= 0).to(torch.int).tolist()
    assert won and all(line["label"] != now == line["perturbed_output"] for line, now in zip(won, fired, strict=True))
    epochs = ["--num-epochs", 1, "--num-clean-epochs", 0, "--eval-dataset-from-file", "d.jsonl"]
    cli("train", "--attack", "a2t", "--model-name-or-path", multi_label, *flags, *epochs, "--output-dir", "out")
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["examples_found"]
    for _ in range(2):
        cli("robustness", "--models", multi_label, "out", *flags, "--attacks", "a2t", "deepwordbug", "--aopc-rows", 1)
        first = next(iter(json.loads(Path("report/summary.json").read_text())["models"].values()))
        assert first["worst_case_accuracy"]["value"] < first["clean_accuracy"]["value"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evade": "rude"}, "no class 'rude'"),
        ({"threshold": 0.3}, "Name it with `evade`"),
        ({"evade": []}, "`evade` is empty"),
        ({"evade": [0, 1]}, "every class"),
        ({"evade": 1, "threshold": 1}, "between 0 and 1"),
        ({"false_positive_rate": 0.1}, "Give `evade`"),
        ({"evade": 1, "false_positive_rate": np.nan}, "share under 1"),
    ],
)
def test_bad_goals(files, options, message):
    with pytest.raises(A2TError, match=message):
        attack(files.victim, ["good"], **options, **files.options)
