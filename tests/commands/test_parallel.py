"""Rows shared among processes give one process's results, and a process that dies loses nothing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import tiny
from tests.commands.runs import LOGS, RESUME, interrupt, logs

pytestmark = pytest.mark.slow

# A model that acts in one process alone, once it has been asked about the last row.
FAULTY = """
import os, signal, time

def model(texts):
    if os.environ.get("RANK") == "1" and not os.path.exists("mended") and any("last" in text for text in texts):
        time.sleep(0.5)
        {fault}
    return [[0.2, 0.8] if "good" in text else [0.7, 0.3] for text in texts]
"""


@pytest.fixture
def faulty(cli):
    """A stock recipe, whose rows go one at a time, so that it is known which ones finish before the fault."""
    rows = [{"text": f"the film was good {word}", "label": 1} for word in ["story"] * 7 + ["last"]]
    tiny.write_jsonl("d.jsonl", rows)

    def run(fault, *flags):
        Path("model.py").write_text(FAULTY.format(fault=fault))
        cli(
            "attack",
            "--recipe",
            "deepwordbug",
            "--model-from-file",
            "model.py",
            "--dataset-from-file",
            "d.jsonl",
            *flags,
        )

    return run


@pytest.mark.parametrize(
    "flags", [["--shuffle"], ["--num-successful-examples", 3], ["--recipe", "deepwordbug", "-n", 3], ["-n", 1]]
)
def test_logs_equal_those_of_one_process(attack, capfd, flags):
    attack(*LOGS, *flags)
    alone = logs()
    printed = capfd.readouterr().out
    for name in alone:
        Path(name).unlink()
    attack(*LOGS, *flags, "--parallel", 2)
    assert logs() == alone
    assert capfd.readouterr().out == printed


def test_a_run_resumes_with_another_number_of_processes(attack, cli):
    attack(*LOGS, "--shuffle")
    whole = logs()
    interrupt(attack, "--shuffle")
    cli(*RESUME, "--parallel", 3)
    assert logs() == whole


def test_a_dead_process_ends_the_run_and_loses_no_finished_row(faulty, cli, capfd):
    with pytest.raises(SystemExit, match="1"):
        faulty("os.kill(os.getpid(), signal.SIGKILL)", *LOGS, "--checkpoint-interval", 2, "--parallel", 2)
    assert capfd.readouterr().err.count("textattack: error: One of the run's processes has died") == 1
    assert [line["index"] for line in tiny.read_jsonl("a.jsonl")[1:]] == list(range(7))
    cli(*RESUME)
    resumed = logs()
    faulty("os.kill(os.getpid(), signal.SIGKILL)", *LOGS)
    assert logs() == resumed


def test_an_error_in_one_process_is_reported_once(faulty, capfd):
    with pytest.raises(SystemExit, match="1"):
        faulty("raise MemoryError('no room')", "--parallel", 2)
    [line] = [line for line in capfd.readouterr().err.splitlines() if "textattack: error" in line]
    assert "no room" in line


def test_bad_input_is_reported_once(attack, capfd):
    with pytest.raises(SystemExit, match="1"):
        attack("--label-column", "y", "--parallel", 2)
    assert capfd.readouterr().err.count("has no column 'y'") == 1
    with pytest.raises(SystemExit, match="--parallel is 0"):
        attack("--parallel", 0)


def test_torchrun_shares_the_rows(attack):
    attack(*LOGS)
    alone = logs()
    arguments = sys.argv[1:]
    for name in alone:
        Path(name).unlink()
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
    launcher += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    done = subprocess.run(
        [*launcher, "-m", "textattack_a2t", *arguments], env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    assert logs() == alone
    assert done.stdout.count("Attack success rate") == 1
