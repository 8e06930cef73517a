"""The inner loop of Algorithm 1: attack rows in a fresh order until there are enough adversarial examples.

Rows go in rounds. Each round is shared among the processes, starts from empty caches and is saved when it ends, so a
resumed run does the very same arithmetic as an unbroken one.
"""

import math
import random
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, count
from typing import Any, NamedTuple

from textattack.datasets import Dataset
from tqdm.auto import tqdm

from textattack_a2t.bridge.diagnostics import warn_about_candidates
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.loggers import JsonlLogger
from textattack_a2t.bridge.plans import uses_our_search
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.engine.runtime import Runtime, weight_of
from textattack_a2t.training.job import Job
from textattack_a2t.training.objective import Example
from textattack_a2t.training.state import StateFolder
from textattack_a2t.training.updates import reseed

# The characters that one process attacks in a round, which takes a minute or a few.
CPU_ROUND = 50_000
ACCELERATOR_ROUND = 2_000_000
_LEAST_SUCCESS_RATE = 0.02  # That a round is planned for.


class Generated(NamedTuple):
    """An epoch's adversarial examples, and what it took to find them."""

    examples: list[Example]
    outcomes: dict[str, int]
    seconds: float


class Generator:
    """Runs a training job's attack on the model as it is now."""

    def __init__(self, job: Job) -> None:
        self._attack = job.trainer.attack
        self._workers = job.workers
        self._folder = job.folder
        self._seed = job.args.random_seed
        self._budget = job.args.query_budget_train or self._attack.goal_function.query_budget
        self._runner = Runner(self._attack, query_budget=self._budget, skip_errors=True)

    def generate(self, dataset: Dataset, wanted: int, epoch: int) -> Generated:
        """Attack the rows in this epoch's order until `wanted` of them have fooled the model, or they end."""
        order = list(range(len(dataset)))
        random.Random(f"{self._seed}-{epoch}").shuffle(order)
        records: list[Record] = []
        examples: list[Example] = []
        seconds = 0.0
        rounds = count(1)
        hidden = not self._workers.is_main
        with tqdm(total=wanted, desc="Adversarial examples", smoothing=0, dynamic_ncols=True, disable=hidden) as bar:
            while len(examples) < wanted and len(records) < len(order):
                most = _rows_for(wanted - len(examples), len(examples), len(records))
                rows = self._fitting_a_round(dataset, order[len(records) :][:most])
                found, its_seconds = self._saved_round(dataset, rows, epoch, next(rounds), bar)
                seconds += its_seconds
                for record in found:
                    if len(examples) == wanted:
                        break
                    records.append(record)
                    if record.succeeded:
                        examples.append((tuple(record.perturbed.values()), record.label))
                bar.n = len(examples)
                bar.set_postfix_str(f"{len(records)} of {len(order)} rows attacked")

        self._workers.on_main(lambda: self._write_log(epoch, records))
        tried = sum(record.words_tried for record in records)
        warn_about_candidates(tried, sum(record.words_with_candidates for record in records))
        return Generated(examples, dict(Counter(record.outcome for record in records)), seconds)

    def accuracy(self, dataset: Dataset, rows: int) -> float:
        """Return the accuracy under the attack on a sample of so many rows, which is the same in every epoch."""
        sample = random.Random(self._seed).sample(range(len(dataset)), min(rows, len(dataset)))
        records = self._round(dataset, sample, 0, None)
        return sum(record.outcome not in ("succeeded", "skipped") for record in records) / len(records)

    def _fitting_a_round(self, dataset: Dataset, rows: list[int]) -> list[int]:
        """Return as many of these rows, from the first, as fit in one round. That is at least one."""
        if not uses_our_search(self._attack):
            room = CPU_ROUND // 10
        elif self._workers.device.type == "cpu":
            room = CPU_ROUND
        else:
            room = ACCELERATOR_ROUND
        for taken, total in enumerate(accumulate(weight_of(dataset[index][0].values()) for index in rows)):
            if total > room * self._workers.size:
                return rows[: max(1, taken)]
        return rows

    def _saved_round(
        self, dataset: Dataset, rows: list[int], epoch: int, number: int, bar: tqdm
    ) -> tuple[list[Record], float]:
        """Return a round's records and seconds: from the disk if it was finished before, and else by running it."""
        state = StateFolder(self._folder)
        saved = self._workers.on_main(partial(state.load_round, epoch, number))
        if saved:
            return list(_read_lines(saved["lines"], dataset, rows)), saved["seconds"]
        started = time.perf_counter()
        records = self._round(dataset, rows, epoch, bar)
        seconds = time.perf_counter() - started
        content = {"lines": [_line_of(record) for record in records], "seconds": seconds}
        self._workers.on_main(partial(state.save_round, epoch, number, content))
        return records, seconds

    def _round(self, dataset: Dataset, rows: list[int], epoch: int, bar: tqdm | None) -> list[Record]:
        """Attack these rows from empty caches. Each process takes a fixed share, and gets every record."""
        self._runner.clear_caches()
        self._runner.seed = random.Random(f"{self._seed}-{epoch}").getrandbits(30)
        reseed(self._seed, "round", epoch, rows[0])
        records = []
        with Runtime(self._attack.goal_function.model.model).evaluating():
            for record in self._runner.records(dataset, self._workers.share(rows)):
                records.append(record)
                if bar is not None and record.succeeded:
                    bar.update()
        return self._workers.gather(records)

    def _write_log(self, epoch: int, records: list[Record]) -> None:
        path = self._folder / f"attack-train-{epoch}.jsonl"
        log = JsonlLogger(str(path), self._budget, assets=assets_of(self._attack))
        for record in records:
            if record.outcome != "error":
                log.write(record)


def as_dataset(examples: list[Example], like: Dataset) -> Dataset | None:
    """Return adversarial examples with the extra column by which TextAttack's data loader knows them, or None."""
    rows = [((*texts, "adversarial_example"), label) for texts, label in examples]
    return Dataset(rows, input_columns=(*like.input_columns, "_example_type")) if rows else None


def _rows_for(missing: int, found: int, attacked: int) -> int:
    """Return how many rows to attack next for `missing` more examples. Aiming a little short wastes few attacks."""
    rate = max(_LEAST_SUCCESS_RATE, found / attacked) if attacked else 1
    return math.ceil(missing / min(1, 1.2 * rate))


def _line_of(record: Record) -> dict[str, Any]:
    """Return a record as a saved round holds it: the attack log's line, and two counts of words."""
    return {**record.to_json(), "tried": record.words_tried, "offered": record.words_with_candidates}


def _read_lines(lines: list[dict[str, Any]], dataset: Dataset, rows: list[int]) -> Iterator[Record]:
    """Yield the records of a saved round. The line of a row that tripped the attack may hold only its outcome."""
    for line, index in zip(lines, rows, strict=False):
        tried = line.pop("tried", 0)
        offered = line.pop("offered", 0)
        if line["outcome"] == "error":
            yield Record.unattacked(dataset, index, "error", dataset[index][1])
        else:
            yield replace(Record.from_json(line), words_tried=tried, words_with_candidates=offered)
