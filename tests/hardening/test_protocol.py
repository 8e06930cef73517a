"""`harden` from start to end, as users run it."""

import json
import re
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import textattack_a2t
from tests import tiny
from tests.frozen.stored import service
from tests.models.service import sent
from tests.training import filters
from tests.training.filters import write_rows
from textattack_a2t.hardening import protocol
from textattack_a2t.training import blending
from textattack_a2t.training.keeper import Keeper

pytestmark = pytest.mark.slow

QUICK = ("--num-epochs", 1)


def numbered(rows):
    """Make every text different from every other, and from those of `tiny.reviews`."""
    return [(f"{text} {number}", label) for number, (text, label) in enumerate(rows)]


def served(printed, **names):
    """Run the program that `harden` has printed, and return its `classify`."""
    try:
        exec(textwrap.dedent(printed.rpartition("list of texts:\n")[2]), names)
    finally:
        sys.path.pop(0)
        sys.modules.pop("shield", None)
    return names["classify"]


def test_one_command_gives_a_model_a_shield_a_card_and_a_report(harden, files, log, capsys, tmp_path):
    unseen = write_rows("unseen.jsonl", numbered(tiny.reviews(60, seed=3)))
    summary = harden("--eval-dataset-from-file", unseen, model=files.natural, attacks=())
    assert list(summary["models"]) == ["original", "hardened", "shielded"]
    hardened = summary["models"]["hardened"]
    trained_on = {name: under["trained_on"] for name, under in hardened["attacks"].items()}
    assert trained_on.items() >= {"a2t": True, "misspelling": True, "any-letter": False, "whole-text": False}.items()
    assert "a2t-mlm" not in trained_on
    gain = hardened["against_first"]["attacks"]["a2t"]["accuracy"]
    assert gain["significant"] and gain["value"] > 0.2
    assert hardened["clean_accuracy"]["value"] == 1
    assert hardened["attacks"]["Unicode"]["success"]["value"] == 0

    assert re.search(r"expect about .* for training.*Stage 1 of 3: hardening.*Stage 3 of 3", log.text, re.DOTALL)
    card = Path("out/best_model/README.md").read_text()
    for words in ("synonym, typo, leet, split", "Before and after", "shielded", "60%", "words from the training rows"):
        assert words in card
    assert not any(path in card for path in (str(tmp_path), str(Path(files.natural).parent)))

    printed = capsys.readouterr().out
    assert "PreTrainedTokenizerFast.from_pretrained" in card and "transformers 5" in printed
    classify = served(printed)
    scores = np.array(classify(["the film was good .", "the film was g o o d .", "the film was bad ."]))
    assert scores.argmax(1).tolist() == [1, 1, 0]
    alone = transformers.pipeline("text-classification", "out/best_model")
    assert alone("the film was g\u043e\u200b\u043ed .") == alone("the film was good .")


@pytest.mark.parametrize(
    ("evade", "validated", "threshold"),
    [(False, True, 0.5), (True, True, 0.3), (False, False, 0.5), (True, False, 0.5)],
)
def test_an_imbalanced_filter_keeps_its_recall_and_its_threshold(harden, rare_filter, evade, validated, threshold):
    flags = ["--num-epochs", 2, "--per-device-train-batch-size", 32, "--learning-rate", 2e-3, "-n", 2]
    if evade:
        flags += ["--evade", "rude", "--threshold", threshold]
    if validated:
        flags += ["--eval-dataset-from-file", rare_filter.validation]
    harden(*flags, model=rare_filter.model, data=rare_filter.training)
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["hardened_share"] > 0
    filters.assert_as_good(rare_filter, tiny.load_wrapper("out/best_model"), threshold)


def test_if_no_blend_keeps_the_cost_the_original_weights_stay(harden, files, monkeypatch):
    monkeypatch.setattr(blending, "SHARES", (1.0,))
    flipped = write_rows("flipped.jsonl", [(text, 1 - label) for text, label in tiny.reviews(120)])
    unseen = write_rows("unseen.jsonl", numbered(tiny.reviews(320)))
    summary = harden("--eval-dataset-from-file", unseen, "--learning-rate", 0.2, "--num-epochs", 2, data=flipped)
    saved, original = (tiny.load_wrapper(folder).model.state_dict() for folder in ("out/best_model", files.victim))
    torch.testing.assert_close(saved, original, rtol=0, atol=0)
    assert "best_model has the original weights" in summary["warnings"][0]
    assert "the weights from before" in Path("out/best_model/README.md").read_text()


