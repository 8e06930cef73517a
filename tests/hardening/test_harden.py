"""`textattack harden`, as users run it."""

import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import transformers

from tests import tiny
from textattack_a2t.hardening import outcome, schedule
from textattack_a2t.training import run


def rows_file(name, rows, column="label"):
    return tiny.write_jsonl(name, [{"text": text, column: label} for text, label in rows])


def summary_of(folder="out"):
    return json.loads(Path(folder, "report", "summary.json").read_text())


@pytest.fixture
def harden(cli, files):
    def run_it(*args, model=files.victim, data=None, attacks=("--attacks", "a2t"), out="out"):
        data = data or rows_file("train.jsonl", tiny.reviews(120))
        given = ("--model-from-huggingface", model, "--dataset-from-file", data, "--output-dir", out)
        cli("harden", *given, *files.flags, "--assets", "portable", "-n", 30, *attacks, *args)
        return summary_of(out)

    return run_it


def test_one_command_gives_a_model_a_card_and_a_report(harden, files, log, capsys):
    summary = harden("--masked-lm", files.masked_lm, model=files.natural, attacks=())
    after = summary["models"]["hardened"]
    assert {name: under["trained_on"] for name, under in after["attacks"].items()} == {
        **dict.fromkeys(("a2t", "misspelling", "Unicode"), True),
        "a2t-mlm": False,
    }
    gain = after["against_first"]["attacks"]["a2t"]["accuracy"]
    assert gain["significant"] and gain["value"] > 0.2 and after["clean_accuracy"]["value"] == 1
    assert after["attacks"]["Unicode"]["success"]["value"] == 0
    assert any("flattered" in warning for warning in summary["warnings"])
    assert not any("Nothing was gained" in warning or "exceeded" in warning for warning in summary["warnings"])
    assert "training will take about" in log.text and "report.html" in capsys.readouterr().out
    card = Path("out/best_model/README.md").read_text()
    assert "synonym, typo, leet, split" in card and "Before and after" in card and "60%" in card

    served = transformers.pipeline("text-classification", "out/best_model")
    assert served("the film was g\u043e\u200b\u043ed .") == served("the film was good .")
    texts = [text for text, _ in tiny.reviews(120)]
    held = {texts[row] for row in summary["data"]["row_ids"]}
    trained = json.loads(Path("out/training_args.json").read_text())["training_rows"]
    assert trained == sum(text not in held for text in texts)


def test_a_bare_encoder_is_fine_tuned_first_and_tuned_on_rows_that_are_not_reported(harden, files):
    rows = [(f"{text} {number}", ("no", "yes")[label]) for number, (text, label) in enumerate(tiny.reviews(640, 5))]
    data = rows_file("train.jsonl", [(text, ("no", "yes")[label]) for text, label in tiny.reviews(120)])
    summary = harden("--eval-dataset-from-file", rows_file("dev.jsonl", rows), model=files.base, data=data)
    assert summary["models"]["original"]["runs"][0]["source"] == str(Path("out/natural/best_model"))
    assert summary["models"]["original"]["clean_accuracy"]["value"] == 1
    assert summary["data"]["rows"] == 320 and summary["data"]["label_names"] == ["no", "yes"]
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["hardened_share"] == 0.8
    assert not any("flatter" in warning for warning in summary["warnings"])


def test_nothing_is_tuned_on_rows_that_the_model_may_know(harden):
    rows = [(f"{text} {number}", label) for number, (text, label) in enumerate(tiny.reviews(640))]
    data = rows_file("all.jsonl", rows)
    summary = harden("--eval-dataset-from-file", data, "--num-epochs", 1, "--learning-rate", 0, data=data)
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["eval_accuracy"] is None
    assert "Nothing was gained" in summary["warnings"][0] and "640 of the evaluation texts" in summary["warnings"][1]


@pytest.mark.parametrize(("rows", "batch", "rate"), [(5000, None, 5e-5), (200, None, 2.5e-5), (5000, 2, 1.25e-5)])
def test_the_rate_falls_with_the_batch(rows, batch, rate):
    bert = SimpleNamespace(config=SimpleNamespace(hidden_size=768))
    given = {"per_device_train_batch_size": batch} if batch else {}
    assert schedule.settings(bert, rows, given)["learning_rate"] == pytest.approx(rate)


