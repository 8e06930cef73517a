"""Runs many searches at once, so that their small requests become large batches.

A search is a generator. Where it needs a model, it yields a `Request` through `ask`, and is sent the answers. The
scheduler joins all the waiting requests for one service into a single call.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")
A = TypeVar("A")
Service = Callable[[list[Any]], Any]  # Gives one answer for each item, in anything that can be sliced.
_Queue = dict[int, Sequence[Any]]  # The items that each job, by its number, has asked one service about.

_MAX_AHEAD = 4096  # The most results that may wait for a slower row before them.


class Request(NamedTuple):
    """A search yields this, and is sent one answer for each item."""

    service: Service
    items: Sequence[Any]


Steps = Generator[Request, Any, T]  # A search, or a part of one, that returns a T.


class Later(Generic[A]):
    """Answers that a device is still working on. `wait()` returns them."""

    def __init__(self, wait: Callable[[], A]) -> None:
        self.wait = cache(wait)


class Job(NamedTuple):
    """One row's search, and how much of the scheduler's capacity it takes up."""

    search: Steps[Any]
    weight: int


def ask(service: Callable[[list[T]], A | Later[A]], items: Sequence[T]) -> Steps[A]:
    """Return `service(items)`, computed in one batch with other searches' items. Use it with `yield from`."""
    if not items:
        return []  # type: ignore[return-value]
    return (yield Request(service, items))


def now(answers: A | Later[A]) -> A:
    """Return the answers, after waiting for the device if need be."""
    return answers.wait() if isinstance(answers, Later) else answers


def then(answers: A | Later[A], convert: Callable[[A], T]) -> T | Later[T]:
    """Return `convert(answers)`, as a `Later` if the answers are not here yet."""
    if isinstance(answers, Later):
        return Later(lambda: convert(answers.wait()))
    return convert(answers)


class Scheduler(Generic[T]):
    """An iterator that runs the jobs, and yields their results in the jobs' order.

    Args:
        jobs: They are read only as they are started.
        capacity: No job starts while the running ones weigh this much.
        wanted: How many jobs, counted from the first, are by now certain to be needed. Later ones are not started.

    Attributes:
        finished: The results that are not yet yielded, by their job's number.
    """

    def __init__(self, jobs: Iterable[Job], *, capacity: int, wanted: Callable[[], int] | None = None) -> None:
        self._jobs = enumerate(jobs)
        self._capacity = capacity
        self._wanted = wanted
        self._running: dict[int, Job] = {}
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
            self._start_jobs()
            if self._waiting or self._on_device:
                self._serve()
            elif self._yielded not in self.finished:
                raise StopIteration
        self._yielded += 1
        return self.finished.pop(self._yielded - 1)

    def _start_jobs(self) -> None:
        """Start as many new jobs as the capacity allows."""
        limit = self._yielded + _MAX_AHEAD
        if self._wanted:
            limit = min(limit, self._wanted())
        while self._started < limit and self._weight < self._capacity:
            entry = next(self._jobs, None)
            if entry is None:
                return
            number, job = entry
            self._running[number] = job
            self._weight += job.weight
            self._started += 1
            self._advance(number, None)

    def _serve(self) -> None:
        """Call the service with the most jobs waiting, while the other queues grow.

        If a device answers later, the searches of the call before this one move on in the meantime. A queue of under
        half that call's size is not worth a call of its own yet, since those searches may join it.
        """
        earlier = self._on_device
        self._on_device = None
        longest = max(map(len, self._waiting.values()), default=0)
        if longest and (earlier is None or 2 * longest >= len(earlier[0])):
            service = max(self._waiting, key=lambda service: len(self._waiting[service]))
            queue = self._waiting.pop(service)
            answers = service([item for items in queue.values() for item in items])
            if isinstance(answers, Later):
                self._on_device = queue, answers
            else:
                self._deliver(queue, answers)
        if earlier:
            self._deliver(*earlier)

    def _deliver(self, queue: _Queue, answers: Any) -> None:
        """Send each job in a queue its part of the answers."""
        answers = now(answers)
        first = 0
        for number, items in queue.items():
            self._advance(number, answers[first : first + len(items)])
            first += len(items)

    def _advance(self, number: int, answer: Any) -> None:
        """Run a job's search up to its next request, or to its end."""
        try:
            request = self._running[number].search.send(answer)
        except StopIteration as stop:
            self._weight -= self._running.pop(number).weight
            self.finished[number] = stop.value
        else:
            self._waiting.setdefault(request.service, {})[number] = request.items
