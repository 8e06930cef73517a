"""Helpers for running `textattack attack`, cutting it off and reading its logs."""

import errno
import multiprocessing
import os
import re
import runpy
import sys
from collections import namedtuple
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from textattack.loggers import AttackLogManager

from tests import tiny

LOGS = ["--log-to-jsonl", "a.jsonl", "--log-to-txt", "a.txt", "--log-to-csv", "a.csv"]
LOGS += ["--log-summary-to-json", "a.json"]
Ended = namedtuple("Ended", "status out err")
RESUME = ["attack-resume", "-f", "checkpoints/latest"]
FULL = OSError(errno.ENOSPC, "No space left on device")


def in_fresh_process(*words):
    """Runs `textattack ...` as a shell would, and returns its exit status, its output and its errors.

    The processes are forked from one server, so that the libraries are imported only once.
    """
    context = multiprocessing.get_context("forkserver")
    heavy = ["textattack_a2t.commands.attack", "sentence_transformers", "transformers.models.bert.modeling_bert"]
    context.set_forkserver_preload(["textattack_a2t", "textattack", "tests.commands.runs", *heavy])
    process = context.Process(target=_as_the_command, args=(list(map(str, words)), dict(os.environ)))
    # The server is not given this process's sys.path, and would import some other package named `tests`.
    with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])):
        process.start()
    process.join(300)
    process.kill()
    return Ended(process.exitcode, Path("stdout").read_text(), Path("stderr").read_text())


def _as_the_command(words, environment):
    os.environ.update(environment)
    for descriptor, name in ((1, "stdout"), (2, "stderr")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND), descriptor)
    sys.argv = ["textattack", *words]
    runpy.run_module("textattack_a2t", run_name="__main__", alter_sys=True)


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
