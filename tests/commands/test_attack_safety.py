"""`textattack attack` loses nothing, mixes nothing, and says when its figures would mislead."""

import errno
import json
import pickle
import queue
import random
import re
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import textattack
import torch
from textattack.loggers import AttackLogManager
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny

LOGS = [
    "--log-to-jsonl",
    "a.jsonl",
    "--log-to-txt",
    "a.txt",
    "--log-to-csv",
    "a.csv",
    "--log-summary-to-json",
    "a.json",
]
RESUME = ["attack-resume", "-f", "checkpoints/latest"]
FULL = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def attack(cli, files):
    """On copies of the model, the data and the synonyms, in the working folder."""
    shutil.copytree(files.victim, "model")
    shutil.copy(files.data, "data.jsonl")
    shutil.copy(files.synonyms, "synonyms.json")
    inputs = ["--model-from-huggingface", "model", "--dataset-from-file", "data.jsonl", "--synonyms", "synonyms.json"]
    return lambda *flags: cli("attack", "--recipe", "a2t", *files.flags, *inputs, "-n", 12, *flags)


def at_row(number, event):
    original = AttackLogManager.log_result

    def log_result(manager, result):
        if len(manager.results) == number:
            event()
        original(manager, result)

    return mock.patch.object(AttackLogManager, "log_result", log_result)


def interrupt(attack, *flags):
    """Three rows after the second checkpoint."""
    with at_row(11, mock.Mock(side_effect=KeyboardInterrupt)), pytest.raises(SystemExit, match="130"):
        attack(*LOGS, "--checkpoint-interval", 4, *flags)


def logs():
    """On some processors, a score's last digits depend on the rows that shared its batch."""
    rounded = partial(re.sub, r"\d\.\d{7,}", lambda score: f"{float(score[0]):.4f}")
    return {path.name: rounded(path.read_text()) for path in Path().glob("a.*")}


def edit_model(change):
    model = tiny.load_wrapper("model").model
    change(model)
    model.save_pretrained("model")


@pytest.mark.parametrize(
    "flags",
    [
        ["--log-to-jsonl", "splits/test.jsonl"],
        ["--log-to-csv", "splits/train.csv"],
        ["--log-to-csv", "splits"],
        ["--log-to-jsonl", "data.jsonl"],
        ["--log-to-txt", "stop.txt", "--stop-words", "stop.txt"],
        ["--log-to-csv", "a.csv", "--log-to-jsonl", "./a.csv"],
    ],
)
def test_a_log_replaces_no_input(attack, flags):
    Path("splits").mkdir()
    Path("splits/test.jsonl").symlink_to("../data.jsonl")
    Path("splits/train.csv").write_text("text,label\ngood,1\n")
    Path("stop.txt").write_text("the\n")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    with pytest.raises(SystemExit, match=r"inside the data's folder|overwrite an input|are one file"):
        attack("--dataset-from-file", "splits", *flags)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_second_run_is_kept_off_a_log(attack, cli):
    def second_runs():
        with mock.patch.object(AttackLogManager, "log_result", side_effect=AssertionError("A second run began")):
            for flag, file in zip(LOGS[::2], LOGS[1::2], strict=True):
                with pytest.raises(SystemExit, match=f"Another run is writing to .*{file}"):
                    attack(flag, Path(file).resolve())
            with pytest.raises(SystemExit, match="Another run is writing"):
                cli(*RESUME)

    with at_row(6, second_runs):
        attack(*LOGS, "--checkpoint-interval", 4)
    assert [line["index"] for line in tiny.read_jsonl("a.jsonl")[1:]] == list(range(12))
    attack(*LOGS)


@pytest.mark.parametrize("flag", [*LOGS[::2], "--checkpoint-dir"])
def test_a_place_that_cannot_be_written_is_refused_before_the_work(attack, flag):
    """Permissions do not hold for root, so a file stands where a folder is needed."""
    with pytest.raises(SystemExit, match=r"Cannot write to data\.jsonl/out"):
        attack(flag, "data.jsonl/out/in", "--checkpoint-interval", 4, "--model-from-huggingface", "is/not-loaded")


def test_a_read_only_log_is_refused(attack):
    Path("a.csv").write_text("kept")
    with mock.patch("os.access", return_value=False), pytest.raises(SystemExit, match=r"a\.csv: it is read-only"):
        attack("--log-to-csv", "a.csv")
    assert Path("a.csv").read_text() == "kept"


@pytest.mark.parametrize("writer", ["pandas.DataFrame.to_csv", "json.dump"])
def test_a_full_disk_ends_in_one_line(attack, writer):
    with mock.patch(writer, side_effect=FULL), pytest.raises(SystemExit, match=r"a\.csv or a\.json.*No space left"):
        attack(*LOGS)


def test_half_a_checkpoint_is_passed_over(attack, cli, log):
    attack(*LOGS)
    whole = logs()

    def dump(checkpoint, file, **options):
        file.write(pickle.dumps(checkpoint)[: 2000 if checkpoint.results_count == 8 else None])
        if checkpoint.results_count == 8:
            raise FULL

    with mock.patch("pickle.dump", dump), pytest.raises(SystemExit, match=r"No space left.*attack-resume"):
        attack(*LOGS, "--checkpoint-interval", 4)
    with pytest.raises(SystemExit, match="Give -f a whole"):
        cli("attack-resume", "-f", max(Path("checkpoints").iterdir()))
    cli(*RESUME)
    assert logs() == whole and "Going on from the checkpoint before it" in log.text


