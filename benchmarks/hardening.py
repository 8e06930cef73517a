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
from textattack_a2t.hardening.training import blend_of
from textattack_a2t.models.loading import load_model

Row = dict[str, Any]

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FILTER_ROWS = 2000
UNTUNED_ROWS = 6000
SET_ASIDE = 3000  # The last of the shuffled training split. Nothing is trained or tuned on them.
FIGURES = ["False positives", "Recall at the original's rate", "Its change", "Recall at 5%", "AUC"]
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


def recall_at(scores: np.ndarray, harmful: np.ndarray, false_positives: int) -> float:
    """Return the recall at the threshold that flags so many harmless rows."""
    return float(np.mean(scores[harmful] > np.sort(scores[~harmful])[::-1][false_positives]))


def change_of_recall(before: np.ndarray, after: np.ndarray, harmful: np.ndarray) -> float:
    """Return the points of recall gained, where both models flag as many harmless rows as the first does at 0.5."""
    own = int(np.sum(before[~harmful] > 0))
    return 100 * (recall_at(after, harmful, own) - recall_at(before, harmful, own))


def filter_figures(before: np.ndarray, after: np.ndarray, harmful: np.ndarray) -> list[str]:
    """Compare two models' scores for the same rows, in the order of `FIGURES`. The interval is a paired bootstrap's."""
    own = int(np.sum(before[~harmful] > 0))
    common = round(COMMON_RATE * np.sum(~harmful))
    samples = np.random.default_rng(0).integers(len(harmful), size=(1000, len(harmful)))
    changes = [change_of_recall(before[rows], after[rows], harmful[rows]) for rows in samples]
    low, high = np.quantile(changes, [0.025, 0.975])
    return [
        f"{np.mean(before[~harmful] > 0):.1%} → {np.mean(after[~harmful] > 0):.1%}",
        f"{recall_at(before, harmful, own):.1%} → {recall_at(after, harmful, own):.1%}",
        f"{change_of_recall(before, after, harmful):+.1f} [{low:+.1f}, {high:+.1f}]",
        f"{recall_at(before, harmful, common):.1%} → {recall_at(after, harmful, common):.1%}",
        f"{roc_auc_score(harmful, before):.3f} → {roc_auc_score(harmful, after):.3f}",
    ]


def compare_filters(original: Path, runs: list[Path], data: Path) -> None:
    """Print how each run's model compares with the original, on the test split and on tweets that were set aside."""
    samples = {
        "test split": read_rows(data / "test.jsonl.gz"),
        "set aside": shuffled(read_rows(data / "train.jsonl.gz"))[-SET_ASIDE:],
    }
    table = []
    for name, rows in samples.items():
        harmful = np.array([row["label"] == 1 for row in rows])
        before = margins(original, rows)
        for run in runs:
            after = margins(run / "best_model", rows)
            table.append([run.name, blend_of(run).share, name, *filter_figures(before, after, harmful)])
    print_table(["Run", "Trained share", "Rows", *FIGURES], table)


def filters(args: argparse.Namespace) -> None:
    """Harden filters with few and with many harmful rows, with and without --evade."""
    data = args.data / "offensive"
    training = shuffled(read_rows(data / "train.jsonl.gz"))
    for percentage in args.percentages:
        count = FILTER_ROWS * percentage // 100
        chosen = [row for row in training if row["label"]][:count]
        chosen += [row for row in training if not row["label"]][: FILTER_ROWS - count]
        start = args.output_dir / f"start-{percentage}"
        model, rows = fine_tuned(args.encoder, shuffled(chosen), start, "--per-device-train-batch-size", 16)
        runs = {args.output_dir / f"{percentage}-plain": None, args.output_dir / f"{percentage}-evade": 1}
        for run, evade in runs.items():
            a2t.harden(
                model, rows, eval_data=data / "validation.jsonl.gz", evade=evade, output_dir=run, **_SMALL_REPORT
            )
        compare_filters(model, list(runs), data)


def untuned(args: argparse.Namespace) -> None:
    """Harden a filter on the rows that it has learnt, with no evaluation file, once for each seed."""
    data = args.data / "offensive"
    training = shuffled(read_rows(data / "train.jsonl.gz"))[:UNTUNED_ROWS]
    model, rows = fine_tuned(args.encoder, training, args.output_dir / "start-untuned")
    runs = {args.output_dir / f"untuned-{seed}": seed for seed in args.seeds}
    for run, seed in runs.items():
        a2t.harden(model, rows, evade=1, random_seed=seed, output_dir=run, **_SMALL_REPORT)
    compare_filters(model, list(runs), data)


def synonyms(args: argparse.Namespace) -> None:
    """Harden a sentiment model as the README shows, and attack it with synonyms that it was not trained on."""
    training = shuffled(read_rows(args.data / "mr/train.jsonl.gz"))[: args.rows]
    original, rows = fine_tuned(args.encoder, training, args.output_dir / "start-mr")
    unseen = args.data / "mr/validation.jsonl.gz"
    a2t.harden(original, rows, eval_data=unseen, output_dir=args.output_dir / "mr", **_SMALL_REPORT)
    report = a2t.robustness(
        {"original": original, "hardened": args.output_dir / "mr"},
        args.data / "mr/test.jsonl.gz",
        attacks={"unseen synonyms": f"a2t^synonyms={args.synonyms!r}"},
        num_examples=args.test_rows,
        output_dir=args.output_dir / "report-mr",
        judge="none",
        aopc_rows=0,
        assets="portable",
    )
    print(report.to_markdown())


def main() -> None:
    """Run the task that the command line names."""
    tasks = {"filters": filters, "untuned": untuned, "synonyms": synonyms}
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("task", choices=tasks)
    flags.add_argument("--data", type=Path, required=True, help="The folder of the data sets.")
    flags.add_argument("--encoder", default=ENCODER, help="The model that every classifier is trained from.")
    flags.add_argument("--percentages", type=int, nargs="+", default=[5, 15, 50], help="For filters, the harmful rows.")
    flags.add_argument("--seeds", type=int, nargs="+", default=[786, 1, 2], help="For untuned, one for each run.")
    flags.add_argument("--rows", type=int, help="For synonyms, the training rows. The default is all of them.")
    flags.add_argument(
        "--test-rows", type=int, default=-1, help="For synonyms, how many to attack. The default is all."
    )
    flags.add_argument("--synonyms", help="For synonyms, a table that training does not use.")
    flags.add_argument("--output-dir", type=Path, default=Path("outputs/hardening"))
    args = flags.parse_args()
    if args.task == "synonyms" and not args.synonyms:
        flags.error("the task synonyms needs --synonyms")
    tasks[args.task](args)


if __name__ == "__main__":
    main()
