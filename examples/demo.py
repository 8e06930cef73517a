"""Fool a pretrained sentiment model, harden it, and compare the two."""

import logging
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
from textattack.shared import logger

import textattack_a2t as a2t

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DATA = Path(__file__).parent / "data"


def show(title: str, rows: pd.DataFrame, recipe: str, **options: object) -> None:
    print(f"\n{title}\n", flush=True)
    found = a2t.attack(MODEL, rows.text, rows.label, recipe, assets="portable", **options)
    wins = [result for result, outcome in zip(found, found.to_frame().outcome, strict=True) if outcome == "succeeded"]
    for result in wins[:2]:
        print(*(f"   {line}" for line in result.str_lines("file")), "", sep="\n")
    print(f"   That fooled it on {len(wins)} of {len(rows)} reviews.")


def main() -> None:
    logger.setLevel(logging.WARNING)
    rows = pd.read_csv(DATA / "test.csv")
    show("1. Synonyms that read well fool the model", rows[:30], "a2t-fluent")
    show("2. So do misspellings", rows[:10], "a2t", edits="typo")

    command = ["harden", "--model-from-huggingface", MODEL, "--output-dir", "outputs/demo", "--overwrite"]
    command += ["--dataset-from-file", str(DATA / "train.csv"), "--eval-dataset-from-file", str(DATA / "test.csv")]
    command += ["--num-epochs", "3", "--assets", "portable", "--attacks", "a2t"]
    command += [f"{kind}=a2t^edits={kind!r}" for kind in ("typo", "look-alike")]
    print(
        f"\n3. Hardening it, and attacking both models\n\n$ textattack {shlex.join(command)}\n",
        flush=True,
    )
    subprocess.run([sys.executable, "-m", "textattack", *command], check=True)
    print("\nThe rows are model-written and model-labelled, and too few and too alike to measure robustness.")


if __name__ == "__main__":
    main()