@pytest.mark.parametrize(
    "damage", [lambda path: None, lambda path: path.write_text(path.read_text()[:99]), Path.unlink]
)
def test_a_resumed_run_logs_each_row_once(attack, cli, damage):
    rows = [
        {"text": text, "label": label if place % 7 else 1 - label}
        for place, (text, label) in enumerate(tiny.reviews(40))
    ]
    tiny.write_jsonl("data.jsonl", rows)
    flags = ["--shuffle", "--random-seed", 3, "-o", 2, "--attack-n"]
    attack(*LOGS, *flags)
    whole = logs()
    assert len(re.findall(r"- Result \d+ -", whole["a.txt"])) > 12
    interrupt(attack, *flags)
    for name in whole:
        damage(Path(name))
    cli(*RESUME)
    assert logs() == whole


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("the data", lambda: Path("data.jsonl").write_text(Path("data.jsonl").read_text().replace("good", "fine"))),
        ("the model's weights", lambda: edit_model(lambda model: model.classifier.bias.data.add_(0.1))),
        ("the synonyms or stop words", lambda: Path("synonyms.json").write_text('{"good": ["fine"]}')),
    ],
)
def test_a_run_does_not_resume_on_other_inputs(attack, cli, part, change):
    interrupt(attack)
    before = logs()
    change()
    with pytest.raises(SystemExit, match=f"Since this checkpoint, {part} changed"):
        cli(*RESUME)
    assert logs() == before


@pytest.mark.parametrize(
    "flags",
    [["--goal-function", "targeted-classification"], ["--constraints", "repeat"], ["--transformation", "synonym-swap"]],
)
def test_a_part_that_the_recipe_would_ignore_is_refused(attack, flags):
    with pytest.raises(SystemExit, match=f"would ignore {flags[0]}"):
        attack(*flags)


def test_the_header_tells_runs_apart(attack):
    def header(*flags):
        attack("-n", 1, "--log-to-jsonl", "a.jsonl", *flags)
        return tiny.read_jsonl("a.jsonl")[0]

    first = header()
    assert first["packages"]["torch"] == torch.__version__ and first["seed"] == 765
    edit_model(lambda model: model.classifier.bias.data.add_(0.1))
    second = header("--random-seed", 1, "--min-similarity", 0.7)
    assert {key for key in first if first[key] != second[key]} == {"seed", "parts", "weights_sha256"}


def test_the_summary_says_how_little_was_tried(attack, log):
    def barely_tried(*flags):
        attack("--log-summary-to-json", "a.json", *flags)
        return json.loads(Path("a.json").read_text())["Attack Results"]["Of the failed, under 3 texts tried:"]

    assert barely_tried() < 6 and "Little was tried" not in log.text
    assert barely_tried("--min-similarity", 1) == 12 and "Little was tried: 12 of the 12" in log.text


def test_a_model_with_one_answer_is_pointed_out(attack, log):
    attack()
    assert "one answer" not in log.text
    edit_model(lambda model: model.classifier.bias.data[1].add_(50))
    attack()
    assert "one answer, class 1, to all 12 rows" in log.text


@pytest.mark.parametrize(("classes", "warned"), [(2, True), (77, False)])
def test_none_of_ten_is_below_chance_only_among_few_classes(build, log, classes, warned):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=classes))
    rows = [(text, (wrapper([text]).argmax().item() + 1) % classes) for text, _ in tiny.reviews(10)]
    tiny.run_attack(build(wrapper), rows)
    assert ("far below chance" in log.text) == warned


def test_attacker_leaves_the_global_random_state(wrapper, build):
    def draws(between):
        textattack.shared.utils.set_seed(1)
        between()
        return random.random(), np.random.rand(), torch.rand(1).item()

    attack = build(wrapper)
    assert draws(lambda: tiny.run_attack(attack, tiny.reviews(4), shuffle=True)) == draws(lambda: None)


def test_escapes_in_texts_and_names_are_spelled_out(attack, files, capsys, log):
    odd = "\x1b[2J\u202e"
    edit_model(lambda model: setattr(model.config, "id2label", {0: f"no{odd}", 1: f"yes{odd}"}))
    tiny.write_jsonl("data.jsonl", [{"text": f"{text} {odd}", "label": label} for text, label in tiny.reviews(4)])
    shutil.copy("synonyms.json", synonyms := f"{odd}.json")
    attack(*LOGS, "--csv-coloring-style", "plain", "--synonyms", synonyms)
    outputs = [capsys.readouterr().out, logs()["a.txt"], logs()["a.csv"]]
    assert re.search(r"yes\\x1b\[2j\\u202e \(\d+%\)", outputs[1], re.IGNORECASE)
    attack("--model-from-huggingface", shutil.copytree(files.base, f"base{odd}"))
    for output in (*outputs, "\n".join(log.messages)):
        assert r"\x1b[2J\u202e" in output and "\x1b[2" not in output and "\u202e" not in output


def test_a_parallel_runs_csv_keeps_formulas_as_text(wrapper, build, tmp_path):
    """TextAttack's own loop, with a call in place of a worker on a GPU."""

    def pool(count, work, args):
        attack, *_, jobs, done = args
        place, text, label = jobs.get()
        done.put((place, attack.attack(text, label)))
        return mock.Mock()

    attack = build(wrapper)
    with (
        mock.patch("torch.cuda.device_count", return_value=1),
        mock.patch("torch.multiprocessing.Pool", pool),
        mock.patch("torch.multiprocessing.Queue", queue.Queue),
        mock.patch("textattack.attacker.pytorch_multiprocessing_workaround"),
    ):
        tiny.run_attack(attack, [("=1+1 was good", 1)], parallel=True, log_to_csv=str(tmp_path / "a.csv"))
    assert pd.read_csv(tmp_path / "a.csv")["original_text"][0].startswith("'=1+1")