def test_a_stopped_run_ends_with_the_same_weights(harden, monkeypatch, files):
    options = ("--num-epochs", 2)
    harden(*options, model=files.base, out="whole")
    harden("--num-epochs", 1, model=files.base)  # Which the first stopped run overwrites.
    after_step = run.Run._after_step
    for stage in ("paper", "broad"):

        def stopping(self, *, stop, last, stage=stage):
            after_step(self, stop=(self._args.adversarial_mode, self._progress.global_step) == (stage, 15), last=last)

        monkeypatch.setattr(run.Run, "_after_step", stopping)
        with pytest.raises(SystemExit, match="130"):
            harden(*options, *["--overwrite"] * (stage == "paper"), model=files.base)
    harden(*options, model=files.base)
    harden(*options, "--resume", model=files.base)
    for file in ("model.safetensors", "tokenizer.json"):
        assert Path("out/best_model", file).read_bytes() == Path("whole/best_model", file).read_bytes()
    assert Path("out/best_model/README.md").read_text().count("## Before and after") == 1
    with pytest.raises(SystemExit, match="--num-epochs"):
        harden("--num-epochs", 3, model=files.base)


def test_a_model_that_has_changed_is_not_taken_for_done(harden, files):
    for source in (files.victim, files.hardened):
        wrapper = tiny.load_wrapper(source)
        wrapper.model.save_pretrained("model"), wrapper.tokenizer.save_pretrained("model")
        if source == files.victim:
            harden("--num-epochs", 1, model="model")
    with pytest.raises(SystemExit, match="the starting weights"):
        harden("--num-epochs", 1, model="model")


def test_one_label_of_many_from_a_file_that_has_only_that_one(harden, log):
    names = {0: "rude", 1: "glad", 2: "sad"}
    for part in tiny.untrained("bert", id2label=names, problem_type="multi_label_classification"):
        part.save_pretrained("model")
    data = rows_file("marks.jsonl", tiny.reviews(120), "glad")
    Path("more.txt").write_text("a tale, and a plot\nthe movie was slow\n")
    options = ("--evade", "glad", "--false-positive-rate", 0.1, "--unlabelled-from-file", "more.txt")
    summary = harden(*options, "--label-column", "glad", model="model", data=data, attacks=())
    assert summary["evaded"] == "glad" and "padding" in summary["attacks"]
    assert summary["models"]["hardened"]["clean_accuracy"]["value"] > 0.9
    assert any("a2t-mlm is left out" in warning for warning in summary["warnings"])
    assert "2 unlabelled texts" in log.text and "stand for its other labels" in log.text
    config = transformers.AutoConfig.from_pretrained("out/best_model")
    assert (config.id2label, config.problem_type) == (names, "multi_label_classification")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--attacks", "nothing"], "no recipe 'nothing'"),
        (["--evade", "rude"], "rude"),
        (["--threshold", 0.3], "--evade"),
        (["--edits", "pad"], "Padding cannot"),
        (["--max-clean-cost", -1], "--max-clean-cost"),
        (["-n", 0], "--num-examples"),
        (["--unlabelled-from-file", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_input_is_refused_before_any_training(harden, args, cause):
    with pytest.raises(SystemExit, match=cause):
        harden(*args)
    assert not Path("out/state").exists()


def test_it_replaces_neither_its_own_model_nor_a_users_file(harden):
    harden("--num-epochs", 1)
    weights = Path("out/best_model/model.safetensors").read_bytes()
    with pytest.raises(SystemExit, match="which this run starts from"):
        harden("--overwrite", model="out")
    assert Path("out/best_model/model.safetensors").read_bytes() == weights
    Path("mine").mkdir(), Path("mine/README.md").write_text("Mine.")
    with pytest.raises(SystemExit, match=r"README\.md"):
        harden(out="mine")
    with pytest.raises(SystemExit, match="only 3 different texts"):
        harden(data=rows_file("few.jsonl", tiny.reviews(3)), out="few")


@pytest.mark.parametrize(("clean", "flagged", "warned"), [(-0.02, 0, 0), (-0.03, 0, 1), (0.05, 0.03, 1), (0, -0.1, 0)])
def test_a_cost_over_the_stated_one_is_a_warning(clean, flagged, warned):
    def gap(value):
        return {"value": value, "low": value - 0.01, "high": value + 0.01, "significant": True}

    gaps = {"clean_accuracy": gap(clean), "false_positive_rate": gap(flagged), "worst_case_accuracy": gap(0.1)}
    summary = {"evaded": "rude", "models": {"hardened": {"against_first": {**gaps, "threats": {}}}}}
    assert ["exceeded" in warning for warning in outcome.warnings_about(summary, 2)] == [True] * warned
