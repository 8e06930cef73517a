"""The one runner: it takes any attack over rows of a data set, and yields a record for each."""

import math
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

from textattack import Attack
from textattack.datasets import Dataset
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import logger

from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.other_searches import TRIPPED, attack_alone
from textattack_a2t.bridge.our_search import attack_together, example_at
from textattack_a2t.bridge.plans import uses_our_search
from textattack_a2t.bridge.processes import ALONE, Processes
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.seeding import seeded
from textattack_a2t.bridge.sharing import SharedWork, Work
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.victims import parts_of, victim_of
from textattack_a2t.overrides import replaced

_FEW_ERRORS = 5  # With more than this and a tenth of the rows, the fault is not in the rows.

Keep = Callable[[Record], object]


@dataclass(eq=False)
class Runner:
    """Runs an attack. Under our search the rows share batches, and under any other they go one at a time.

    Args:
        seed: Each row is seeded with this plus its index, so that what it draws does not depend on other rows.
        time_limit: Seconds for each row of another search.
        query_budget: Replaces the attack's own while rows are being attacked.
        lend_victim: Answer another search's queries in our batches, and show it only the text that the model reads.
        skip_errors: Give the outcome "error" to a few rows that trip another search, where they would end the run.
        processes: The processes that share the rows. Each must make the same calls, and each gets every record.
    """

    attack: Attack
    seed: int = 0
    time_limit: float = math.inf
    query_budget: float | None = None
    lend_victim: bool = False
    skip_errors: bool = False
    processes: Processes = ALONE
    _rows: int = field(default=0, init=False)
    _errors: int = field(default=0, init=False)

    def run(self, dataset: Dataset, indices: Sequence[int], keep: Keep | None = None) -> list[Record]:
        """Attack these rows, and return their records in order.

        `keep` is given each record as it comes. If the run is cut short, it is also given those that had finished
        behind a slower row.
        """
        found = []
        with closing(self.records(dataset, indices, left_over=keep)) as records:
            for record in records:
                found.append(record)
                if keep:
                    keep(record)
        return found

    def records(
        self,
        dataset: Dataset,
        indices: Sequence[int],
        *,
        wanted: Callable[[], int] | None = None,
        left_over: Keep | None = None,
    ) -> Generator[Record, None, None]:
        """Yield the rows' records in order. A record's `seconds` is the time since the one before: see `share_time`.

        Args:
            wanted: Says how many rows, from the first, are by now certain to be needed. No later one is started.
            left_over: Is given each finished record that was not yielded, when the generator fails or is closed.
        """
        with self._budgeted():
            work: Work[Record]
            if self.processes.size > 1:
                work = SharedWork(self.processes, indices, wanted, lambda own, limit: self._work(dataset, own, limit))
            else:
                work = self._work(dataset, indices, wanted)
            try:
                yield from work
            finally:
                if left_over:
                    for position in sorted(work.finished):
                        left_over(work.finished[position])

    def clear_caches(self) -> None:
        """Forget what the attack has cached. Do so when the model's weights change."""
        self.attack.clear_cache()
        for check in filter(None, map(part_of, self.attack.constraints)):
            check.forget()

    def _work(self, dataset: Dataset, indices: Sequence[int], wanted: Callable[[], int] | None) -> Work[Record]:
        """Start on the rows that fall to this process."""
        if not uses_our_search(self.attack):
            return _Timed(self._one_by_one(dataset, indices), {})
        scheduler = attack_together(self.attack, (example_at(dataset, index) for index in indices), wanted, self.seed)
        return _Timed(scheduler, scheduler.finished)

    def _one_by_one(self, dataset: Dataset, indices: Sequence[int]) -> Iterator[Record]:
        victim = self._classifier()
        for index in indices:
            example = example_at(dataset, index)
            self._rows += 1
            try:
                with seeded(self.seed + example.position):
                    record = attack_alone(
                        self.attack, example, victim, time_limit=self.time_limit, lend=self.lend_victim
                    )
            except A2TError:
                raise
            except TRIPPED as error:
                self._errors += 1
                failure = f"The attack fails on the row at index {example.position}: {brief(error)}."
                if not self.skip_errors or self._errors > _FEW_ERRORS + self._rows // 10:
                    raise A2TError(failure) from error
                logger.warning(f"{failure} It is passed over.")
                record = Record.unattacked(dataset, index, "error", example.label)
            yield record

    def _classifier(self) -> Victim | None:
        """Return the model as the engine asks it. A stock attack's model may be for regression or translation."""
        goal = self.attack.goal_function
        if not isinstance(goal, ClassificationGoalFunction):
            return None
        is_regression = getattr(parts_of(goal.model).config, "problem_type", None) == "regression"
        return None if is_regression else victim_of(goal.model)

    @contextmanager
    def _budgeted(self) -> Iterator[None]:
        goal = self.attack.goal_function
        with replaced(goal, "query_budget", self.query_budget or goal.query_budget):
            yield


class _Timed:
    """Passes records on, each with the time that it took to come."""

    def __init__(self, records: Iterator[Record], finished: dict[int, Record]) -> None:
        self._records = records
        self.finished = finished

    def __iter__(self) -> Iterator[Record]:
        return self

    def __next__(self) -> Record:
        started = time.perf_counter()
        record = next(self._records)
        return replace(record, seconds=time.perf_counter() - started)


def share_time(records: Iterable[Record]) -> list[Record]:
    """Divide batched rows' total time by their queries. As recorded, it falls to the few that the rest waited for."""
    records = list(records)
    queries = sum(record.queries for record in records)
    if not queries:
        return records
    each = sum(record.seconds for record in records) / queries
    return [replace(record, seconds=each * record.queries) for record in records]
