"""A training run's records."""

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
from textattack_a2t.storage import atomic

FORMAT, VERSION = "textattack-a2t/metrics", 1


def write_record(folder: Path, record: dict[str, Any]) -> None:
    (folder / "training_args.json").write_text(json.dumps(record, indent=2, default=str), encoding="utf-8")


def write_card(folder: Path, card: str) -> None:
    """A run writes this last, so another that is there by then is the user's."""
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
