"""The inner loop of Algorithm 1: attack rows in a fresh order until there are enough adversarial examples.

Rows go in rounds. Each round is shared among the processes, starts from empty caches and is saved when it ends, so a
resumed run does the very same arithmetic as an unbroken one.
"""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from textattack import Attack
from textattack.datasets import Dataset
from textattack.shared import logger
from tqdm.auto import tqdm

from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.diagnostics import warn_about_candidates
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.loggers import JsonlLogger, line_of
from textattack_a2t.bridge.other_searches import TRIPPED
from textattack_a2t.bridge.running import attack_rows, row_index, uses_our_search
from textattack_a2t.engine.runtime import Runtime, weight_of
from textattack_a2t.errors import A2TError
from textattack_a2t.training.state import Saved
from textattack_a2t.training.updates import reseed
from textattack_a2t.training.workers import Workers

# Characters a process in one round: a minute or a few.
CPU_ROUND, ACCELERATOR_ROUND = 50_000, 2_000_000
_FEW_ERRORS = 5  # With more than this and a tenth of the rows, the fault is not in the rows.

Line = dict[str, Any]


class Generated(NamedTuple):
    examples: list[Any]
    outcomes: dict[str, int]
    seconds: float


class Generator:
    def __init__(self, attack: Attack, workers: Workers, folder: Path, *, budget: int | None, seed: int) -> None:
        self._attack, self._workers, self._folder, self._seed = attack, workers, folder, seed
        self._budget = budget or attack.goal_function.query_budget
        self._rows = self._errors = 0

    def generate(self, dataset: Dataset, wanted: int, epoch: int) -> Generated:
        order = list(range(len(dataset)))
        random.Random(f"{self._seed}-{epoch}").shuffle(order)
        examples: list[Any] = []
        outcomes: Counter[str] = Counter()
        tried = offered = number = 0
        seconds, saved, log = 0.0, Saved(self._folder), self._log(epoch)
        with tqdm(total=wanted, desc="Adversarial examples", smoothing=0, dynamic_ncols=True, disable=not log) as bar:
            while len(examples) < wanted and (done := outcomes.total()) < len(order):
                # Aiming a little short wastes few attacks on the last round.
                rate = max(0.02, len(examples) / done) if done else 1
                rows = self._next_round(dataset, order[done:], math.ceil((wanted - len(examples)) / min(1, 1.2 * rate)))
                found = self._workers.on_main(partial(saved.load_round, epoch, number := number + 1))
                if not found:
                    started, lines = time.perf_counter(), self._round(dataset, rows, epoch, bar.update)
                    found = {"lines": lines, "seconds": time.perf_counter() - started}
                    self._workers.on_main(partial(saved.save_round, epoch, number, found))
                seconds += found["seconds"]
                for line in found["lines"]:
                    if len(examples) == wanted:
                        break
                    outcomes[line["outcome"]] += 1
                    tried, offered = tried + line.pop("tried", 0), offered + line.pop("offered", 0)
                    if log and line["outcome"] != "error":
                        log.write_line(line)
                    if line["outcome"] == "succeeded":
                        examples.append((tuple(line["perturbed"].values()), line["label"]))
                bar.n = len(examples)
                bar.set_postfix_str(f"{outcomes.total()} of {len(order)} rows attacked")
        warn_about_candidates(tried, offered)
        return Generated(examples, dict(outcomes), seconds)

    def accuracy(self, dataset: Dataset, count: int) -> float:
        """Under the attack, on the same seeded rows in every epoch."""
        rows = random.Random(self._seed).sample(range(len(dataset)), min(count, len(dataset)))
        lines = self._round(dataset, rows, 0, lambda _: None)
        return sum(line["outcome"] not in ("succeeded", "skipped") for line in lines) / len(lines)

    def _log(self, epoch: int) -> JsonlLogger | None:
        path = self._folder / f"attack-train-{epoch}.jsonl"
        return JsonlLogger(str(path), self._budget, assets=assets_of(self._attack)) if self._workers.is_main else None

    def _next_round(self, dataset: Dataset, left: list[int], most: int) -> list[int]:
        room = self._workers.size * (CPU_ROUND if self._workers.device.type == "cpu" else ACCELERATOR_ROUND)
        room = room if uses_our_search(self._attack) else self._workers.size * CPU_ROUND // 10
        weights = accumulate(weight_of(dataset[index][0].values()) for index in left[:most])
        return left[: max(1, len(list(takewhile(lambda total: total <= room, weights))))]

    def _round(self, dataset: Dataset, rows: list[int], epoch: int, report: Callable[[int], Any]) -> list[Line]:
        attack, own, lines = self._attack, self._workers.share(rows), []
        attack.clear_cache()
        for check in filter(None, map(part_of, attack.constraints)):
            check.forget()
        reseed(self._seed, "round", epoch, rows[0])
        with self._budgeted(), Runtime(attack.goal_function.model.model).evaluating():
            results = (
                attack_rows(attack, dataset, own) if uses_our_search(attack) else self._one_by_one(dataset, own, epoch)
            )
            for index, result in zip(own, results, strict=True):
                line: Line = (
                    line_of(row_index(dataset, index), result, self._budget) if result else {"outcome": "error"}
                )
                line.update(
                    tried=getattr(result, "words_tried", 0), offered=getattr(result, "words_with_candidates", 0)
                )
                lines.append(line)
                report(line["outcome"] == "succeeded")
        return self._workers.gather(lines)

    def _one_by_one(self, dataset: Dataset, rows: Sequence[int], epoch: int) -> Iterator[Any]:
        """None for a row that another attack trips over. One row must not end a run."""
        for index in rows:
            reseed(self._seed, "row", epoch, index)
            self._rows += 1
            try:
                result = next(attack_rows(self._attack, dataset, [index]))
            except TRIPPED as error:
                self._errors += 1
                if isinstance(error, A2TError) or self._errors > _FEW_ERRORS + self._rows // 10:
                    raise
                logger.warning(f"The attack cannot handle the row at index {row_index(dataset, index)}: {error!r}")
                result = None
            yield result

    @contextmanager
    def _budgeted(self) -> Iterator[None]:
        """The same attack may go on to evaluate the model, under its own budget."""
        goal = self._attack.goal_function
        own, goal.query_budget = goal.query_budget, self._budget
        try:
            yield
        finally:
            goal.query_budget = own


def as_dataset(examples: list[Any], like: Dataset) -> Dataset | None:
    """The extra column is how TextAttack's data loader tells these rows from clean ones."""
    rows = [((*texts, "adversarial_example"), label) for texts, label in examples]
    return Dataset(rows, input_columns=(*like.input_columns, "_example_type")) if rows else None
