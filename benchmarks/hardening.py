"""What `textattack harden` gains and costs on test rows: `python -m benchmarks.hardening TASK --data FOLDER ...`.

The folder holds `mr` and `offensive`, each with train, validation and test splits as .jsonl.gz.
"""

import argparse
import gzip
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import textattack_a2t as a2t
from benchmarks.contender import print_table
from textattack_a2t.models.loading import load_model

Row = dict[str, Any]

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FILTER_ROWS = 2000
HARMFUL_PERCENTAGES = (5, 15, 50)
COMMON_RATE = 0.05  # A false-positive rate at which every filter's recall is compared too.
_SMALL_REPORT = {"attacks": ["a2t"], "num_examples": 5, "assets": "portable"}  # The figures are measured afterwards.


def read_rows(path: Path) -> list[Row]:
    """Return the rows of a split."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def shuffled(rows: list[Row]) -> list[Row]:
    """Return the rows in a fixed random order."""
    rows = list(rows)
    random.Random(0).shuffle(rows)
    return rows


def fine_tuned(encoder: str, rows: list[Row], folder: Path, *flags: object) -> tuple[Path, Path]:
    """Write the rows, train a classifier on them for two natural epochs, and return the model's folder and the file."""
    folder.mkdir(parents=True, exist_ok=True)
    data = folder / "train.jsonl"
    data.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    command = ["train", "--model-name-or-path", encoder, "--dataset-from-file", data, "--resume", *flags]
    command += ["--num-epochs", 2, "--learning-rate", 1e-4, "--output-dir", folder / "original"]
    subprocess.run([sys.executable, "-m", "textattack", *map(str, command)], check=True)
    return folder / "original" / "best_model", data


def margins(model: Path, rows: list[Row]) -> np.ndarray:
    """Return a filter's log-odds of harm for each row."""
    texts = [(row["text"],) for row in rows]
    return np.diff(load_model(model).victim.logits_of(texts, ["A test row"] * len(texts)))[:, 0]


def filter_figures(before: np.ndarray, after: np.ndarray, harmful: np.ndarray) -> list[str]:
    """Return false positives at 0.5, recall at the original's rate and at the common one, and the AUC."""

    def recall(scores: np.ndarray, false_positives: int) -> float:
        return float(np.mean(scores[harmful] > np.sort(scores[~harmful])[::-1][false_positives]))

    own = int(np.sum(before[~harmful] > 0))
    common = round(COMMON_RATE * np.sum(~harmful))
    return [
        f"{np.mean(before[~harmful] > 0):.1%} → {np.mean(after[~harmful] > 0):.1%}",
        f"{recall(before, own):.1%} → {recall(after, own):.1%}",
        f"{recall(before, common):.1%} → {recall(after, common):.1%}",
        f"{roc_auc_score(harmful, before):.3f} → {roc_auc_score(harmful, after):.3f}",
    ]


def filters(args: argparse.Namespace) -> None:
    """Harden filters with few and with many harmful rows, and one with no evaluation file."""
    data = args.data / "offensive"
    training = shuffled(read_rows(data / "train.jsonl.gz"))
    test = read_rows(data / "test.jsonl.gz")
    harmful = np.array([row["label"] == 1 for row in test])
    table = []

    def measure(name: str, original: Path, rows: Path, **options: Any) -> None:
        folder = args.output_dir / name
        a2t.harden(original, rows, output_dir=folder, num_epochs=args.epochs, **_SMALL_REPORT, **options)
        share = json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])["hardened_share"]
        table.append(
            [name, share, *filter_figures(margins(original, test), margins(folder / "best_model", test), harmful)]
        )

    for percentage in HARMFUL_PERCENTAGES:
        count = FILTER_ROWS * percentage // 100
        chosen = [row for row in training if row["label"]][:count]
        chosen += [row for row in training if not row["label"]][: FILTER_ROWS - count]
        start = args.output_dir / f"start-{percentage}"
        model, rows = fine_tuned(args.encoder, shuffled(chosen), start, "--per-device-train-batch-size", 16)
        measure(f"{percentage}-plain", model, rows, eval_data=data / "validation.jsonl.gz")
        measure(f"{percentage}-evade", model, rows, eval_data=data / "validation.jsonl.gz", evade=1)
    measure("no-evaluation-file", *fine_tuned(args.encoder, training[:6000], args.output_dir / "start-6000"), evade=1)
    print_table(["Run", "Share", "False positives", "Recall at the original's rate", "Recall at 5%", "AUC"], table)


def synonyms(args: argparse.Namespace) -> None:
    """Harden a sentiment model with no evaluation file, and attack it with synonyms that it was not trained on."""
    training = shuffled(read_rows(args.data / "mr/train.jsonl.gz"))[: args.rows]
    original, rows = fine_tuned(args.encoder, training, args.output_dir / "start-mr")
    a2t.harden(original, rows, output_dir=args.output_dir / "mr", **_SMALL_REPORT)
    report = a2t.robustness(
        {"original": original, "hardened": args.output_dir / "mr"},
        args.data / "mr/test.jsonl.gz",
        attacks={"unseen synonyms": f"a2t^synonyms={args.synonyms!r}"},
        num_examples=-1,
        output_dir=args.output_dir / "report-mr",
        judge="none",
        aopc_rows=0,
        assets="portable",
    )
    print(report.to_markdown())


def main() -> None:
    """Run the task that the command line names."""
    tasks = {"filters": filters, "synonyms": synonyms}
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("task", choices=tasks)
    flags.add_argument("--data", type=Path, required=True, help="The folder of the data sets.")
    flags.add_argument("--encoder", default=ENCODER, help="The model that every classifier is trained from.")
    flags.add_argument("--epochs", type=int, help="For filters, the epochs of hardening. The default is harden's.")
    flags.add_argument("--rows", type=int, help="For synonyms, the training rows. The default is all of them.")
    flags.add_argument("--synonyms", help="For synonyms, a table that training does not use.")
    flags.add_argument("--output-dir", type=Path, default=Path("outputs/hardening"))
    args = flags.parse_args()
    if args.task == "synonyms" and not args.synonyms:
        flags.error("the task synonyms needs --synonyms")
    tasks[args.task](args)


if __name__ == "__main__":
    main()
