"""Train a small spam filter, get spam past it, harden it, and try the same again."""

import logging
from pathlib import Path

import pandas as pd
import transformers
from textattack.shared import logger

import textattack_a2t as a2t

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DATA = Path(__file__).parent / "spam"
OUTPUT = Path("outputs/demo")
ROWS = 20
EVASIONS = {"misspelling": ["typo", "leet", "split"], "whole-text": ["whole-text"], "added-words": ["pad-words"]}


def evade(model: Path, texts: list[str], kinds: list[str]) -> list[str]:
    """Attack spam with some kinds of edit, and return the edited texts that got through."""
    found = a2t.attack(model, texts, recipe="a2t-evasion", evade="spam", edits=kinds).to_frame()
    return list(found.perturbed[found.outcome == "succeeded"])


def main(encoder: str = ENCODER, **options: object) -> None:
    """Tell the story. `options` go to `harden`."""
    logger.setLevel(logging.ERROR)
    transformers.logging.set_verbosity_error()
    test = pd.read_csv(DATA / "test.csv")
    spam = list(test.text[test.label == "spam"][:ROWS])

    print("Fine-tuning a spam filter and hardening a copy of it. This takes a few minutes.", flush=True)
    report = a2t.harden(
        encoder,
        DATA / "train.csv",
        eval_data=DATA / "test.csv",
        output_dir=OUTPUT,
        overwrite=True,
        evade="spam",
        attacks=[f"{name}=a2t-evasion^edits={kinds}" for name, kinds in EVASIONS.items()],
        num_examples=ROWS,
        assets="portable",
        **options,
    )

    print("\n1. The filter is fooled.\n")
    evasions = []
    for name, kinds in EVASIONS.items():
        through = evade(OUTPUT / "natural", spam, kinds)
        evasions += through
        print(f"   {name}: {len(through)} of {len(spam)} spam messages get through.")
        for text in through[:1]:
            print(f"      {text}")

    print("\n2. Hardened and behind its shield, it catches those messages.\n")
    if evasions:
        again = a2t.attack(OUTPUT, evasions, recipe="a2t-evasion", evade="spam", shield=OUTPUT, query_budget=1)
        caught = (again.to_frame().outcome != "skipped").sum()
        print(f"   {caught} of the {len(evasions)} are caught.")

    print("\n3. An attacker who knows of the shield tries again.\n")
    print(report.to_text())
    print(f"\nThe whole report is {OUTPUT / 'report' / 'report.html'}.")
    print("The rows are model-written and model-labelled, and too few and too alike to measure robustness.")


if __name__ == "__main__":
    main()