@pytest.mark.parametrize("same_file", [False, True])
def test_no_cost_is_given_or_tuned_on_rows_that_the_model_may_know(harden, log, same_file):
    data = write_rows("all.jsonl", numbered(tiny.reviews(320)))
    summary = harden(*QUICK, *(["--eval-dataset-from-file", data] if same_file else []), data=data)
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["eval_accuracy"] is None
    compared = summary["models"]["hardened"]["against_first"]
    assert compared["clean_accuracy"] is None and compared["outcome"] != "better"
    assert log.text.index("rows that the model has never seen") < log.text.index("Stage 1")


def test_a_bare_encoder_is_fine_tuned_first_and_tuned_on_rows_that_are_not_reported(harden, files, capfd):
    def named(rows):
        return [(text, ("no", "yes")[label]) for text, label in rows]

    data = write_rows("train.jsonl", named(tiny.reviews(120)))
    unseen = write_rows("dev.jsonl", named(numbered(tiny.reviews(320, 5))))
    summary = harden("--eval-dataset-from-file", unseen, model=files.base, data=data)
    assert summary["models"]["original"]["runs"][0]["source"] == str(Path("out/natural/best_model"))
    assert summary["models"]["original"]["clean_accuracy"]["value"] == 1
    assert (summary["data"]["rows"], summary["data"]["label_names"]) == (160, ["no", "yes"])
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["hardened_share"] == 0.8
    assert "You should probably TRAIN" not in capfd.readouterr().err


def test_a_bare_encoder_learns_rows_with_several_labels(harden, files):
    rows = [(text, [name for name in ("film", "good") if name in text]) for text, _ in tiny.reviews(200)]
    summary = harden("--learning-rate", 3e-3, model=files.base, data=write_rows("sets.jsonl", rows, "labels"))
    config = transformers.AutoConfig.from_pretrained("out/best_model")
    assert (config.id2label, config.problem_type) == ({0: "film", 1: "good"}, "multi_label_classification")
    assert summary["models"]["hardened"]["clean_accuracy"]["value"] > 0.8


def test_one_label_of_many_from_a_file_that_has_only_that_one(harden, log, monkeypatch):
    monkeypatch.setattr(blending, "UNTUNED_FILTER_SHARE", 0.4)  # This model starts from nothing, and must learn it all.
    names = {0: "rude", 1: "glad", 2: "sad"}
    for part in tiny.untrained("bert", id2label=names, problem_type="multi_label_classification"):
        part.save_pretrained("model")
    data = write_rows("marks.jsonl", tiny.reviews(120), "glad")
    Path("more.txt").write_text("a tale, and a plot\nthe movie was slow\n")
    options = ("--evade", "glad", "--false-positive-rate", 0.1, "--unlabelled-from-file", "more.txt", "-n", 10)
    summary = harden(*options, "--label-column", "glad", model="model", data=data, attacks=())
    assert summary["evaded"] == "glad"
    assert summary["attacks"].keys() >= {"added-words", "overflow"}
    assert summary["models"]["hardened"]["clean_accuracy"]["value"] > 0.8
    assert "2 unlabelled texts" in log.text and "stand for its other labels" in log.text
    config = transformers.AutoConfig.from_pretrained("out/best_model")
    assert (config.id2label, config.problem_type) == (names, "multi_label_classification")
    assert "flag a text as glad from a score of" in Path("out/best_model/README.md").read_text()


