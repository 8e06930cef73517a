"""Several processes against one, with a thread each: `python -m benchmarks.processes FILE`.

Each contender is the whole `textattack attack` command. Run it on an idle machine with a core for each process.
"""

import os
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.contender import parser, print_table
from textattack_a2t.storage import read_journal

HEADER = ["Processes", "Seconds", "Speed", "Seconds after loading", "Speed after loading", "Rows that differ"]


class Timed(NamedTuple):
    """One run of the command."""

    seconds: float
    attacking_seconds: float  # From when the log is begun, which is after the models have loaded.
    lines: list[dict[str, Any]]


def timed(args: Namespace, processes: int, log: Path) -> Timed:
    """Run the command with this many processes."""
    command = [sys.executable, "-m", "textattack_a2t", "attack", "--recipe", args.recipe, "--assets", "portable"]
    command += ["--model-from-huggingface", args.model, "--dataset-from-file", args.data, "-n", str(args.rows)]
    command += ["--shuffle", "--random-seed", str(args.seed), "--parallel", str(processes), "--log-to-jsonl", str(log)]
    for flag, value in (("--synonyms", args.synonyms), ("--sentence-encoder", args.sentence_encoder)):
        if value:
            command += [flag, value]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    started = time.perf_counter()
    with subprocess.Popen([*command, "--disable-stdout"], env=environment, stdout=subprocess.DEVNULL) as running:
        while running.poll() is None and not log.exists():
            time.sleep(0.05)
        loaded = time.perf_counter()
    ended = time.perf_counter()
    if running.returncode:
        sys.exit(f"The run with {processes} processes failed.")
    _header, *lines = read_journal(log)
    return Timed(ended - started, ended - loaded, lines)


def cells(run: Timed, alone: Timed) -> list[str]:
    """Compare a run with that of one process."""
    different = sum(line != other for line, other in zip(run.lines, alone.lines, strict=True))
    return [
        f"{run.seconds:.1f}",
        f"{alone.seconds / run.seconds:.2f}×",
        f"{run.attacking_seconds:.1f}",
        f"{alone.attacking_seconds / run.attacking_seconds:.2f}×",
        f"{different} of {len(run.lines)}",
    ]


def main() -> None:
    """Print a row for each number of processes."""
    flags = parser("Time `textattack attack` in one process and in several.")
    flags.add_argument("--rows", type=int, default=1000, help="How many rows to attack.")
    flags.add_argument("--recipe", default="a2t", help="The attack to run.")
    flags.add_argument("--processes", type=int, nargs="+", default=[2], help="The numbers to compare with one.")
    args = flags.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runs = {count: timed(args, count, Path(folder, f"{count}.jsonl")) for count in (1, *args.processes)}
    print_table(HEADER, [[count, *cells(run, runs[1])] for count, run in runs.items()])


if __name__ == "__main__":
    main()
