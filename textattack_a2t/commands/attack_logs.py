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

from filelock import FileLock, Timeout
from textattack import CommandLineAttackArgs
from textattack.loggers import AttackLogManager, FileLogger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.assets.download import cache_dir
from textattack_a2t.errors import A2TError, brief, spelled, writing

# TextAttack takes a path without the suffix for a folder, and names the file after the time.
_NAMES = {"log_to_txt": "log.txt", "log_to_csv": "log.csv", "log_summary_to_json": "attack_summary_log.json"}
_DATA = ("dataset_from_file", "dataset_from_huggingface")
_INPUTS = (*_DATA, "labels_from_file", "synonyms", "stop_words", "protect", "model_from_file", "attack_from_file")
_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def name_logs(options: CommandLineAttackArgs) -> list[str]:
    """Give each log its file's name in `options`, and list them."""
    for flag, name in _NAMES.items():
        if (path := getattr(options, flag)) is not None and not path.lower().endswith(Path(name).suffix):
            setattr(options, flag, os.path.join(path, f"{time.strftime('%Y-%m-%d-%H-%M')}-{name}"))
    return list(filter(None, [options.a2t_flags["log_to_jsonl"], *(getattr(options, flag) for flag in _NAMES)]))


def logs_of(manager: AttackLogManager) -> list[str]:
    return [log.filename for log in manager.loggers if getattr(log, "filename", "")]


@contextmanager
def claimed(logs: Sequence[str], options: CommandLineAttackArgs) -> Iterator[None]:
    """Refuse places that cannot be written or hold something of value, and keep other runs off the rest."""
    if len({Path(log).resolve() for log in logs}) < len(logs):
        raise A2TError(f"Two of the logs {list(logs)} are one file. Give each its own.")
    with ExitStack() as locks:
        for log in map(Path, logs):
            _spare_inputs(log, {**vars(options), **getattr(options, "a2t_flags", {})})
            if log.is_dir() or (log.exists() and not os.access(log, os.W_OK)):
                raise A2TError(f"Cannot write to {log}: it is read-only or a folder. Log to another file.")
            if not log.exists():
                _try_folder(log.parent, "place for the log")
            if log.is_file() or not log.exists():  # Runs may share a terminal or /dev/null.
                _lock(log, locks)
        if options.checkpoint_interval:
            _try_folder(Path(options.checkpoint_dir), "--checkpoint-dir")
        yield


@contextmanager
def write_errors(manager: AttackLogManager, options: CommandLineAttackArgs) -> Iterator[None]:
    """TextAttack's loop does the writing, between calls of a model that may raise an OSError of its own."""
    try:
        yield
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        places = [*logs_of(manager), *([options.checkpoint_dir] if options.checkpoint_interval else [])]
        go_on = (
            f"`textattack attack-resume -f {options.checkpoint_dir}/latest`"
            if options.checkpoint_interval
            else "it again"
        )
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
    with writing(folder, flag):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(b"\n")


def _lock(log: Path, locks: ExitStack) -> None:
    """In the cache, where TextAttack's import needs locks too, and nothing is left beside the log."""
    name = hashlib.sha256(os.fsencode(log.resolve())).hexdigest()
    with writing(cache_dir(), "TA_CACHE_DIR"):
        try:
            locks.enter_context(FileLock(cache_dir() / "locks" / name, timeout=0))
        except Timeout as error:
            raise A2TError(f"Another run is writing to {log}. Stop it, or log to another file.") from error