def test_a_stopped_run_ends_with_the_same_model_and_shield(harden, monkeypatch, files):
    options = ("--num-epochs", 2, "--evade", 1, "-n", 2)
    harden(*options, model=files.base, out="whole")
    after_step = Keeper.after_step
    for mode in ("paper", "broad"):

        def stopping(self, *, stop, last, mode=mode):
            after_step(self, stop=(self._job.args.adversarial_mode, self.progress.global_step) == (mode, 12), last=last)

        with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
            patch.setattr(Keeper, "after_step", stopping)
            harden(*options, model=files.base)
    harden(*options, model=files.base)
    for file in ("best_model/model.safetensors", "best_model/tokenizer.json", "shield/shield.json"):
        assert Path("out", file).read_bytes() == Path("whole", file).read_bytes()
    with pytest.raises(SystemExit, match="--num-epochs"):
        harden(*options, "--num-epochs", 3, model=files.base)


def test_the_function_takes_objects_and_leaves_them_as_they_are(wrapper, files, tmp_path, few_words):
    before = {name: weight.clone() for name, weight in wrapper.model.state_dict().items()}
    tokenizer = wrapper.tokenizer.backend_tokenizer.to_str()
    frame = pd.DataFrame(tiny.reviews(120), columns=["text", "label"])
    options = {"num_epochs": 1, "num_examples": 4, "attacks": ["a2t"], **files.options}
    report = textattack_a2t.harden((wrapper.model, wrapper.tokenizer), frame, output_dir=tmp_path, **options)
    assert report.summary == json.loads((tmp_path / "report/summary.json").read_text())
    torch.testing.assert_close(wrapper.model.state_dict(), before, rtol=0, atol=0)
    assert wrapper.tokenizer.backend_tokenizer.to_str() == tokenizer
    assert not tiny.load_wrapper(tmp_path / "best_model").model.classifier.weight.equal(before["classifier.weight"])
    with pytest.raises(textattack_a2t.A2TError, match="no option 'epochs'"):
        textattack_a2t.harden(wrapper, frame, output_dir=tmp_path, epochs=1)


def test_with_no_training_a_classifier_gets_only_its_shield(harden, wrapper, capsys):
    summary = harden("--no-training", attacks=["split=a2t-evasion^edits=['split']"])
    original, shielded = (
        summary["models"][name]["attacks"]["split"]["accuracy"]["value"] for name in summary["models"]
    )
    assert shielded > original
    assert not Path("out/best_model").exists()
    assert "words from the training rows" in Path("out/shield/README.md").read_text()
    classify = served(capsys.readouterr().out, predict=lambda texts: wrapper(list(texts)).softmax(1).numpy())
    assert np.array(classify(["the film was g o o d ."])).argmax() == 1


def test_a_service_is_told_of_before_it_is_sent_any_row(harden, log, monkeypatch):
    data = write_rows("rows.jsonl", [(text, ("harmful", "harmless")[label]) for text, label in tiny.reviews(60)])
    make = protocol.shielding.make
    with service() as mock:

        def counted(*arguments):
            [announced] = re.findall(r"at most ([\d,]+) texts\. The report", log.text)
            probes = len(sent(mock.bodies))
            make(*arguments)
            assert probes < 20 < len(sent(mock.bodies)) - probes <= int(announced.replace(",", ""))

        monkeypatch.setattr(protocol.shielding, "make", counted)
        attacks = ["leet=a2t-evasion^edits=['leet']"]
        summary = harden(
            "--evade", "harmful", "-n", 6, model=mock.url, model_flag="--model-from-url", data=data, attacks=attacks
        )
    original, shielded = (model["worst_case_accuracy"]["value"] for model in summary["models"].values())
    assert shielded > original


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--attacks", "nothing"], "no recipe 'nothing'"),
        (["--evade", "rude"], "rude"),
        (["--threshold", 0.3], "--evade"),
        (["--edits", "pad"], "Leave pad out"),
        (["--max-clean-cost", -1], "--max-clean-cost"),
        (["-n", 0], "--num-examples"),
        (["--model-max-length", 9999], "--model-max-length"),
        (["--unlabelled-from-file", "absent.csv"], "absent.csv"),
        (["--model-from-url", "http://127.0.0.1:9"], "Give one model"),
    ],
)
def test_bad_input_is_refused_before_any_training(harden, flags, cause):
    with pytest.raises(SystemExit, match=cause):
        harden(*flags)
    assert not Path("out/state").exists()


def test_a_bare_encoder_cannot_go_without_training(harden, files):
    with pytest.raises(SystemExit, match="no trained classification head"):
        harden("--no-training", model=files.base)
