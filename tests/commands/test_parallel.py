"""Rows shared among processes give one process's results, and a process that dies loses nothing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import tiny
from tests.commands.runs import LOGS, RESUME, in_fresh_process, interrupt, logs

pytestmark = pytest.mark.slow

# A model that acts in one process alone, at the last row, once the seven before it are in any log.
FAULTY = """
import os, signal, time

def model(texts):
    if os.environ.get("RANK") == "1" and any("last" in text for text in texts):
        while os.path.exists("a.jsonl") and len(open("a.jsonl").readlines()) < 8:
            time.sleep(0.05)
        {fault}
    return [[0.2, 0.8] if "good" in text else [0.7, 0.3] for text in texts]
"""
KILL = "os.kill(os.getpid(), signal.SIGKILL)"


@pytest.fixture
def faulty(cli):
    """The words of a stock attack, whose rows go one at a time, so that it is known which finish before the fault."""
    tiny.write_jsonl(
        "d.jsonl", [{"text": f"the film was good {word}", "label": 1} for word in ["story"] * 7 + ["last"]]
    )

    def words(fault):
        Path("model.py").write_text(FAULTY.format(fault=fault))
        return ["attack", "--recipe", "deepwordbug", "--model-from-file", "model.py", "--dataset-from-file", "d.jsonl"]

    return words


def taken_logs():
    found = logs()
    for name in found:
        Path(name).unlink()
    return found


@pytest.mark.parametrize(
    "flags", [["--shuffle"], ["--num-successful-examples", 3], ["--recipe", "deepwordbug", "-n", 3], ["-n", 1]]
)
def test_logs_and_output_equal_those_of_one_process(cli, attack_words, capsys, flags):
    words = [*attack_words[:-2], *LOGS, *flags]  # Without -n, which excludes --num-successful-examples.
    cli(*words)
    alone = taken_logs()
    shared = in_fresh_process(*words, "--parallel", 2)
    assert shared.status == 0, shared.err
    assert logs() == alone
    assert shared.out == capsys.readouterr().out


def test_a_run_resumes_with_another_number_of_processes(attack):
    attack(*LOGS, "--shuffle")
    whole = taken_logs()
    interrupt(attack, "--shuffle")
    assert in_fresh_process(*RESUME, "--parallel", 3).status == 0
    assert logs() == whole


def test_a_dead_process_ends_the_run_and_loses_no_finished_row(faulty, cli):
    ended = in_fresh_process(*faulty(KILL), *LOGS, "--checkpoint-interval", 2, "--parallel", 2)
    assert ended.status == 1 and ended.err.count("textattack: error: One of the run's processes has died") == 1
    assert [line["index"] for line in tiny.read_jsonl("a.jsonl")[1:]] == list(range(7))
    cli(*RESUME)
    resumed = taken_logs()
    cli(*faulty(KILL), *LOGS)
    assert logs() == resumed


def test_the_death_of_the_first_process_is_reported(faulty):
    words = faulty(KILL)
    Path("model.py").write_text(Path("model.py").read_text().replace('== "1"', '== "0"').replace("last", "story"))
    ended = in_fresh_process(*words, "--parallel", 2)
    assert ended.status == 1 and ended.err.count("textattack: error: One of the run's processes has died") == 1


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [("raise MemoryError('no room')", 1, "no room"), ("raise KeyboardInterrupt", 130, "textattack: interrupted")],
)
def test_what_stops_one_process_is_reported_once(faulty, fault, status, message):
    ended = in_fresh_process(*faulty(fault), "--parallel", 2)
    assert (ended.status, ended.err.count(message), "Traceback" in ended.err) == (status, 1, False)


def test_bad_input_is_reported_once(attack, attack_words):
    ended = in_fresh_process(*attack_words, "--label-column", "y", "--parallel", 2)
    assert (ended.status, ended.err.count("has no column 'y'")) == (1, 1)
    with pytest.raises(SystemExit, match="--parallel is 0"):
        attack("--parallel", 0)


def test_a_program_that_calls_the_command_gets_new_processes(faulty, cli):
    """They cannot be forked here, as they cannot where there is a GPU."""
    cli(*faulty("pass"), *LOGS)
    alone = taken_logs()
    cli(*faulty("pass"), *LOGS, "--parallel", 2)
    assert logs() == alone


def test_torchrun_shares_the_rows(faulty, cli):
    """The launcher stops the first process when the second dies."""
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
    launcher += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "-m", "textattack"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else None
    done = subprocess.run(
        [*launcher, *faulty(KILL), *LOGS], env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode != 0 and done.stderr.count("textattack: error: ") == 1, done.stderr
    shared = tiny.read_jsonl("a.jsonl")
    cli(*faulty(KILL), *LOGS)
    assert shared == tiny.read_jsonl("a.jsonl")[:8]
