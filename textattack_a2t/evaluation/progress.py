"""Finished rows on disk, so that a run that was cut off goes on, and an unchanged model is not attacked twice."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from textattack_a2t import __version__, migrate
from textattack_a2t.errors import writing
from textattack_a2t.options import kinds
from textattack_a2t.storage import append_to_journal, hash_of, read_journal, write_journal

FORMAT = "textattack-a2t/progress"
VERSION = 1
STOCK = "textattack"  # Any search that is not ours. TextAttack's version is part of its revision.
_LOG_ODDS = "it now goes by log-odds, where 1 − P(y) could round to 0"
_FROZEN = "it now goes by log-odds, and screens against a frozen context"
# Raise a search's revision, and say why, whenever its results can change. A header without one is at 1.
REVISIONS = {
    "greedy": (2, _LOG_ODDS),
    "turbo": (4, "it now estimates again near the boundary, and gives up sooner far from it"),
    "strong": (3, _FROZEN),
    STOCK: (1, "TextAttack's version has changed"),
}
MAKERS = {"textattack-a2t": __version__, "textattack": metadata.version("textattack")}
_FINISHED = {"finished": True}  # The line that ends a file once its run has written a report.
_NOT_IN_THE_KEY = ("made_by", "revision", "edit_revisions", "title")
_WHAT_CHANGED = {
    "model": "the model's weights, config, tokenizer or answers have changed",
    "data": "the data has changed",
    "rows": "the data has changed",
    "seed": "the seed has changed",
    "attack": "the attack's kinds of edit, assets or settings have changed",
    "decision": "the threshold has changed",
}
_NOT_LASTING = (
    "nothing shows that a service or a function is unchanged since it finished. If it is, give --reuse-results"
)

Line = dict[str, Any]  # A header, or a row, which has an `index`.


@dataclass(frozen=True)
class Owner:
    """The model and the data that some stored rows belong to."""

    key: dict[str, str]  # Hashes of the model, the data and the threshold.
    lasting: bool  # Whether the model's hash would show any change to it.
    old_model_key: str | None = None  # The model's hash in the files of earlier releases.
    model_folder: Path | None = None


@dataclass
class Journal:
    """The rows of one measurement, in a file that is named by a hash of all that they depend on."""

    path: Path | None
    header: Line
    rows: dict[int, Line] = field(default_factory=dict)
    passed_over: str | None = None  # Why rows that an earlier run stored for this measurement are not in `rows`.
    is_from_this_run: bool = False  # Whether this run made `rows`, on the same model under another name.
    is_started: bool = False  # Whether the file holds just `rows`. If not, it is replaced when a row is added.

    def add(self, row: Line) -> None:
        """Keep a row, and write it to disk at once."""
        self.rows[row["index"]] = row
        if not self.path:
            return
        with writing(self.path, "--output-dir"):
            if self.is_started:
                append_to_journal(self.path, row)
            else:
                write_journal(self.path, [self.header, *self.rows.values()])
                self.is_started = True

    def discard(self, reason: str) -> None:
        """Forget the stored rows, because they no longer hold."""
        self.rows = {}
        self.passed_over = reason
        self.is_started = False


class Progress:
    """The `progress` folder of a report. With no folder, nothing is stored."""

    def __init__(self, report_folder: Path | None, *, reuse_finished: bool = False) -> None:
        self._folder = report_folder / "progress" if report_folder else None
        self._reuse_finished = reuse_finished
        self._opened: dict[Path, Journal] = {}
        files = sorted(self._folder.glob("*.jsonl")) if self._folder else []
        self._headers = {path: header for path in files if (header := _header_of(path))}

    def open(
        self, owner: Owner, title: str, about: Line, *, search: str | None = None, edits: Sequence[str] = ()
    ) -> Journal:
        """Return the journal of one measurement, with those of its stored rows that may be used.

        Args:
            title: Names the measurement in this report, so that a later run can say why it does not use the rows.
            about: What else the rows depend on.
            search, edits: The attack's search and kinds of edit, whose revisions the rows depend on too.
        """
        key = json.loads(json.dumps({"format": FORMAT, "version": VERSION, **about, **owner.key}, default=str))
        header = {**key, "made_by": MAKERS, "revision": REVISIONS[search][0] if search else 1, "title": title}
        revised_edits = {kind: kinds.REVISIONS[kind][0] for kind in edits if kind in kinds.REVISIONS}
        if revised_edits:
            header["edit_revisions"] = revised_edits
        if not self._folder:
            return Journal(None, header)

        path = self._folder / f"{hash_of([key, _revision(header, search)])[:24]}.jsonl"
        if path in self._opened:
            self._opened[path].is_from_this_run = True
            return self._opened[path]
        journal = self._opened[path] = Journal(path, header)
        # Earlier releases named their files otherwise, so rows are found by header until our own file exists.
        for stored in [path] if path in self._headers else self._headers:
            self._take_rows(journal, stored, owner, search)
        return journal

    def finish(self) -> None:
        """Mark this run's files as finished. Call it once the report is written."""
        for path, journal in self._opened.items():
            with writing(path, "--output-dir"):
                if journal.is_started:
                    append_to_journal(path, _FINISHED)
                elif journal.rows:
                    write_journal(path, [journal.header, *journal.rows.values(), _FINISHED])

    def _take_rows(self, journal: Journal, stored: Path, owner: Owner, search: str | None) -> None:
        """Put a stored file's rows into the journal if they hold, or else note why they do not."""
        header = self._headers[stored]
        is_old = migrate.is_old_progress(header)
        if is_old and header.get("model") == owner.old_model_key:
            header = {**header, "model": owner.key["model"]}
        changed = _changed_keys(header, journal.header)
        if changed:
            if header.get("title") == journal.header["title"] or _is_of_same_recipe(header, journal.header, is_old):
                journal.passed_over = _WHAT_CHANGED.get(changed[0], _WHAT_CHANGED["attack"])
            return
        if _revision(header, search) != _revision(journal.header, search):
            journal.passed_over = _why_revised(header, journal.header, search)
            return

        finished, unfinished = _read_rows(stored)
        if is_old and migrate.old_run_finished(stored):
            finished, unfinished = unfinished, {}
            if owner.model_folder and migrate.model_changed_since(owner.model_folder, stored):
                journal.passed_over = "the model's config or tokenizer was saved again after them"
                return
        if owner.lasting or self._reuse_finished:
            journal.rows.update(finished)
        elif finished:
            journal.passed_over = _NOT_LASTING
        journal.rows.update(unfinished)
        journal.is_started = stored == journal.path and journal.rows.keys() >= finished.keys()


