"""Two CPU processes, which meet on the loopback address."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from accelerate.commands import launch as accelerate

from tests import tiny
from textattack_a2t import A2TError
from textattack_a2t.training.identity import check_agreement

WORKER = """
import os, sys
from textattack.commands.textattack_cli import main
from textattack_a2t.training import generation, updates

rank, update, records = os.environ["RANK"], updates.Updater.update, generation.Runner.records

def noting(runner, dataset, indices):
    print(*indices, file=open(f"rows-{rank}", "a"))
    return records(runner, dataset, indices)

def failing(self, *args):
    if rank == "1" and os.path.exists("broken/adversarial-2.jsonl"):
        raise RuntimeError("worker one broke")
    return update(self, *args)

generation.Runner.records, updates.Updater.update = noting, failing
given = sys.argv[:]
for extra in (["paper"], ["online", "--adversarial-mode", "online"], ["broken"]):
    sys.argv = [*given, "--output-dir", *extra]
    main()
    generation.Runner.records = records
"""


def launch(launcher, *command):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    options = {
        "torch.distributed.run": f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}",
        "accelerate.commands.launch": f"--multi_gpu --num_processes 2 --main_process_port {port}",
    }[launcher].split()
    return subprocess.run(
        [sys.executable, "-m", launcher, *options, *map(str, command)],
        env={**os.environ, "GLOO_SOCKET_IFNAME": loopback, "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.mark.slow
def test_two_processes_train_as_one_does_and_a_failing_one_ends_the_run(cli, files):
    # 40 rows make five batches, so in an epoch's last step one process has none.
    flags = ["train", "--model", files.victim, "--attack", "a2t", "--dataset-from-file", files.data, *files.flags]
    flags += [
        "--eval-dataset-from-file",
        files.data,
        "--epochs",
        3,
        "--per-device-train-batch-size",
        8,
        "--gamma",
        0.3,
        "--lr",
        2e-4,
    ]
    Path("worker.py").write_text(WORKER)
    done = launch("torch.distributed.run", "worker.py", *flags)
    assert done.returncode != 0
    assert "worker one broke" in done.stderr, done.stderr[-3000:]
    assert len(tiny.read_jsonl("broken/metrics.jsonl")) == 2

    done = launch("accelerate.commands.launch", "-m", "textattack", *flags, "--output-dir", "broken", "--resume")
    assert done.returncode == 0, done.stderr[-3000:]
    assert len({Path(name, "last_model/model.safetensors").read_bytes() for name in ("paper", "broken")}) == 1

    first, second = (Path(f"rows-{rank}").read_text().splitlines()[0].split() for rank in (0, 1))
    assert (len(first), len(second), len({*first, *second})) == (6, 6, 12)
    assert [line["examples_found"] for line in tiny.read_jsonl("paper/metrics.jsonl")] == [0, 12, 12]
    assert Path("paper/train_log.txt").read_text().count("Epoch 2:") == 1
    for mode in ("paper", "online"):
        cli(*flags, "--gradient-accumulation-steps", 2, "--adversarial-mode", mode, "--output-dir", f"one-{mode}")
        two, one = (tiny.load_wrapper(f"{name}/last_model") for name in (mode, f"one-{mode}"))
        texts = [text for text, _ in tiny.reviews(10)]
        torch.testing.assert_close(two(texts), one(texts), atol=1e-4, rtol=0)
        assert (two(texts) - tiny.load_wrapper(files.victim)(texts)).abs().max() > 1e-3
        examples = (
            sorted(Path(name, "adversarial-3.jsonl").read_text().splitlines()) for name in (mode, f"one-{mode}")
        )
        assert next(examples) == next(examples)


def test_the_manuals_command_starts_the_processes_that_it_asks_for(monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    line = next(line for line in manual.splitlines() if line.startswith("accelerate launch"))
    started = []
    monkeypatch.setattr(accelerate, "simple_launcher", lambda _: started.append(1))
    monkeypatch.setattr(accelerate, "multi_gpu_launcher", lambda args: started.append(args.num_processes))
    accelerate.launch_command(accelerate.launch_command_parser().parse_args(line.split()[2:]))
    assert started == [4]


def test_a_launch_that_started_only_one_is_pointed_out(cli, files, monkeypatch, log):
    args = accelerate.launch_command_parser().parse_args(["--num_processes", "4", "-m", "textattack"])
    environment = accelerate.prepare_simple_launcher_cmd_env(accelerate._validate_launch_command(args)[0])[1]
    for name in environment.keys() - os.environ.keys():
        monkeypatch.setenv(name, environment[name])
    cli("train", "--model", files.victim, "--dataset-from-file", files.data, "--epochs", 1)
    assert "has started only one process" in log.text


@pytest.mark.parametrize("name", ["FSDP", "DeepSpeed"])
def test_sharding_is_refused(cli, files, monkeypatch, name):
    monkeypatch.setenv(f"ACCELERATE_USE_{name.upper()}", "true")
    with pytest.raises(SystemExit, match=f"set up for {name}"):
        cli("train", "--model", files.victim, "--dataset-from-file", files.data, "--output-dir", "out")
    assert not Path("out").exists()


def test_processes_that_disagree_are_refused():
    with pytest.raises(A2TError, match="differ in the training data"):
        check_agreement([{"--alpha": 1, "the training data": digest} for digest in "ab"])
