"""Helpers for running `textattack attack`, cutting it off and reading its logs."""

import errno
import re
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from textattack.loggers import AttackLogManager

from tests import tiny

LOGS = ["--log-to-jsonl", "a.jsonl", "--log-to-txt", "a.txt", "--log-to-csv", "a.csv"]
LOGS += ["--log-summary-to-json", "a.json"]
RESUME = ["attack-resume", "-f", "checkpoints/latest"]
FULL = OSError(errno.ENOSPC, "No space left on device")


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