def _header_of(path: Path) -> Line | None:
    """Return a progress file's header, or None if the file is not one."""
    try:
        header = next(read_journal(path), None)
    except OSError:
        return None
    return header if isinstance(header, dict) and header.get("format") == FORMAT and "made_by" in header else None


def _read_rows(path: Path) -> tuple[dict[int, Line], dict[int, Line]]:
    """Return a file's rows by index: those of runs that finished, and those of a later run that was cut off."""
    finished: dict[int, Line] = {}
    unfinished: dict[int, Line] = {}
    for line in read_journal(path):
        if line == _FINISHED:
            finished.update(unfinished)
            unfinished = {}
        elif isinstance(line, dict) and "index" in line:
            unfinished[line["index"]] = line
    return finished, unfinished


def _changed_keys(stored: Line, wanted: Line) -> list[str]:
    """Return the keys in which two headers differ, of those that the rows depend on."""
    keys = dict.fromkeys([*_WHAT_CHANGED, *stored, *wanted])
    return [key for key in keys if key not in _NOT_IN_THE_KEY and stored.get(key) != wanted.get(key)]


def _is_of_same_recipe(stored: Line, wanted: Line, is_old: bool) -> bool:
    """Return whether an old file, which has no title, holds this model's rows under this recipe and these edits."""
    if not is_old or stored.get("model") != wanted["model"] or "attack" not in stored or "attack" not in wanted:
        return False
    old, new = stored["attack"], wanted["attack"]
    old_edits = set(old.get("assets", {}).get("edits", ()))
    return old.get("recipe") == new["recipe"] and old_edits == set(new["assets"].get("edits", ())) - {"case"}


def _revision(header: Line, search: str | None) -> list[Any]:
    """Return the revisions of the code that made a file's rows."""
    stock = header["made_by"].get("textattack") if search == STOCK else None
    return [header.get("revision", 1), stock, header.get("edit_revisions", {})]


def _why_revised(stored: Line, wanted: Line, search: str | None) -> str:
    """Say what has changed in the code since a file's rows were made."""
    for kind, revision in wanted.get("edit_revisions", {}).items():
        if stored.get("edit_revisions", {}).get(kind, 1) != revision:
            return f"the edit {kind} was revised: {kinds.REVISIONS[kind][1]}"
    return f"its search was revised: {REVISIONS[search][1]}" if search else "the measurement was revised"
