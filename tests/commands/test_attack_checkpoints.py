"""A run that was cut off goes on with the same inputs, and logs each row once."""

import pickle
import re
from pathlib import Path
from unittest import mock

import pytest

from tests import tiny
from tests.commands.runs import FULL, LOGS, RESUME, edit_model, interrupt, logs
from textattack_a2t.engine.session import Session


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


@pytest.mark.slow
def test_a_resumed_run_logs_each_row_once(attack, cli):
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
    checkpoint = max(Path("checkpoints").iterdir())
    for damage in (lambda path: None, lambda path: path.write_text(path.read_text()[:99]), Path.unlink):
        for name in whole:
            damage(Path(name))
        cli("attack-resume", "-f", checkpoint)
        assert logs() == whole


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("the data", lambda: Path("data.jsonl").write_text(Path("data.jsonl").read_text().replace("good", "fine"))),
        ("the model", lambda: edit_model(lambda model: model.classifier.bias.data.add_(0.1))),
        ("the model", lambda: edit_model(lambda model: model.config.update({"hidden_act": "relu"}))),
        ("the model", lambda: tiny.wordpiece(length=8).save_pretrained("model")),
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


def test_ctrl_c_loses_no_finished_row_and_the_run_goes_on(logged, cli, monkeypatch):
    whole, finished, run = logged(), [], Session.run

    def interrupted(self):
        found = yield from run(self)
        if len(finished) == 38:
            raise KeyboardInterrupt
        finished.append(found)
        return found

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="130"):
        patch.setattr(Session, "run", interrupted)
        logged("--checkpoint-interval", 1)
    assert len(tiny.read_jsonl("log.jsonl")) == 1 + 38
    cli("attack-resume", "-f", "checkpoints/latest")
    assert tiny.read_jsonl("log.jsonl") == whole


@pytest.mark.parametrize("flags", [["-n", 99], ["-n", -1, "-o", 1], ["-n", -1, "--attack-n"]])
def test_checkpoints_are_saved_when_the_rows_run_out(attack, flags):
    tiny.write_jsonl("data.jsonl", [{"text": text, "label": 1} for text, _ in tiny.reviews(5)])
    attack("--checkpoint-interval", 2, "--log-to-jsonl", "a.jsonl", *flags)
    assert tiny.read_jsonl("a.jsonl")[-1]["index"] == 4 and list(Path("checkpoints").iterdir())
