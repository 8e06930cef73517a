"""The command that a report advises runs as it is printed."""

import json
import shlex
from pathlib import Path

import pytest

import textattack_a2t
from tests import tiny
from tests.report import reports
from tests.report.reports import spam_rows
from textattack_a2t.report.robustness.advice import steps
from textattack_a2t.report.robustness.commands import TRAINING_ROWS
from textattack_a2t.report.summary import Summary


@pytest.mark.slow
def test_the_command_works_as_printed(cli):
    Path("my filter.py").write_text(f"from {reports.__name__} import spam_filter\nmodel = spam_filter(str, 2)")
    rows = [{"body": text, "verdict": label, "id": "x"} for text, label in spam_rows().values[4:]]
    tiny.write_jsonl("test.jsonl", rows[::2])
    tiny.write_jsonl("train.jsonl", rows[1::2])
    flags = "--input-columns body --label-column verdict --evade spam --attacks a2t-evasion --aopc-rows 0 -n 4"
    cli("robustness", "--models", "my filter.py", "--dataset-from-file", "test.jsonl", *flags.split())
    command = steps(Summary.from_json(json.loads(Path("report/summary.json").read_text())))[0].command
    cli(*shlex.split(command.replace(TRAINING_ROWS, "train.jsonl"))[1:], "--attacks", "a2t-evasion", "-n", 4)
    assert Path("shielded/shield/shield.py").is_file()


@pytest.mark.slow
def test_the_line_of_python_works_as_printed(one_filter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spam_rows()[4:].to_csv("train.csv", index=False)
    line = steps(one_filter)[0].command.replace(TRAINING_ROWS, "train.csv")
    quickly = line.removesuffix(")") + ", attacks=['a2t-evasion'], num_examples=4)"
    eval(quickly, {"textattack_a2t": textattack_a2t, "model": reports.spam_filter(str, 2)})
    assert Path("shielded/shield/shield.py").is_file()
