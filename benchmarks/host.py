"""The host's time for a row when the models cost nothing, which bounds a GPU: `python -m benchmarks.host FILE`.

The attack runs once to record the models' outputs. It is then timed on the record, with a GPU's batch sizes and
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

from benchmarks.arithmetic import is_rough
from benchmarks.contender import build, parser, print_table, sample_of
from textattack_a2t.bridge.running import attack_rows
from textattack_a2t.engine import runtime
from textattack_a2t.engine.runtime import batching, packed
from textattack_a2t.engine.runtime.splicing import Splicer
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import spelled
from textattack_a2t.models.classifiers import load_wrapper

_MODEL_CALLS = ((TransformerVictim, "logits"), (TransformerVictim, "_gradients"), (packed, "mean_pool"))


class Record:
    def __init__(self) -> None:
        self._outputs: dict[Any, Any] = {}
        self._recording = False
        self.seconds = 0.0  # Spent in the record itself.

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        with ExitStack() as stack:
            for owner, name in _MODEL_CALLS:
                stack.enter_context(patch.object(owner, name, self._recorded(getattr(owner, name))))
            yield

    def _recorded(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def answer(model: Any, batch: Sequence[batching.Tokens], *questions: Any) -> Any:
            if self._recording:  # A padded gradient pass calls `logits`, and needs the real ones.
                return call(model, batch, *questions)
            batching.pad(batch, 0)
            started, rough = time.process_time(), is_rough(torch.empty(0))
            keys = [(call, rough, *row.ids) for row in batch]
            if not all(key in self._outputs for key in keys):
                self._recording = True
                self._outputs.update(zip(keys, call(model, batch, *questions), strict=True))
                self._recording = False
            found = [self._outputs[key] for key in keys]
            found = found if questions else torch.stack(found)
            self.seconds += time.process_time() - started
            return found

        return answer


def host_seconds(attack: Any, sample: Any) -> float:
    record, rows = Record(), range(len(sample))
    with record.standing_in():
        list(attack_rows(attack, sample, rows))
        for constraint in attack.constraints:
            constraint._part().forget()
        Splicer(attack.goal_function.model.tokenizer).forget()
        gc.collect()
        record.seconds = 0.0
        with patch.multiple(runtime, CPU_TOKENS=runtime.ACCELERATOR_TOKENS, CPU_CAPACITY=runtime.ACCELERATOR_CAPACITY):
            started = time.process_time()
            list(attack_rows(attack, sample, rows))
            return (time.process_time() - started - record.seconds) / len(sample)


def main() -> None:
    flags = parser("Time the host's share of an attack.")
    flags.add_argument("--rows", type=int, default=200, help="how many")
    flags.add_argument("--recipes", nargs="+", default=["a2t", "a2t-turbo"], help="the attacks")
    flags.add_argument("--against", metavar="COMMIT", help="also run this commit's own benchmark, and give the ratio")
    args = flags.parse_args()
    wrapper = load_wrapper(args.model, "--model")
    sample = sample_of(args, wrapper, args.rows)
    seconds = {name: host_seconds(build(name, wrapper, args, "portable"), sample) for name in args.recipes}
    header, rows = ["Attack", "Host time a row, ms"], [[name, f"{1000 * each:.2f}"] for name, each in seconds.items()]
    if args.against:
        earlier = _at(args.against, {key: value for key, value in vars(args).items() if key != "against"})
        header += [f"At {args.against}", "Ratio"]
        rows = [[name, ms, earlier[name], f"{float(ms) / earlier[name]:.2f}"] for name, ms in rows]
    print_table(header, rows)


def _at(commit: str, given: dict[str, Any]) -> dict[str, float]:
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
