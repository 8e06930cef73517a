"""Attack the rows of a CSV file, and save the adversarial examples as another."""

from pathlib import Path
from typing import Any

import pandas as pd

import textattack_a2t as a2t

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
DATA = Path(__file__).parent / "data" / "test.csv"


def main(model: str = MODEL, data: Path = DATA, **assets: Any) -> None:
    """Write adversarial.csv, with each example that fooled the model and its true label."""
    report = a2t.robustness(model, data, attacks=["a2t-turbo"], aopc_rows=0, judge="none", **assets)
    fooled = [row for row in report.examples if row["outcome"] == "succeeded"]
    pd.DataFrame([{**row["perturbed"], "label": row["label"]} for row in fooled]).to_csv("adversarial.csv", index=False)
    print(f"{report!r}\n{len(fooled)} examples are in adversarial.csv.")


if __name__ == "__main__":
    main(assets="portable")
