"""A run that is broken off ends with the weights of one that is not."""

import json
import math
import os
import shutil
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from textattack.datasets import Dataset

from tests import tiny
from textattack_a2t import A2TError, Trainer, TrainingArgs
from textattack_a2t.training import generation, keeper, saving
from textattack_a2t.training.state import StateFolder
from textattack_a2t.training.updates import Updater

pytestmark = pytest.mark.slow

ROWS = tiny.reviews(40)


class Killed(BaseException):
    """Nothing catches it, and so nothing is saved on the way out."""


@pytest.fixture
def train(files, build, tmp_path, monkeypatch):
    monkeypatch.setattr(generation, "CPU_ROUND", 400)

    def go(name="out", rows=ROWS, recipe=(), **options):
        wrapper = tiny.load_wrapper(files.victim)
        for module in wrapper.model.modules():
            module.p = 0.1  # Dropout, so that the random numbers matter.
        defaults = {"num_epochs": 3, "gamma": 0.4, "learning_rate": 1e-4, "per_device_train_batch_size": 8}
        args = TrainingArgs(**{**defaults, "output_dir": str(tmp_path / name), **options})
        Trainer(
            wrapper, "classification", build(wrapper, **dict(recipe)), Dataset(rows), Dataset(ROWS[:8]), args
        ).train()
        return {**contents(tmp_path / name), "in memory": wrapper.model.classifier.weight.tolist()}

    return go


@pytest.fixture(scope="module")
def unbroken_runs():
    return {}


@pytest.fixture
def unbroken(train, unbroken_runs):
    """The result of a run that nothing breaks off. Each set of options is trained once for all the tests."""

    def result(**options):
        key = repr({**options, "adversarial_mode": options.get("adversarial_mode", "paper")})
        if key not in unbroken_runs:
            unbroken_runs[key] = train("whole", **options)
        return unbroken_runs[key]

    return result


@pytest.fixture
def break_at(monkeypatch):
    """Do something to the run, once, just before a function's nth call."""

    def arrange(owner, name, count, event):
        original, calls = getattr(owner, name), []

        def counted(*args, **options):
            calls.append(args)
            if len(calls) == count:
                event()
            return original(*args, **options)

        monkeypatch.setattr(owner, name, counted)
        return calls

    return arrange


def contents(folder):
    files = [*folder.glob("*/model.safetensors"), *folder.glob("a*.jsonl")]
    metrics = [
        {k: v for k, v in line.items() if "seconds" not in k} for line in tiny.read_jsonl(folder / "metrics.jsonl")
    ]
    return {"metrics": metrics, **{str(file.relative_to(folder)): file.read_bytes() for file in files}}


def kill():
    raise Killed


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def terminate():
    os.kill(os.getpid(), signal.SIGTERM)


@pytest.mark.parametrize(
    ("owner", "name", "count", "event", "options"),
    [
        (Updater, "update", 2, kill, {}),  # Nothing has been saved yet.
        (Updater, "update", 9, kill, {"checkpoint_interval_steps": 4, "learning_rate": np.float64(1e-4)}),
        (Updater, "update", 14, ctrl_c, {"attack_epoch_interval": 2, "load_best_model_at_end": True}),
        (Updater, "update", 7, terminate, {"adversarial_mode": "online"}),
        (Updater, "update", 12, ctrl_c, {"adversarial_mode": "broad"}),
        (Updater, "update", 7, ctrl_c, {"lora_rank": 2, "mixed_precision": "bf16"}),
        (generation.Generator, "_round", 3, kill, {"num_clean_epochs": 0}),
        (generation.Generator, "_round", 7, ctrl_c, {"metric_for_best_model": "robust"}),
        (saving, "write_record", 1, kill, {}),
        (StateFolder, "finish", 1, kill, {}),
    ],
)
def test_the_weights_and_records_are_the_same(train, unbroken, break_at, owner, name, count, event, options):
    whole = unbroken(**options)
    break_at(owner, name, count, event)
    with pytest.raises(Killed if event is kill else KeyboardInterrupt):
        train(**options)
    assert train(**options, resume=True) == whole
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_finished_work_is_not_done_again(train, break_at, monkeypatch):
    monkeypatch.setattr(keeper, "STATE_SECONDS", 0)
    monkeypatch.setattr(keeper, "_WORK_PER_SAVE", 0)
    rounds, steps = break_at(generation.Generator, "_round", 2, kill), break_at(Updater, "update", 9, kill)
    for _ in range(2):
        with pytest.raises(Killed):
            train(resume=True)
    train(resume=True)
    counts = len(rounds), len(steps)
    train("whole")
    assert counts == (len(rounds) - counts[0] + 1, len(steps) - counts[1] + 1)


@pytest.mark.parametrize("mode", ["paper", "online"])
@pytest.mark.parametrize(
    ("owner", "name", "count", "event"),
    [(Trainer, "evaluate", 2, ctrl_c), (Trainer, "evaluate", 2, kill), (saving, "write_record", 1, ctrl_c)],
)
def test_no_step_is_lost_while_a_run_evaluates_or_saves(train, unbroken, break_at, mode, owner, name, count, event):
    whole = unbroken(adversarial_mode=mode)
    steps = break_at(Updater, "update", 0, None)
    break_at(owner, name, count, event)
    with pytest.raises(Killed if event is kill else KeyboardInterrupt):
        train(adversarial_mode=mode)
    assert train(adversarial_mode=mode, resume=True) == whole
    added = [line["examples_used"] if mode == "paper" else 0 for line in whole["metrics"]]
    assert len(steps) == sum(math.ceil((len(ROWS) + examples) / 8) for examples in added)


