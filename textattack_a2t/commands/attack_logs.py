"""Where `textattack attack` writes: checked before the work, held during it, and reported when it fails."""

import errno
import hashlib
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from textattack.loggers import AttackLogManager, FileLogger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.assets.download import cache_dir
from textattack_a2t.commands.attack_args import RunArgs
from textattack_a2t.errors import A2TError, brief, spelled, writing
from textattack_a2t.storage import locked

# TextAttack takes a path without the suffix for a folder, and names the file after the time.
_NAMES = {"log_to_txt": "log.txt", "log_to_csv": "log.csv", "log_summary_to_json": "attack_summary_log.json"}
_DATA = ("dataset_from_file", "dataset_from_huggingface")
_INPUTS = (
    *_DATA,
    "labels_from_file",
    "synonyms",
    "stop_words",
    "protect",
    "model_from_file",
    "attack_from_file",
    "shield",
)
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def name_logs(run: RunArgs) -> list[str]:
    """Give each log its file's name in `run`, and list them."""
    for flag, name in _NAMES.items():
        path = vars(run)[flag]
        if path is not None and not path.lower().endswith(Path(name).suffix):
            setattr(run, flag, os.path.join(path, f"{time.strftime('%Y-%m-%d-%H-%M')}-{name}"))
    return [path for path in (run.own.log_to_jsonl, *(vars(run)[flag] for flag in _NAMES)) if path]


def write_nothing(run: RunArgs) -> None:
    """Take every log and checkpoint out of `run`. Among several processes, only the first writes."""
    for flag in (*_NAMES, "log_to_visdom", "log_to_wandb", "checkpoint_interval"):
        setattr(run, flag, None)
    run.a2t_flags["log_to_jsonl"] = None
    run.disable_stdout = True
    run.enable_advance_metrics = False


def logs_of(manager: AttackLogManager) -> list[str]:
    """List the files that a manager's loggers write."""
    return [log.filename for log in manager.loggers if vars(log).get("filename")]


@contextmanager
def claimed(logs: Sequence[str], run: RunArgs) -> Iterator[None]:
    """Refuse places that cannot be written or hold something of value, and keep other runs off the rest."""
    if len({Path(log).resolve() for log in logs}) < len(logs):
        raise A2TError(f"Two of the logs {list(logs)} are one file. Give each its own.")
    with ExitStack() as locks:
        for log in map(Path, logs):
            _spare_inputs(log, {**vars(run), **run.a2t_flags})
            if log.is_dir() or (log.exists() and not os.access(log, os.W_OK)):
                raise A2TError(f"Cannot write to {log}: it is read-only or a folder. Log to another file.")
            if not log.exists():
                _try_folder(log.parent, "place for the log")
            if log.is_file() or not log.exists():  # Runs may share a terminal or /dev/null.
                _lock(log, locks)
        if run.checkpoint_interval:
            _try_folder(Path(run.checkpoint_dir), "--checkpoint-dir")
        yield


@contextmanager
def write_errors(manager: AttackLogManager, run: RunArgs) -> Iterator[None]:
    """Report a full or read-only disk as an `A2TError`, and close the text logs at the end.

    TextAttack's loop does the writing, between calls of a model that may raise an OSError of its own.
    """
    try:
        yield
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        places = logs_of(manager)
        go_on = "it again"
        if run.checkpoint_interval:
            places.append(run.checkpoint_dir)
            go_on = f"`textattack attack-resume -f {run.checkpoint_dir}/latest`"
        raise A2TError(
            f"Cannot write to {error.filename or ' or '.join(places) or 'the output'}: {brief(error)}. "
            f"Free some space, and run {go_on}."
        ) from error
    finally:
        for log in manager.loggers:
            if isinstance(log, FileLogger) and not log.stdout:
                with suppress(OSError):  # Its flush has already reported this.
                    log.close()


def _spare_inputs(log: Path, given: dict[str, Any]) -> None:
    """Refuse a log that would overwrite one of the run's inputs, or lie among the data's splits."""
    for flag in _INPUTS:
        if not isinstance(given.get(flag), str):
            continue
        source = Path(given[flag].split(ARGS_SPLIT_TOKEN)[0]).expanduser().resolve()
        if flag in _DATA and source.is_dir() and log.parent.resolve().is_relative_to(source):
            raise A2TError(
                f"{log} is inside the data's folder, where it would replace a split or pass for one. Log elsewhere."
            )
        files = [source, *source.glob("*"), *source.glob("*/*")]  # Each may be a link to the log.
        if log.resolve() == source or (log.exists() and any(file.exists() and file.samefile(log) for file in files)):
            raise A2TError(
                f"Logging to {log} would overwrite an input of this run, {spelled(flag)}. Log to another file."
            )


def _try_folder(folder: Path, flag: str) -> None:
    """Make a folder, and refuse it if no file can be written there."""
    with writing(folder, flag):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(b"\n")


def _lock(log: Path, locks: ExitStack) -> None:
    """Keep other runs off a log. The lock is in the cache, so that nothing is left beside the log."""
    name = hashlib.sha256(os.fsencode(log.resolve())).hexdigest()
    with writing(cache_dir(), "TA_CACHE_DIR"):
        refusal = f"Another run is writing to {log}. Stop it, or log to another file."
        locks.enter_context(locked(cache_dir() / "locks" / name, refusal))
