"""An evaluation's rows and figures, for other programs and for people to judge."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from textattack.shared import logger

from textattack_a2t.bridge.loggers import spreadsheet_safe
from textattack_a2t.bridge.records import Record
from textattack_a2t.comparison.statistics import Estimate, RelativeChange
from textattack_a2t.data.sources import read_source
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import revealed, visible
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.results import Result
from textattack_a2t.evaluation.sample import Sample
from textattack_a2t.report.summary import AttackComparison, Summary
from textattack_a2t.storage import hash_of

FORMAT = "textattack-a2t/examples"
VERSION = 1
_TO_JUDGE = 200
_BYTE_ORDER_MARK = "\ufeff"  # It tells Excel that a CSV file is UTF-8.

Line = dict[str, Any]


def example_id(run: Run, attack: str, record: Record) -> str:
    """Return an id that is the same in every evaluation, and gives a judge no hint of the model or the attack."""
    place = {"model": run.name, "run": run.number, "attack": attack}
    return f"x{hash_of([place, record.index, record.perturbed])[:10]}"  # The letter keeps it from reading as a number.


def example_lines(results: Sequence[Result]) -> list[Line]:
    """Return the lines of examples.jsonl: every attack on every row of every run."""
    also_fools = defaultdict(list)
    for result in results:
        for key in result.transfer.fooled_by:
            also_fools[key].append([result.measured.run.name, result.measured.run.number])
    lines = []
    for place, result in enumerate(results):
        run = result.measured.run
        for attack, attacked in result.measured.attacks.items():
            for row, record in enumerate(attacked.records):
                line = {"id": example_id(run, attack, record), "model": run.name, "run": run.number, "attack": attack}
                line.update(record.to_json(timed=True))
                if attacked.judge_scores is not None:
                    line["judge_score"] = attacked.judge_scores.get(record.index)
                if (place, attack, row) in also_fools:
                    line["also_fools"] = also_fools[place, attack, row]
                lines.append(line)
    return lines


def failure_lines(results: Sequence[Result], sample: Sample) -> list[Line]:
    """Return the lines of failures.jsonl: each distinct text that fools the last model, with its row's true label."""
    seeds = [result for result in results if result.measured.run.name == results[-1].measured.run.name]
    labels = _true_labels(seeds[0].measured.run, sample)
    lines: dict[tuple[str, ...], Line] = {}
    for seed in seeds:
        for example, _ in seed.failures:
            record = example.record
            found_on = results[example.found_on].measured.run
            about = {"label": labels[example.row], "id": example_id(found_on, example.attack, record)}
            lines.setdefault(tuple(record.perturbed.values()), {**record.perturbed, **about})
    return list(lines.values())


def report_files(examples: Sequence[Line], failures: Sequence[Line], seed: int, folder: Path) -> dict[str, str]:
    """Return the content of the files that go beside the report's pages, by name."""
    files = {
        "examples.jsonl": _json_lines([{"format": FORMAT, "version": VERSION}, *examples]),
        "failures.jsonl": _json_lines(failures),
    }
    to_judge = folder / "sample_to_judge.csv"
    if _is_filled_in(to_judge):
        logger.warning(f"{to_judge} has been filled in, so it is kept. Move it away to get a new one.")
    else:
        files[to_judge.name] = _sample_to_judge(examples, random.Random(seed))
    return files


