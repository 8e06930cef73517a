"""An evaluation's rows and figures, for other programs and for people to judge."""

import json
import random
from collections import defaultdict
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from textattack.shared import logger

from textattack_a2t.bridge.loggers import spreadsheet_safe
from textattack_a2t.data.sources import read_source
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation.edits import shown_text
from textattack_a2t.evaluation.models import Run
from textattack_a2t.storage import hash_of

FORMAT, VERSION = "textattack-a2t/examples", 1
_TO_JUDGE = 200
_ESTIMATES = ("accuracy", "success", "success_on_common_rows", "transfer_accuracy", "embedding_distance")
_MEANS = ("trained_on", "saturated", "queries", "screens", "words_changed", "seconds_per_row")


def examples_of(runs: list[Run]) -> list[dict[str, Any]]:
    """Every attack on every row. `run` numbers a model's seeds from 0."""
    examples = []
    for run in runs:
        for attack, lines in run.lines.items():
            place = {"model": run.model, "run": run.number, "attack": attack}
            for line in lines:
                # The same in every run, and no hint to a judge. The letter keeps it from being read as a number.
                examples.append({"id": f"x{hash_of([place, line['index'], line['perturbed']])[:10]}", **place, **line})
    return examples


def frame_of(summary: dict[str, Any]) -> pd.DataFrame:
    records = []
    for name, model in summary["models"].items():
        for attack, measures in model["attacks"].items():
            gaps = model["against_first"]["attacks"][attack] if model["against_first"] else {}
            record = {"model": name, "attack": attack}
            record.update({key: model[key]["value"] for key in ("clean_accuracy", "worst_case_accuracy")})
            if model["false_positive_rate"]:
                record["false_positive_rate"] = model["false_positive_rate"]["value"]
            record.update({key: (measures[key] or {}).get("value") for key in (*_ESTIMATES, "meaning_changed")})
            record.update({f"accuracy_{end}": measures["accuracy"][end] for end in ("low", "high", "spread")})
            record["relative_success"] = (gaps.get("relative_success") or {}).get("value")
            record.update({key: (gaps.get("accuracy") or {}).get(key) for key in ("p", "significant")})
            record.update({key: measures[key] for key in _MEANS})
            record.update({key: measures["outcomes"].get(key, 0) for key in ("out_of_budget", "out_of_time")})
            records.append(record)
    return pd.DataFrame.from_records(records)


def files_of(examples: list[dict[str, Any]], seed: int, folder: Path) -> dict[str, str]:
    lines = [{"format": FORMAT, "version": VERSION}, *examples]
    files = {"examples.jsonl": "".join(json.dumps(line) + "\n" for line in lines)}
    if _is_judged(sample := folder / "sample_to_judge.csv"):
        logger.warning(f"{sample} has been filled in, so it is kept. Move it away to get a new one.")
        return files
    return {**files, sample.name: _to_judge(examples, random.Random(seed))}


def _is_judged(sample: Path) -> bool:
    try:
        columns = read_source(sample).columns if sample.exists() else {}
    except A2TError:
        return True
    return any(any(cells) for name, cells in columns.items() if name not in ("id", "original", "perturbed"))


def _to_judge(examples: list[dict[str, Any]], draw: random.Random) -> str:
    """As many of each model and attack as there are of the others, shuffled, with neither named."""
    groups = defaultdict(list)
    for example in examples:
        if example["outcome"] == "succeeded":
            groups[example["model"], example["attack"]].append(example)
    turns = zip_longest(*(draw.sample(group, len(group)) for group in groups.values()))
    chosen = list(filter(None, chain.from_iterable(turns)))[:_TO_JUDGE]
    rows = [
        [
            example["id"],
            *(spreadsheet_safe(visible(t)) for t in ("\n".join(example["original"].values()), shown_text(example))),
            "",
        ]
        for example in draw.sample(chosen, len(chosen))
    ]
    frame = pd.DataFrame(rows, columns=["id", "original", "perturbed", "same_meaning"])
    return "\ufeff" + frame.to_csv(index=False, lineterminator="\r\n")  # The mark tells Excel that it is UTF-8.
