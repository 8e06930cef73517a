"""A log replaces nothing, is shared with no other run, and says what made it."""

import json
import re
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
import torch
from textattack.loggers import AttackLogManager

from tests import tiny
from tests.commands.runs import FULL, LOGS, RESUME, at_row, edit_model, logs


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


def test_the_header_tells_runs_apart(attack):
    def header(*flags):
        attack("-n", 1, "--log-to-jsonl", "a.jsonl", *flags)
        return tiny.read_jsonl("a.jsonl")[0]

    first = header()
    assert first["packages"]["torch"] == torch.__version__ and first["seed"] == 765
    edit_model(lambda model: model.classifier.bias.data.add_(0.1))
    second = header("--random-seed", 1, "--min-similarity", 0.7)
    assert {key for key in first if first[key] != second[key]} == {"seed", "parts", "weights_sha256", "model_sha256"}


def test_escapes_in_texts_and_names_are_spelled_out(attack, files, capsys):
    odd = "\x1b[2J\u202e"
    edit_model(lambda model: setattr(model.config, "id2label", {0: f"no{odd}", 1: f"yes{odd}"}))
    tiny.write_jsonl("data.jsonl", [{"text": f"{text} {odd}", "label": label} for text, label in tiny.reviews(4)])
    shutil.copy("synonyms.json", synonyms := f"{odd}.json")
    attack(*LOGS, "--csv-coloring-style", "plain", "--synonyms", synonyms)
    outputs = [capsys.readouterr().out, logs()["a.txt"], logs()["a.csv"]]
    assert re.search(r"yes\\x1b\[2j\\u202e \(\d+%\)", outputs[1], re.IGNORECASE)
    with pytest.raises(SystemExit) as refusal:
        attack("--model-from-huggingface", shutil.copytree(files.base, f"base{odd}"))
    for output in (*outputs, str(refusal.value)):
        assert r"\x1b[2J\u202e" in output and "\x1b[2" not in output and "\u202e" not in output


def test_attack_and_its_logs(logged, files, capsys):
    header, *lines = logged(
        "--shuffle", "--log-to-csv", "a.csv", "--log-summary-to-json", "a.json", "--log-to-txt", "a.txt"
    )
    assert "GradientRankedSearch" in capsys.readouterr().out
    assert ("index" not in header, header["version"], header["assets"]["synonyms"]) == (True, 1, files.synonyms)
    rows = tiny.read_jsonl(files.data)
    assert sorted(line["index"] for line in lines) == list(range(40)) != [line["index"] for line in lines]
    for line in lines:
        text = rows[line["index"]]["text"]
        assert (line["original"], line["label"]) == ({"text": text}, rows[line["index"]]["label"])
        for swap in reversed(line["swaps"]):
            assert text[swap["start"] : swap["end"]] == swap["old"]
            text = text[: swap["start"]] + swap["new"] + text[swap["end"] :]
        assert line["perturbed"] == {"text": text}
    summary = json.loads(Path("a.json").read_text())
    successes = sum(line["outcome"] == "succeeded" for line in lines)
    assert summary["Attack Results"]["Number of successful attacks:"] == successes > 0
    assert pd.read_csv("a.csv")["num_queries"].tolist() == [line["queries"] for line in lines]
    assert all(files.encoder in Path(log).read_text() for log in ("a.csv", "a.json", "a.txt"))


def test_users_text_stays_text(logged, wrapper, build, capsys):
    text = "=SUM(1) <script>x</script> | \x1b[2J the film was good \u2028"
    label = wrapper([text]).argmax().item()
    [_, line] = logged("--log-to-csv", "a.csv", data=tiny.write_jsonl("a.jsonl", [{"text": text, "label": label}]))
    assert line["original"] == {"text": text}
    assert pd.read_csv("a.csv")["original_text"][0].startswith("'=SUM")
    assert "\x1b[2J" not in capsys.readouterr().out
    assert "<script>" not in build(wrapper).attack(text, label).__str__("html")
