"""A training run's folder, and its records."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.assets.download import atomic
from textattack_a2t.errors import A2TError, writing
from textattack_a2t.training.state import Saved

FORMAT, VERSION = "textattack-a2t/metrics", 1
_MODELS = ("best_model", "last_model", "checkpoint-step-[0-9]*", "checkpoint-epoch-[0-9]*")
_RECORDS = ("attack-train-[0-9]*.jsonl", "adversarial-[0-9]*.jsonl")


class AlreadyFinished(A2TError):
    pass


def check_output_dir(args: Any) -> None:
    folder = Path(args.output_dir)
    if args.overwrite:
        return
    saved = Saved(folder)
    if args.resume and saved.header():
        return
    if saved.has_work():
        raise A2TError(f"{folder} holds an unfinished run. Add --resume to go on, or --overwrite to start again.")
    if _models_in(folder):
        raise A2TError(f"{folder} already holds a trained model. Choose another --output-dir, or add --overwrite.")


def replaced_by_a_run(folder: Path) -> list[Path]:
    """An earlier run's files, which would pass for a new one's."""
    return [*_models_in(folder), *(path for pattern in _RECORDS for path in folder.glob(pattern))]


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """A job that is started again while it still runs would otherwise write over itself."""
    lock = FileLock(folder / "state" / ".lock", timeout=0)
    with writing(folder, "--output-dir"):
        (folder / "state").mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout as error:
            raise A2TError(f"Another run is writing to {folder}. Stop it, or choose another --output-dir.") from error
        except NotImplementedError:
            pass  # Some network file systems have no locks.
    try:
        yield
    finally:
        lock.release()


def open_run(args: Any, identity: dict[str, Any], record: dict[str, Any]) -> dict[str, Any] | None:
    """The state to go on from, if there is one."""
    folder, saved = Path(args.output_dir), Saved(Path(args.output_dir))
    check_output_dir(args)
    header = saved.header() if args.resume else None
    if header and (header["identity"] == identity or header["finished"] or saved.has_work() or _models_in(folder)):
        saved.check(identity)
        if header["finished"]:
            raise AlreadyFinished(
                f"The run in {folder} is finished, so there is nothing to resume. Load its best_model."
            )
        saved.clear(".partial-*")
        if state := saved.load("state") or saved.load("start"):
            logger.info(f"Going on with the run in {folder}.")
            return state
    with writing(folder, "--output-dir"):
        saved.clear()
        for path in replaced_by_a_run(folder):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name in ("metrics.jsonl", "train_log.txt"):
            (folder / name).write_bytes(b"")
        write_record(folder, record)
        saved.start(identity)
    return None


def write_record(folder: Path, record: dict[str, Any]) -> None:
    (folder / "training_args.json").write_text(json.dumps(record, indent=2, default=str), encoding="utf-8")


@contextmanager
def logging_to(folder: Path, *, is_main: bool) -> Iterator[None]:
    """Copy TextAttack's log into the folder. Other processes would only repeat it."""
    handler = logging.FileHandler(folder / "train_log.txt", encoding="utf-8") if is_main else logging.NullHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(level if is_main else logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)
        handler.close()


def write_metrics(folder: Path, metrics: list[dict[str, Any]]) -> None:
    _write_lines(folder / "metrics.jsonl", [{**line, "format": FORMAT, "version": VERSION} for line in metrics])


def write_examples(folder: Path, epoch: int, like: Dataset, examples: list[Any]) -> None:
    """As plain data, which --dataset-from-file reads."""
    # Where a class's name is a numeral, a number in a file is read as that name.
    names = like.label_names if any(str(name).isdigit() for name in like.label_names or ()) else None
    rows = [
        {**dict(zip(like.input_columns, texts, strict=True)), "label": names[label] if names else label}
        for texts, label in examples
    ]
    _write_lines(folder / f"adversarial-{epoch}.jsonl", rows)


def announce(metrics: dict[str, Any]) -> None:
    scores = [
        f"{name.replace('_', ' ')} {value:{'.2%' if name.endswith('accuracy') else '.4f'}}"
        for name, value in metrics.items()
        if name.startswith(("train_", "eval_")) and value is not None
    ]
    logger.info(
        f"Epoch {metrics['epoch']}: {metrics['examples_found']} adversarial examples found in "
        f"{metrics['rows_attacked']} rows, generation {metrics['generation_seconds']:.1f} s, "
        f"training {metrics['training_seconds']:.1f} s, {', '.join(scores)}"
    )


def _write_lines(path: Path, lines: list[dict[str, Any]]) -> None:
    with writing(path, "--output-dir"), atomic(path) as file:
        file.writelines(json.dumps(line).encode() + b"\n" for line in lines)


def _models_in(folder: Path) -> list[Path]:
    return [path for pattern in _MODELS for path in folder.glob(pattern) if path.is_dir()]
