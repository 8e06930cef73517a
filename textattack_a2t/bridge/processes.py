"""The processes of a run under `torchrun`, `accelerate launch` or --parallel. Alone, every method here is trivial."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
from textattack.shared import utils
from torch import distributed

from textattack_a2t.errors import A2TError

T = TypeVar("T")

PATIENCE = timedelta(hours=2)  # A process may wait for the first one through a whole report.
_HEARTBEAT = timedelta(minutes=10)  # While rows are shared, each process is heard from several times a second.
KEPT = "What was written is kept, and a run that can be resumed goes on with any number of processes."
LOST = f"One of the run's processes has died, perhaps for lack of memory. {KEPT}"


class ProcessLost(A2TError):
    """Another process of the run has ended before its work was done."""


@dataclass(frozen=True)
class _Failure:
    """A message that carries one process's error to the others, so that they raise it too."""

    error: A2TError


@dataclass(frozen=True)
class Processes:
    """This process's place among those of the run, and the ways in which they keep in step."""

    rank: int = 0
    size: int = 1
    # Two gloo groups, which work beside any GPU backend. The second carries records, on a thread of its own.
    control: Any = None
    mail: Any = None

    @staticmethod
    def join() -> Processes:
        """Meet the other processes, if a launcher has started any, and take this one's device."""
        return _joined() if int(os.environ.get("WORLD_SIZE", "1")) > 1 else ALONE

    @property
    def is_main(self) -> bool:
        """Whether this is the first process, which alone prints and writes files."""
        return self.rank == 0

    @property
    def device(self) -> torch.device:
        """Where this process keeps its models."""
        return torch.device(utils.device)

    def on_main(self, work: Callable[[], T]) -> T:
        """Call `work` in the first process alone. Every process gets its result, or its `A2TError`."""
        if self.size == 1:
            return work()
        try:
            outcome: Any = work() if self.is_main else None
        except A2TError as error:
            outcome = _Failure(error)
        return self.meet(outcome)[0]

    def meet(self, message: Any = None) -> list[Any]:
        """Wait for every process, and return each one's message. Raise the error of any that has failed."""
        if self.size == 1:
            return [message]
        messages = self.gather(message, self.control)
        for one in messages:
            if isinstance(one, _Failure):
                raise one.error
        return messages

    def leave(self) -> None:
        """Wait until every process has finished its work, and close the connections."""
        self.meet()
        distributed.destroy_process_group()

    def fail(self, error: A2TError) -> None:
        """Hand an error to the other processes, which raise it when they next meet, unless they have ended."""
        with suppress(ProcessLost):
            self.gather(_Failure(error), self.control)

    def gather(self, message: Any, group: Any) -> list[Any]:
        """Return the message of each process in a group. Raise `ProcessLost` if one has ended."""
        messages: list[Any] = [None] * self.size
        try:
            distributed.all_gather_object(messages, message, group=group)
        except RuntimeError as error:
            raise ProcessLost(LOST) from error
        return messages


ALONE = Processes()


@functools.cache
def _joined() -> Processes:
    from accelerate import PartialState

    state = PartialState(cpu=torch.device(utils.device).type == "cpu", timeout=PATIENCE)
    utils.device = state.device  # TextAttack and our loaders put every model there.
    control = distributed.new_group(backend="gloo", timeout=PATIENCE)
    mail = distributed.new_group(backend="gloo", timeout=_HEARTBEAT)
    return Processes(state.process_index, state.num_processes, control, mail)
