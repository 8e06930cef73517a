"""Train a small spam filter, get spam past it, harden it, and try the same again."""

import logging
from pathlib import Path

import transformers
from textattack.shared import logger

import textattack_a2t as a2t

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DATA = Path(__file__).parent / "spam"
OUTPUT = Path("outputs/demo")
ROWS = 12
EPOCHS = 3
EVASIONS = {"misspelling": ["typo", "leet", "split"], "whole-text": ["whole-text"], "added-words": ["pad-words"]}


def main(encoder: str = ENCODER, num_epochs: int = EPOCHS, **options: object) -> None:
    """Tell the story. `options` go to `harden`."""
    logger.setLevel(logging.ERROR)
    transformers.logging.set_verbosity_error()

    print("Fine-tuning a spam filter and hardening a copy of it. This takes about five minutes.", flush=True)
    report = a2t.harden(
        encoder,
        DATA / "train.csv",
        eval_data=DATA / "test.csv",
        output_dir=OUTPUT,
        overwrite=True,
        evade="spam",
        attacks=[f"{name}=a2t-evasion^edits={kinds}" for name, kinds in EVASIONS.items()],
        num_examples=ROWS,
        num_epochs=num_epochs,
        assets="portable",
        **options,
    )

    print("\n1. The filter is fooled.\n")
    fooling = [row for row in report.examples if row["model"] == "original" and row["outcome"] == "succeeded"]
    for name in EVASIONS:
        if through := [row["perturbed"]["text"] for row in fooling if row["attack"] == name]:
            print(f"   It lets this through ({name}): {through[-1]}")

    print("\n2. Hardened and behind its shield, it catches those messages.\n")
    if evasions := [row["perturbed"]["text"] for row in fooling]:
        again = a2t.attack(OUTPUT, evasions, recipe="a2t-evasion", evade="spam", shield=OUTPUT, query_budget=1)
        caught = (again.to_frame().outcome != "skipped").sum()
        print(f"   Of the {len(evasions)} edited messages that got through, {caught} are now caught.")

    print("\n3. An attacker who knows of the shield tries again.\n")
    print('Below, "hardened" is the trained model alone, and "shielded" is that model behind its shield.\n')
    print(report.to_text())
    print(f"\nThe whole report is {OUTPUT / 'report' / 'report.html'}.")
    print("The rows are model-written and model-labelled, and too few and too alike to measure robustness.")


if __name__ == "__main__":
    main()