@pytest.mark.parametrize("name", ["state.pt", "best.pt"])
def test_a_damaged_state_is_refused_before_any_work(train, break_at, tmp_path, name):
    steps = break_at(Updater, "update", 14, kill)
    with pytest.raises(Killed):
        train(load_best_model_at_end=True)
    path = tmp_path / "out/state" / name
    with zipfile.ZipFile(path) as archive:
        largest = max((entry for entry in archive.infolist() if "/data/" in entry.filename), key=lambda e: e.file_size)
    with path.open("r+b") as file:  # Within one tensor, where torch itself notices nothing.
        file.seek(largest.header_offset + largest.file_size // 2)
        file.write(bytes(1024))
    with pytest.raises(A2TError, match=f"{name}: it is damaged"):
        train(load_best_model_at_end=True, resume=True)
    assert len(steps) == 14


def test_an_identity_may_gain_keys(train, unbroken, break_at, tmp_path):
    whole = unbroken()
    break_at(Updater, "update", 7, kill)
    with pytest.raises(Killed):
        train()
    header = json.loads((path := tmp_path / "out/state/run.json").read_text())
    del header["identity"]["--alpha"]
    path.write_text(json.dumps(header))
    assert train(resume=True) == whole


def test_another_run_is_refused_by_name_and_nothing_is_lost(train, break_at, tmp_path):
    break_at(Updater, "update", 7, kill)
    with pytest.raises(Killed):
        train()
    before = (tmp_path / "out/state/state.pt").read_bytes()
    for options, message in [
        ({"resume": False}, "unfinished run. Add `resume`"),
        ({"overwrite": True}, "only one"),
        ({"learning_rate": 1e-3}, r"in `learning_rate` \(was 0.0001, now 0.001\)\."),
        ({"gamma": 0.1}, r"in `gamma` \(was 0.4"),
        ({"rows": [*ROWS[:-1], ("other", 0)]}, "in the training data"),
        ({"recipe": {"synonyms": {**tiny.SYNONYMS, "good": ["nice"]}}}, "in the synonyms"),
        ({"recipe": {"pos_tagger": "none"}}, r"in `pos_tagger` \(was portable"),
        ({"recipe": {"min_similarity": 0.6}}, "in the attack or its limits"),
    ]:
        with pytest.raises(A2TError, match=message):
            train(**{"resume": True, **options})
    assert (tmp_path / "out/state/state.pt").read_bytes() == before
    header = json.loads((path := tmp_path / "out/state/run.json").read_text())
    for key in ("version", "revision"):
        path.write_text(json.dumps({**header, key: 99}))
        with pytest.raises(A2TError, match="Upgrade"):
            train(resume=True)


def test_a_finished_run_stays_as_it_is(cli, files, log):
    flags = ["train", "--model", files.victim, "--dataset-from-file", files.data, "--epochs", 1, "--output-dir", "out"]
    cli(*flags, "--resume")
    before = contents(Path("out"))
    cli(*flags, "--resume")
    assert "is finished" in log.text
    assert [path.name for path in Path("out/state").glob("[!.]*")] == ["run.json"]
    with pytest.raises(SystemExit, match="differs from this one in --learning-rate"):
        cli(*flags, "--resume", "--lr", 1e-3)
    shutil.rmtree("out/state")  # As TextAttack's own trainer leaves a folder.
    with pytest.raises(SystemExit, match="already holds a trained model"):
        cli(*flags, "--resume")
    with pytest.raises(SystemExit, match="which this run starts from"):
        cli(*flags, "--overwrite", "--model", "out")
    assert contents(Path("out")) == before


def test_a_nan_loss_keeps_the_last_good_state(train, unbroken, break_at, tmp_path):
    whole = unbroken()
    calls = break_at(Updater, "update", 14, lambda: calls[-1][0].model.classifier.bias.data.fill_(math.nan))
    with pytest.raises(A2TError, match=r"loss is nan at step 14\. The last good state"):
        train()
    assert all(weight.isfinite().all() for weight in tiny.load_wrapper(tmp_path / "out/best_model").model.parameters())
    assert train(resume=True) == whole


def test_a_notebook_goes_on_with_the_same_model_object(files, tmp_path, break_at):
    def trained(wrapper, name):
        args = TrainingArgs(num_epochs=1, per_device_train_batch_size=8, resume=True, output_dir=str(tmp_path / name))
        Trainer(wrapper, train_dataset=Dataset(ROWS), training_args=args).train()
        return wrapper.model.classifier.weight

    break_at(Updater, "update", 4, kill)
    with pytest.raises(Killed):
        trained(wrapper := tiny.load_wrapper(files.victim), "out")
    assert trained(wrapper, "out").equal(trained(tiny.load_wrapper(files.victim), "whole"))


def test_a_folder_takes_one_run_at_a_time(train, break_at):
    break_at(Updater, "update", 2, lambda: train(resume=True))
    with pytest.raises(A2TError, match="Another run is writing"):
        train()


def test_a_full_disk_leaves_the_earlier_state(train, unbroken, break_at):
    def full():
        raise OSError(28, "No space left on device")

    whole = unbroken()
    break_at(torch, "save", 3, full)
    with pytest.raises(A2TError, match="No space left"):
        train()
    assert train(resume=True) == whole
