"""Sharing rows among processes. Each takes every n-th row, and all of them get every result, in order.

A thread in each process trades finished results with the others, so no process stops its own work to wait for theirs.
"""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from textattack_a2t.bridge.processes import LOST, Processes, ProcessLost
from textattack_a2t.errors import A2TError

T = TypeVar("T")
Wanted = Callable[[], int]  # How many rows, from the first, are by now certain to be needed.

_SECONDS_BETWEEN_TRADES = 0.1


class Work(Protocol[T]):
    """Rows under way. It yields their results in order."""

    finished: dict[int, T]  # Results that wait behind a slower row, by their position.

    def __iter__(self) -> Iterator[T]: ...


class _Parcel(NamedTuple):
    """What a process sends in one trade."""

    results: dict
    stopping: bool
    error: BaseException | None


class SharedWork(Generic[T]):
    """Work on `indices`, of which `start(own_indices, own_wanted)` does this process's share."""

    def __init__(
        self,
        processes: Processes,
        indices: Sequence[int],
        wanted: Wanted | None,
        start: Callable[[Sequence[int], Wanted], Work[T]],
    ) -> None:
        self.finished: dict[int, T] = {}
        self._processes = processes
        self._count = len(indices)
        self._wanted = wanted or indices.__len__
        self._own_positions = range(processes.rank, len(indices), processes.size)
        self._own = start(indices[processes.rank :: processes.size], self._own_wanted)
        # The trading thread and the working thread share `finished` and the rest, under this lock.
        self._changed = threading.Condition()
        self._unsent: dict[int, T] = {}
        self._stopping = False
        self._own_error: BaseException | None = None
        self._others_error: BaseException | None = None
        self._stopped_ranks: set[int] = set()

    def __iter__(self) -> Iterator[T]:
        self._processes.meet()
        trader = threading.Thread(target=self._trade, daemon=True)
        trader.start()
        try:
            yield from self._in_order()
        except (Exception, KeyboardInterrupt) as error:
            self._own_error = _sendable(error, self._processes.rank)
            raise
        finally:
            for number, result in self._own.finished.items():
                self._post(number, result)
            with self._changed:
                self._stopping = True
                self._changed.notify_all()
            trader.join()

    def _in_order(self) -> Iterator[T]:
        """Yield each result when it is there. Until then work on this process's rows, or wait if it has none left."""
        own_results = iter(self._own)
        done = 0
        for position in range(self._count):
            while not self._has_arrived(position):
                if done < self._own_wanted():
                    self._post(done, next(own_results))
                    done += 1
                else:
                    with self._changed:
                        self._changed.wait(_SECONDS_BETWEEN_TRADES)
            yield self.finished.pop(position)

    def _has_arrived(self, position: int) -> bool:
        """Tell whether a result is there. Raise if another process has failed, or has stopped without it."""
        with self._changed:
            if position in self.finished:
                return True
            if self._others_error:
                raise self._others_error
            if position % self._processes.size in self._stopped_ranks:
                raise ProcessLost(LOST)
            return False

    def _own_wanted(self) -> int:
        return len(range(self._processes.rank, min(self._wanted(), self._count), self._processes.size))

    def _post(self, own_number: int, result: T) -> None:
        position = self._own_positions[own_number]
        with self._changed:
            self.finished[position] = result
            self._unsent[position] = result

    def _trade(self) -> None:
        """Send and receive results again and again, until every process is stopping or one has died."""
        while len(self._stopped_ranks) < self._processes.size:
            with self._changed:
                self._changed.wait(_SECONDS_BETWEEN_TRADES)
                parcel = _Parcel(self._unsent, self._stopping, self._own_error)
                self._unsent = {}
            try:
                parcels = self._processes.gather(parcel, self._processes.mail)
            except Exception as error:  # The working thread raises it.
                self._others_error = error
                return
            with self._changed:
                for rank, one in enumerate(parcels):
                    if rank != self._processes.rank:
                        self.finished.update(one.results)
                        self._others_error = self._others_error or one.error
                    if one.stopping:
                        self._stopped_ranks.add(rank)
                self._changed.notify_all()


def _sendable(error: BaseException, rank: int) -> BaseException:
    """Return an error that can be pickled, for the other processes to raise."""
    if isinstance(error, A2TError | KeyboardInterrupt):
        return error
    return RuntimeError(f"Process {rank} failed:\n{''.join(traceback.format_exception(error))}")
