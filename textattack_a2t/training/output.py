"""A training run's folder, and its records."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import textattack
from textattack.shared import logger

from textattack_a2t.errors import A2TError, brief

FORMAT, VERSION = "textattack-a2t/metrics", 1
_MODELS = ("best_model", "last_model", "checkpoint-step-[0-9]*", "checkpoint-epoch-[0-9]*")


def check_output_dir(args: textattack.TrainingArgs) -> None:
    folder = Path(args.output_dir)
    if _models_in(folder) and not getattr(args, "overwrite", False):
        raise A2TError(f"{folder} already holds a trained model. Choose another --output-dir, or add --overwrite.")


@contextmanager
def run_folder(args: textattack.TrainingArgs) -> Iterator[Path]:
    """Start the folder's records, and copy TextAttack's log into it."""
    check_output_dir(args)
    folder = Path(args.output_dir)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # An earlier run's files would pass for this one's.
        for model in _models_in(folder):
            shutil.rmtree(model)
        for log in folder.glob("attack-train-[0-9]*.jsonl"):
            log.unlink()
        (folder / "training_args.json").write_text(json.dumps(vars(args), indent=2, default=str), encoding="utf-8")
        (folder / "metrics.jsonl").write_text("", encoding="utf-8")
        handler = logging.FileHandler(folder / "train_log.txt", "w", encoding="utf-8")
    except OSError as error:
        raise A2TError(f"Cannot write to {folder}: {brief(error)}. Choose another --output-dir.") from error
    logger.addHandler(handler)
    try:
        yield folder
    finally:
        logger.removeHandler(handler)
        handler.close()


def record_epoch(folder: Path, metrics: dict[str, Any]) -> None:
    with (folder / "metrics.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps({**metrics, "format": FORMAT, "version": VERSION}) + "\n")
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


def _models_in(folder: Path) -> list[Path]:
    return [path for pattern in _MODELS for path in folder.glob(pattern) if path.is_dir()]
