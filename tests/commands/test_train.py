"""`textattack train`, from its flags to its folder."""

import shutil
from pathlib import Path

import pytest
import transformers

from tests import tiny


@pytest.mark.parametrize("recipe", ["a2t", "a2t-mlm"])
def test_train_with_an_attack(cli, files, recipe):
    data = ["--dataset-from-file", files.data, "--eval-dataset-from-file", files.data]
    assets = [*files.flags, "--masked-lm", files.masked_lm]
    cli("train", "--attack", recipe, "--model", files.victim, *data, *assets, "--gamma", 0.1, "--output-dir", "out")
    assert [line["examples_found"] for line in tiny.read_jsonl("out/metrics.jsonl")] == [0, 4, 4, 4]
    assert tiny.load_wrapper("out/best_model").model.config.id2label == {0: "NEGATIVE", 1: "POSITIVE"}


@pytest.mark.slow
def test_natural_training_takes_its_classes_from_the_data_and_follows_the_seed(cli, files):
    rows = [{"text": f"the film was {word}", "label": word} for word in ["good", "bad", "odd"] * 16]
    data = tiny.write_jsonl("a.jsonl", rows)
    for out in ("first", "second"):
        flags = ["--lr", 5e-3, "--epochs", 20, "--output-dir", out]
        cli("train", "--model", files.base, "--dataset-from-file", data, *flags)
    assert len({Path(out, "best_model/model.safetensors").read_bytes() for out in ("first", "second")}) == 1
    classify = transformers.pipeline("text-classification", "first/best_model")
    assert [found["label"] for found in classify([row["text"] for row in rows[:3]])] == ["good", "bad", "odd"]


def test_train_on_hub_data_and_a_python_file(cli, files, hub_folder):
    cli("train", "--model", files.victim, "--dataset", hub_folder, "--epochs", 1, "--output-dir", "a")
    code = f"import textattack\ntrain_dataset = eval_dataset = textattack.datasets.Dataset({tiny.reviews(6)})"
    Path("rows.py").write_text(code)
    cli("train", "--model", files.victim, "--dataset-from-file", "rows.py", "--epochs", 1, "--output-dir", "b")
    assert [tiny.read_jsonl(f"{out}/metrics.jsonl")[0]["eval_accuracy"] for out in "ab"] == [1, 1]


@pytest.mark.slow
def test_train_a_regression(cli, files):
    data = tiny.write_jsonl("a.jsonl", [{"text": text, "label": 2.5 * label - 1} for text, label in tiny.reviews(64)])
    flags = ["--task-type", "regression", "--lr", 5e-3, "--epochs", 15, "--eval-dataset-from-file", data]
    cli("train", "--model", files.base, "--dataset-from-file", data, "--output-dir", "out", *flags)
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["eval_pearson_correlation"] > 0.9


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--attack", "a3t"], "no recipe 'a3t'"),
        (["--eval-dataset-from-file", "three.jsonl"], "three.jsonl, line 41: the label 2"),
        (["--model-max-length", 9999], "cannot read"),
        (["--epochs", 0], "num_epochs"),
    ],
)
def test_train_refuses_bad_input_before_it_writes(cli, files, flags, message):
    with open(shutil.copy(files.data, "three.jsonl"), "a") as file:
        file.write('{"text": "a", "label": 2}\n')
    with pytest.raises(SystemExit, match=message):
        cli("train", "--model", files.base, "--dataset-from-file", files.data, "--output-dir", "out", *flags)
    assert not Path("out").exists()
