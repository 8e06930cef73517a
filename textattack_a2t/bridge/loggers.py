"""The JSON Lines log, and what we add to TextAttack's logs."""

import json
import math
from pathlib import Path
from typing import Any

from textattack import loggers
from textattack.attack_results import AttackResult

from textattack_a2t import __version__
from textattack_a2t.bridge.records import Record
from textattack_a2t.errors import writing
from textattack_a2t.escapes import visible

FORMAT = "textattack-a2t/attack-log"
VERSION = 1


class JsonlLogger(loggers.Logger):
    """A header, then one line a row. `Attacker` tells its loggers no row's index, so rows come through `write`."""

    def __init__(self, filename: str, query_budget: float, **header: Any) -> None:
        self.filename = filename
        self.query_budget = query_budget
        budget = None if query_budget == math.inf else query_budget
        self.header = {"format": FORMAT, "version": VERSION, "textattack_a2t": __version__, "query_budget": budget}
        self.header.update(header)
        self.start()

    def start(self) -> None:
        """Make the file anew, with only its header."""
        with writing(self.filename, "place for the log"):
            Path(self.filename).parent.mkdir(parents=True, exist_ok=True)
            Path(self.filename).write_text(json.dumps(self.header) + "\n", encoding="utf-8")

    def write(self, record: Record) -> None:
        """Add a row's line."""
        with writing(self.filename, "place for the log"), open(self.filename, "a", encoding="utf-8") as file:
            file.write(json.dumps(record.to_json()) + "\n")


def spreadsheet_safe(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return "'" + cell if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


class CSVLogger(loggers.CSVLogger):
    """TextAttack's columns and one for the assets, with no cell that a spreadsheet would run as a formula."""

    row_list: list[dict[str, Any]]

    def __init__(self, replaces: loggers.CSVLogger, assets: str, *, resumed: bool) -> None:
        """Take over the file of TextAttack's logger, and its rows too if the run is resumed."""
        self.filename = replaces.filename
        self.color_method = replaces.color_method
        self.row_list = replaces.row_list if resumed else []
        self.df = replaces.df
        self.assets = assets
        self._flushed = True
        replaces._flushed = True  # Or it would warn that it was dropped with rows unwritten.

    def log_attack_result(self, result: AttackResult) -> None:
        """Add a row."""
        rows = self.row_list
        self.row_list = []  # The parent rebuilds its data frame from all the rows for each new one.
        super().log_attack_result(result)
        row = {**self.row_list[0], "assets": self.assets}
        rows.append(
            {key: spreadsheet_safe(visible(cell)) if isinstance(cell, str) else cell for key, cell in row.items()}
        )
        self.row_list = rows

    def flush(self) -> None:
        """Write the whole file."""
        import pandas as pd  # It is slow to import, and only this log needs it.

        self.df = pd.DataFrame.from_records(self.row_list)
        super().flush()


def assets_in_words(assets: dict[str, Any]) -> str:
    """Return the assets as one line for a log."""
    return visible(", ".join(f"{part}={name}" for part, name in assets.items()))


def prepare_loggers(logs: list[loggers.Logger], assets: dict[str, Any], *, resumed: bool) -> None:
    """Make each of TextAttack's file logs name the assets, and put our CSV logger in the place of TextAttack's."""
    described = assets_in_words(assets)
    for position, log in enumerate(logs):
        if type(log) in (loggers.CSVLogger, CSVLogger):
            logs[position] = CSVLogger(log, described, resumed=resumed)
        elif isinstance(log, loggers.JsonSummaryLogger) and assets:
            log.json_dictionary["Assets"] = assets
        elif isinstance(log, loggers.FileLogger) and not log.stdout and assets and not resumed:
            log.fout.write(f"Assets: {described}\n")
