"""The host's time for a row when the models cost nothing, which bounds a GPU: `python -m benchmarks.host FILE`.

The attack runs once to record the models' outputs. It is then timed on that recording, with a GPU's batch sizes and
padded inputs. Tokenising, tagging, padding and the search are all in that time. Caches of single words are warm, as
they are in a long run, and those of texts are empty.
"""

import gc
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch

from benchmarks.arithmetic import is_low_precision
from benchmarks.contender import build, parser, print_table, sample_of
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.engine import runtime
from textattack_a2t.engine.runtime import batching, packed
from textattack_a2t.engine.runtime.splicing import Splicer
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import spelled
from textattack_a2t.models.loading import load_model

_MODEL_CALLS = ((TransformerVictim, "logits"), (TransformerVictim, "_gradients"), (packed, "mean_pool"))


class Recording:
    """The models' outputs for each text that they have been given, which then stand in for the models."""

    def __init__(self) -> None:
        self._outputs: dict[Any, Any] = {}
        self._recording = False
        self.seconds = 0.0  # Spent in looking outputs up and computing new ones.

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        """Within this block, a model runs only on texts that it has not been given before."""
        with ExitStack() as stack:
            for owner, name in _MODEL_CALLS:
                stack.enter_context(patch.object(owner, name, self._recorded(getattr(owner, name))))
            yield

    def _recorded(self, call: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a function of a model and a batch so that it answers from the recording."""

        def answer(model: Any, batch: Sequence[batching.Tokens], *requests: Any) -> Any:
            if self._recording:  # A padded gradient pass calls `logits`, and needs the real ones.
                return call(model, batch, *requests)
            batching.pad(batch, 0)  # The host lays out the inputs in any case.
            started = time.process_time()
            low_precision = is_low_precision(torch.empty(0))
            keys = [(call, low_precision, *row.ids) for row in batch]
            if not all(key in self._outputs for key in keys):
                self._recording = True
                self._outputs.update(zip(keys, call(model, batch, *requests), strict=True))
                self._recording = False
            found = [self._outputs[key] for key in keys]
            found = found if requests else torch.stack(found)
            self.seconds += time.process_time() - started
            return found

        return answer


def host_seconds(attack: Any, sample: Any) -> float:
    """Return the host's CPU time for a row, on a second run that is answered from a recording of the first."""
    recording = Recording()
    runner = Runner(attack)
    rows = range(len(sample))
    with recording.standing_in():
        runner.run(sample, rows)
        runner.clear_caches()
        Splicer(attack.goal_function.model.tokenizer).forget()
        gc.collect()
        recording.seconds = 0.0
        with patch.multiple(runtime, CPU_TOKENS=runtime.ACCELERATOR_TOKENS, CPU_CAPACITY=runtime.ACCELERATOR_CAPACITY):
            started = time.process_time()
            runner.run(sample, rows)
            return (time.process_time() - started - recording.seconds) / len(sample)


def main() -> None:
    """Run the benchmark and print its table."""
    flags = parser("Time the host's part of an attack.")
    flags.add_argument("--rows", type=int, default=200, help="How many rows to attack.")
    flags.add_argument("--recipes", nargs="+", default=["a2t"], help="Recipes that screen on no frozen context.")
    flags.add_argument("--against", metavar="COMMIT", help="Also run this commit's benchmark, and give the ratio.")
    args = flags.parse_args()
    wrapper = load_model(args.model, flag="--model").wrapper
    sample = sample_of(args, wrapper, args.rows)
    seconds = {name: host_seconds(build(name, wrapper, args, "portable"), sample) for name in args.recipes}
    header = ["Attack", "Host time a row, ms"]
    rows = [[name, f"{1000 * each:.2f}"] for name, each in seconds.items()]
    if args.against:
        earlier = _at(
            args.against, {key: value for key, value in vars(args).items() if key not in ("against", "clock")}
        )
        header += [f"At {args.against}", "Ratio"]
        rows = [[name, ms, earlier[name], f"{float(ms) / earlier[name]:.2f}"] for name, ms in rows]
    print_table(header, rows)


def _at(commit: str, given: dict[str, Any]) -> dict[str, float]:
    """Run this benchmark as it was at a commit, with the given flags. Return each recipe's milliseconds a row."""
    arguments = [given.pop("data"), "--recipes", *given.pop("recipes")]
    arguments += [f"{spelled(name)}={value}" for name, value in given.items()]
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        command = [sys.executable, "-P", "-m", "benchmarks.host", *arguments]
        table = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": folder}, text=True)
    return {name: float(ms) for name, ms in re.findall(r"\| (\S+) \| ([\d.]+) \|", table)}


if __name__ == "__main__":
    main()