def frame_of(summary: Summary) -> pd.DataFrame:
    """Return a table with a row for each model under each attack."""
    flagged_column = (summary.settings.judge_finds or "contradictions").replace(" ", "_")
    rows = []
    for name, model in summary.models.items():
        for attack, under in model.attacks.items():
            change = model.against_first.attacks[attack] if model.against_first else AttackComparison()
            row: dict[str, Any] = {
                "model": name,
                "attack": attack,
                "clean_accuracy": model.clean_accuracy.value,
                "worst_case_accuracy": model.worst_case_accuracy.value,
            }
            if model.false_positive_rate:
                row["false_positive_rate"] = model.false_positive_rate.value
            row |= {
                "accuracy": under.accuracy.value,
                "success": _value(under.success),
                "success_on_common_rows": _value(under.success_on_common_rows),
                "transfer_accuracy": _value(under.transfer_accuracy),
                "embedding_distance": _value(under.embedding_distance),
                flagged_column: _value(under.meaning_changed),
                "accuracy_low": under.accuracy.low,
                "accuracy_high": under.accuracy.high,
                "accuracy_spread": under.accuracy.spread,
                "relative_success": _value(change.relative_success),
                "p": change.accuracy.p if change.accuracy else None,
                "significant": change.accuracy.significant if change.accuracy else None,
                "trained_on": under.trained_on,
                "saturated": under.saturated,
                "queries": under.queries,
                "screens": under.screens,
                "words_changed": under.words_changed,
                "seconds_per_row": under.seconds_per_row,
                "out_of_budget": under.outcomes.get("out_of_budget", 0),
                "out_of_time": under.outcomes.get("out_of_time", 0),
            }
            rows.append(row)
    return pd.DataFrame.from_records(rows)


def _value(figure: Estimate | RelativeChange | None) -> float | None:
    return figure.value if figure else None


def _json_lines(lines: Iterable[Line]) -> str:
    return "".join(json.dumps(line) + "\n" for line in lines)


def _true_labels(run: Run, sample: Sample) -> list[Any]:
    """Return each sampled row's label as a data file would hold it: a class's name or number, or a list of them."""
    dataset = sample.dataset(run)
    labels = dict(zip(dataset.source_indices, dataset.labels, strict=True))
    if sample.is_evading:
        labels = dict.fromkeys(labels, dataset.evaded[0])
        if sample.rows.has_labels and (len(dataset.evaded) > 1 or run.classes.multi_label):
            with suppress(A2TError):  # The data may say only whether the evaded label holds.
                whole = sample.rows.labelled(run.classes)
                labels.update(zip(whole.source_indices, whole.labels, strict=True))
    names = dataset.classes.names if dataset.classes else None

    def written(number: int) -> str | int:
        return names[number] if names else number

    return [
        [written(number) for number, holds in enumerate(label) if holds] if isinstance(label, tuple) else written(label)
        for label in (labels[index] for index in sample.ids)
    ]


def _is_filled_in(to_judge: Path) -> bool:
    """Return whether someone has written in the sample for judging. A file that cannot be read counts too."""
    if not to_judge.exists():
        return False
    try:
        columns = read_source(to_judge).columns
    except A2TError:
        return True
    return any(any(cells) for name, cells in columns.items() if name not in ("id", "original", "perturbed"))


def _sample_to_judge(examples: Sequence[Line], draw: random.Random) -> str:
    """Return a CSV file of examples, drawn evenly from each model and attack, shuffled, and naming neither."""
    groups = defaultdict(list)
    for example in examples:
        if example["outcome"] == "succeeded":
            groups[example["model"], example["attack"]].append(example)
    turns = zip_longest(*(draw.sample(group, len(group)) for group in groups.values()))
    chosen = list(filter(None, chain.from_iterable(turns)))[:_TO_JUDGE]
    rows = []
    for example in draw.sample(chosen, len(chosen)):
        texts = ("\n".join(example["original"].values()), _revealed_text(Record.from_json(example)))
        rows.append([example["id"], *(spreadsheet_safe(visible(text)) for text in texts), ""])
    frame = pd.DataFrame(rows, columns=["id", "original", "perturbed", "same_meaning"])
    return _BYTE_ORDER_MARK + frame.to_csv(index=False, lineterminator="\r\n")


def _revealed_text(record: Record) -> str:
    """Return an example's text, with its invisible and look-alike characters spelt out."""
    texts = dict(record.original)
    for swap in sorted(record.edits(), key=lambda swap: swap.start, reverse=True):
        text = texts[swap.column]
        texts[swap.column] = text[: swap.start] + revealed(swap.old, swap.new, swap.kind) + text[swap.end :]
    return "\n".join(texts.values())
