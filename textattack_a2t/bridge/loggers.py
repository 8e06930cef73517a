"""The JSON Lines log, and what we add to TextAttack's logs."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from textattack import loggers
from textattack.attack_results import AttackResult
from textattack.shared import AttackedText

from textattack_a2t import __version__
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.bridge.span_text import columns_of, source_of
from textattack_a2t.errors import writing
from textattack_a2t.escapes import revealed, visible

FORMAT, VERSION = "textattack-a2t/attack-log", 1


class JsonlLogger(loggers.Logger):
    """A header, then one line a row. `Attacker` tells its loggers no row index, so rows come through `write`."""

    def __init__(self, filename: str, query_budget: float, **header: Any) -> None:
        self.filename, self.query_budget = filename, query_budget
        budget = None if query_budget == float("inf") else query_budget
        self.header = {"format": FORMAT, "version": VERSION, "textattack_a2t": __version__, "query_budget": budget}
        self.header.update(header)
        self.start()

    def start(self) -> None:
        with writing(self.filename, "place for the log"):
            Path(self.filename).parent.mkdir(parents=True, exist_ok=True)
            Path(self.filename).write_text(json.dumps(self.header) + "\n", encoding="utf-8")

    def write(self, index: int, result: AttackResult) -> None:
        self.write_line(line_of(index, result, self.query_budget))

    def write_line(self, line: dict[str, Any]) -> None:
        with writing(self.filename, "place for the log"), open(self.filename, "a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")


def line_of(index: int, result: AttackResult, query_budget: float) -> dict[str, Any]:
    """One row of an attack log, in plain values."""
    before, after = result.original_result, result.perturbed_result
    line = {
        "index": index,
        "outcome": outcome_of(result, query_budget),
        "label": before.ground_truth_output,
        "original": _columns(before.attacked_text),
        "perturbed": _columns(after.attacked_text),
        "swaps": _swaps(before.attacked_text, after.attacked_text),
        "queries": result.num_queries,
        "screens": getattr(result, "screens", 0),
        "original_output": before.output,
        "perturbed_output": after.output,
    }
    return {key: plain(value) for key, value in line.items()}


def plain(value: Any) -> Any:
    """As it would come back from JSON."""
    return value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, tuple) else value


def spreadsheet_safe(cell: str) -> str:
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _columns(text: AttackedText) -> dict[str, str]:
    return dict(zip(text.column_labels, columns_of(text), strict=True))


def _swaps(before: AttackedText, after: AttackedText) -> list[dict[str, Any]]:
    """Offsets are characters of the original column. A word that a stock attack deleted becomes ""."""
    if (edits := after.attack_attrs.get("edits")) is None:
        source, places = source_of(before), after.attack_attrs["original_index_map"][: before.num_words]
        words = (after.words[moved] if 0 <= moved < after.num_words else "" for moved in places)
        edits = [(*source.span(index), word, None) for index, word in enumerate(words) if word != before.words[index]]
    names, texts = before.column_labels, columns_of(before)
    return [
        {"column": names[column], "start": start, "end": end, "old": texts[column][start:end], "new": new, "kind": kind}
        for column, start, end, new, kind in edits
    ]


def shown_new(swap: dict[str, Any]) -> str:
    return revealed(swap["old"], swap["new"], swap.get("kind"))


class CSVLogger(loggers.CSVLogger):
    """TextAttack's columns and one for the assets, with no cell that a spreadsheet would run as a formula."""

    assets = ""

    def log_attack_result(self, result: AttackResult) -> None:
        # The parent rebuilds its data frame from all rows for each new one.
        rows, self.row_list = self.row_list, []  # type: ignore[has-type,var-annotated]
        super().log_attack_result(result)
        [row] = self.row_list
        row["assets"] = self.assets
        rows.append(
            {key: spreadsheet_safe(visible(cell)) if isinstance(cell, str) else cell for key, cell in row.items()}
        )
        self.row_list = rows

    def flush(self) -> None:
        self.df = pd.DataFrame.from_records(self.row_list)
        super().flush()


def prepare_loggers(logs: list[loggers.Logger], assets: dict[str, Any], *, resumed: bool) -> None:
    """Make each of TextAttack's file logs name the assets."""
    described = visible(", ".join(f"{part}={name}" for part, name in assets.items()))
    for log in logs:
        if type(log) in (loggers.CSVLogger, CSVLogger):
            log.__class__, log.assets = CSVLogger, described
            log.row_list = log.row_list if resumed else []
        elif isinstance(log, loggers.JsonSummaryLogger) and assets:
            log.json_dictionary["Assets"] = assets
        elif isinstance(log, loggers.FileLogger) and not log.stdout and assets and not resumed:
            log.fout.write(f"Assets: {described}\n")
