"""Runs many searches at once, so that their small requests become large batches."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
A = TypeVar("A")
Service = Callable[[list[Any]], Any]  # One answer for each item, in anything that can be sliced.
_Queue = dict[int, Sequence[Any]]  # Each job's items.

# Finished results wait for slower rows before them. This bounds how many.
_MAX_AHEAD = 4096


class Request(NamedTuple):
    """A search yields this, and is sent one answer for each item."""

    service: Service
    items: Sequence[Any]


Steps = Generator[Request, Any, T]


class Later(Generic[A]):
    """Answers that a device is still working on."""

    def __init__(self, wait: Callable[[], A]) -> None:
        self.wait = cache(wait)


class Job(NamedTuple):
    search: Steps[Any]
    weight: int


def ask(service: Callable[[list[T]], A | Later[A]], items: Sequence[T]) -> Steps[A]:
    return (yield Request(service, items)) if items else []  # type: ignore[return-value]


def now(answers: A | Later[A]) -> A:
    return answers.wait() if isinstance(answers, Later) else answers


class Scheduler(Generic[T]):
    """Yields the jobs' results in the jobs' order.

    Args:
        capacity: No job starts while the live ones weigh this much.
        wanted: How many jobs, counted from the first, are by now certain to be needed. Later ones are not started.
    """

    def __init__(self, jobs: Iterable[Job], *, capacity: int, wanted: Callable[[], int] | None = None) -> None:
        self._jobs = enumerate(jobs)
        self._capacity = capacity
        self._wanted = wanted
        self._live: dict[int, Job] = {}
        self._waiting: dict[Service, _Queue] = {}
        self._on_device: tuple[_Queue, Later[Any]] | None = None
        self._weight = 0
        self._started = 0
        self._yielded = 0
        self.finished: dict[int, T] = {}

    def __iter__(self) -> Iterator[T]:
        return self

    def __next__(self) -> T:
        while self._yielded not in self.finished:
            self._refill()
            if self._waiting or self._on_device:
                self._serve()
            elif self._yielded not in self.finished:
                raise StopIteration
        self._yielded += 1
        return self.finished.pop(self._yielded - 1)

    def _refill(self) -> None:
        limit = self._yielded + _MAX_AHEAD
        if self._wanted:
            limit = min(limit, self._wanted())
        while self._started < limit and self._weight < self._capacity and (entry := next(self._jobs, None)):
            number, job = entry
            self._live[number] = job
            self._weight += job.weight
            self._started += 1
            self._advance(number, None)

    def _serve(self) -> None:
        """While a device works on one queue, the searches of the one before it move on."""
        earlier, self._on_device = self._on_device, None
        if self._waiting:
            # The longest queue goes first; meanwhile the others grow.
            service = max(self._waiting, key=lambda s: len(self._waiting[s]))
            queue = self._waiting.pop(service)
            answers = service([item for items in queue.values() for item in items])
            if isinstance(answers, Later):
                self._on_device = queue, answers
            else:
                self._deliver(queue, answers)
        if earlier:
            self._deliver(*earlier)

    def _deliver(self, queue: _Queue, found: Any) -> None:
        answers, first = now(found), 0
        for number, items in queue.items():
            self._advance(number, answers[first : (first := first + len(items))])

    def _advance(self, number: int, answer: Any) -> None:
        try:
            request = self._live[number].search.send(answer)
        except StopIteration as stop:
            self._weight -= self._live.pop(number).weight
            self.finished[number] = stop.value
        else:
            self._waiting.setdefault(request.service, {})[number] = request.items
