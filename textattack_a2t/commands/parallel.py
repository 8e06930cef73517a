"""Running a command in several processes: those of a launcher, or those that --parallel starts on this machine."""

import functools
import logging
import os
import signal
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import psutil
import torch
from textattack.shared import utils
from torch import distributed, multiprocessing

from textattack_a2t.bridge.processes import KEPT, LOST, PATIENCE, Processes, ProcessLost
from textattack_a2t.commands import flags
from textattack_a2t.commands.flags import Run
from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.options.flags import FlagTable

_AS_MANY_AS_FIT = -1
_MEMORY_OF_A_PROCESS = 2.5 * 2**30
_SECONDS_TO_NOTICE = 5
_SECONDS_TO_STOP = 30  # For the other processes to write what they have, once one has failed.

FLAG: FlagTable = {
    "parallel": {
        "nargs": "?",
        "type": int,
        "const": _AS_MANY_AS_FIT,
        "default": None,
        "metavar": "N",
        "help": "Share the rows among N processes on this machine. Without N, there is one for each GPU, or else one "
        "for each core as far as memory allows.",
    }
}


def in_processes(run: Run) -> Run:
    """Decorate a command's `run` as `flags.reporting` does, and let it take --parallel or a launcher's processes."""

    @functools.wraps(run)
    def launched(command: Any, args: Namespace) -> None:
        own_flags = flags.take(args, FLAG)
        if own_flags["parallel"] is None:
            flags.reporting(functools.partial(_as_one_process, run))(command, args)
        else:
            # Each process parses --traceback and the like for itself, so it gets the flags as they were given.
            start = functools.partial(_start, own_flags["parallel"], Namespace(**vars(args)))
            flags.reporting(start)(command, args)

    return launched


def _start(asked: int, given: Namespace, command: Any, args: Namespace) -> None:
    """Start the processes, each of which runs the command, and end as the first of them does."""
    per_gpu = vars(args).get("num_workers_per_device", 1)
    count = _how_many(per_gpu) if asked == _AS_MANY_AS_FIT else asked
    at_least(1, parallel=count)
    if "WORLD_SIZE" in os.environ:
        raise A2TError("A launcher has started the processes already. Leave out --parallel.")
    if count == 1:
        command.run(given)
        return
    method = "fork" if _may_fork() else "spawn"
    with tempfile.TemporaryDirectory() as folder:
        arguments = (count, Path(folder, "meeting").as_uri(), command, given)
        started = multiprocessing.start_processes(_process, arguments, count, join=False, start_method=method)
        _wait_for(started)


def _may_fork() -> bool:
    """Tell whether the processes may be forked, which spares them importing everything again.

    CUDA cannot be used in a forked process, and a tokenizer hangs there if the parent has used one. So the parent must
    be the command itself, which has done nothing yet, and not a program that has called it.
    """
    program = Path(sys.argv[0])
    main_file = vars(sys.modules["__main__"]).get("__file__")
    is_command = main_file == sys.argv[0] and "textattack" in (program.name, program.parent.name.partition("_")[0])
    return is_command and sys.platform == "linux" and not torch.cuda.is_available()


def _how_many(per_gpu: int) -> int:
    if torch.device(utils.device).type == "cuda":
        return per_gpu * torch.cuda.device_count()
    return max(1, min(_cores(), int(psutil.virtual_memory().available // _MEMORY_OF_A_PROCESS)))


def _cores() -> int:
    """Count the physical cores that this process may use."""
    physical = psutil.cpu_count(logical=False) or 1
    return min(physical, len(os.sched_getaffinity(0))) if sys.platform == "linux" else physical


def _process(rank: int, count: int, meeting_file: str, command: Any, args: Namespace) -> None:
    """Be one of the processes that --parallel starts. They meet through a file, and talk over the loopback alone."""
    threads = int(os.environ.get("OMP_NUM_THREADS") or max(1, _cores() // count))
    torch.set_num_threads(threads)
    settings = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": count, "LOCAL_WORLD_SIZE": count}
    os.environ.update({name: str(value) for name, value in settings.items()}, OMP_NUM_THREADS=str(threads))
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    # NCCL takes only one process on a GPU.
    own_gpus = torch.device(utils.device).type == "cuda" and count <= torch.cuda.device_count()
    backend = "nccl" if own_gpus and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, meeting_file, timeout=PATIENCE, world_size=count, rank=rank)
    command.run(args)


def _wait_for(started: Any) -> None:
    """Wait until the processes have ended. If the first could not say why it failed, say so here."""
    first = started.processes[0]
    while True:
        try:
            if started.join(grace_period=_SECONDS_TO_STOP):
                return
        except KeyboardInterrupt:
            first.join(_SECONDS_TO_NOTICE)  # A terminal sends Ctrl-C to the processes too, but `kill` does not.
            if first.is_alive():
                os.kill(first.pid, signal.SIGINT)
        except multiprocessing.ProcessExitedException as error:
            if first.exitcode > 0:
                sys.exit(first.exitcode)
            raise ProcessLost(LOST) from error


def _as_one_process(run: Run, command: Any, args: Namespace) -> None:
    """Run the command. Among several processes only the first prints, so the others hand it their errors."""
    processes = Processes.join()
    if processes.size == 1:
        run(command, args)
        return
    signal.signal(signal.SIGTERM, _on_termination)
    if processes.is_main:
        run(command, args)
        processes.leave()
        return
    try:
        with _muted():
            run(command, args)
        processes.leave()
    except ProcessLost:
        sys.exit(1)
    except A2TError as error:
        processes.fail(error)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)


def _on_termination(number: int, frame: object) -> None:
    """End the run with an error, so that its finished rows are written. A launcher stops the rest if one dies."""
    if sys.exc_info()[0] is None:  # Otherwise it is ending already.
        raise ProcessLost(f"The run was told to stop, as a launcher does when one of its processes dies. {KEPT}")


@contextmanager
def _muted() -> Iterator[None]:
    """Drop everything that the block prints or logs."""
    logging.disable(logging.WARNING)
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        yield
