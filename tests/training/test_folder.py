"""`train` removes or replaces nothing unasked that it did not write."""

import shutil
from pathlib import Path

import pytest
from textattack.datasets import Dataset

from tests import tiny
from textattack_a2t import A2TError, Trainer, TrainingArgs


@pytest.fixture
def train(cli, files):
    common = ["--model", files.victim, "--dataset-from-file", files.data, "--epochs", 1, "--output-dir", "out"]
    return lambda *flags: cli("train", *common, *flags)


def put(*names):
    for name in names:
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text("mine")


def mine():
    paths = (path for path in Path("out").rglob("*") if path.is_file() and path.read_bytes() == b"mine")
    return {path.relative_to("out").as_posix() for path in paths}


def cut_off(train, monkeypatch, *flags, error=KeyboardInterrupt, method="evaluate"):
    def stop(*_):
        raise error

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Trainer, method, stop)
        train(*flags)


@pytest.mark.parametrize(
    "name",
    [
        *("README.md", "metrics.jsonl", "train_log.txt", "training_args.json", "adversarial-2.jsonl"),
        *("attack-train-1.jsonl", "state/best.pt", "state/start.pt", "state/round-1-1.json"),
    ],
)
def test_a_file_with_one_of_its_names_is_replaced_only_if_asked(train, name):
    put(name)
    for flags in ([], ["--resume"]):
        with pytest.raises(SystemExit, match=f"out holds {name}, which this run did not write.*--overwrite"):
            train(*flags)
    assert mine() == {name}
    train("--overwrite")
    assert not mine()


def test_files_with_other_names_always_stay(train):
    names = {"state/mine.pt", "state/round-up.txt", "adversarial-2-checked.jsonl", "checkpoint-step-5-kept/a", "a.csv"}
    put(*names)
    train()
    train("--overwrite")
    assert mine() == names


@pytest.mark.parametrize("asked", [[], ["--overwrite"]])
@pytest.mark.parametrize("flag", ["--dataset-from-file", "--eval-dataset-from-file", "--stop-words"])
def test_an_input_is_never_replaced(train, files, flag, asked):
    Path("out").mkdir()
    Path("link.jsonl").symlink_to(shutil.copy(files.data, "out/adversarial-2.jsonl"))
    for source in ("out/adversarial-2.jsonl", "link.jsonl"):
        with pytest.raises(SystemExit, match=f"{source}, which this run starts from"):
            train(flag, source, *asked)
    assert Path("link.jsonl").read_bytes() == Path(files.data).read_bytes()


def test_nor_is_the_file_that_a_data_folder_stands_for(train, files):
    Path("out").mkdir()
    shutil.copy(files.data, "out/adversarial-2.jsonl")
    with pytest.raises(SystemExit, match="which this run starts from"):
        train("--dataset-from-file", "out", "--overwrite")


def test_nor_is_the_model_in_python(train):
    train()
    args = TrainingArgs(num_epochs=1, output_dir="out", overwrite=True)
    with pytest.raises(A2TError, match="which this run starts from"):
        Trainer(tiny.load_wrapper("out/best_model"), train_dataset=Dataset(tiny.reviews(4)), training_args=args).train()


def test_what_came_while_a_run_was_cut_off_stays(train, files, monkeypatch, log):
    flags = ["--eval-dataset-from-file", files.data, "--attack", "a2t", *files.flags, "--epochs", 2]
    cut_off(train, monkeypatch, *flags)
    put("README.md", "state/mine.pt", "adversarial-2.jsonl", "last_model/notes")
    with pytest.raises(SystemExit, match=r"holds adversarial-2\.jsonl, last_model, which"):
        train(*flags, "--resume")
    Path("out/adversarial-2.jsonl").unlink()
    shutil.rmtree("out/last_model")
    train(*flags, "--resume")
    assert mine() == {"README.md", "state/mine.pt"}
    assert "README.md is not this run's" in log.text


def test_a_run_that_failed_at_once_may_be_started_again(train, monkeypatch):
    cut_off(train, monkeypatch, error=A2TError("No memory."), method="training_step")
    put("README.md")
    with pytest.raises(SystemExit, match=r"holds README\.md, which"):
        train("--resume", "--lr", 1e-3)
    Path("out/README.md").unlink()
    train("--lr", 1e-3)
    assert len(tiny.read_jsonl("out/metrics.jsonl")) == 1
