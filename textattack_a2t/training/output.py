"""A training run's records: its arguments, log, metrics, examples and card."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.errors import writing
from textattack_a2t.escapes import visible
from textattack_a2t.storage import atomic, write_journal

FORMAT = "textattack-a2t/metrics"
VERSION = 1


def write_record(folder: Path, record: dict[str, Any]) -> None:
    """Write training_args.json."""
    (folder / "training_args.json").write_text(json.dumps(record, indent=2, default=str), encoding="utf-8")


def write_card(folder: Path, card: str) -> None:
    """Write the run's README.md. A run writes it last, so another that is there by then is the user's, and stays."""
    path = folder / "README.md"
    with writing(path, "--output-dir"):
        if not path.exists():
            with atomic(path) as file:
                file.write(card.encode())
        elif not path.is_file() or path.read_text("utf-8", "replace") != card:
            logger.warning(
                f"{visible(str(path))} is not this run's, and is left as it is. best_model has its own card."
            )


@contextmanager
def logging_to(folder: Path, *, is_main: bool) -> Iterator[None]:
    """Copy TextAttack's log to train_log.txt during the block. Other processes than the main one log only errors."""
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
    """Write metrics.jsonl, with a line for each finished epoch."""
    _write_lines(folder / "metrics.jsonl", [{**line, "format": FORMAT, "version": VERSION} for line in metrics])


def write_examples(folder: Path, epoch: int, like: Dataset, examples: list[Any]) -> None:
    """Write an epoch's adversarial examples as plain data, under the columns of `like`."""
    # Where a class's name is a numeral, a number in a file is read as that name.
    names = like.label_names if any(str(name).isdigit() for name in like.label_names or ()) else None
    rows = [
        {**dict(zip(like.input_columns, texts, strict=True)), "label": names[label] if names else label}
        for texts, label in examples
    ]
    _write_lines(folder / f"adversarial-{epoch}.jsonl", rows)


def epoch_line(metrics: dict[str, Any], *, searched: bool) -> str:
    """Return what the log says of a finished epoch. `searched` is whether it began by attacking rows."""
    parts = []
    if searched:
        parts.append(
            f"{metrics['examples_found']} adversarial examples found in {metrics['rows_attacked']} rows, "
            f"generation {metrics['generation_seconds']:.1f} s"
        )
    parts.append(f"training {metrics['training_seconds']:.1f} s")
    for name, value in metrics.items():
        if name.startswith(("train_", "eval_")) and value is not None:
            figure = f"{value:.2%}" if name.endswith("accuracy") else f"{value:.4f}"
            parts.append(f"{name.replace('eval', 'validation').replace('_', ' ')} {figure}")
    return f"Epoch {metrics['epoch']}: {', '.join(parts)}"


def _write_lines(path: Path, lines: list[dict[str, Any]]) -> None:
    with writing(path, "--output-dir"):
        write_journal(path, lines)
