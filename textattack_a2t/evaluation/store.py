"""Finished rows on disk, so that an interrupted or enlarged evaluation does nothing twice."""

import json
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from textattack_a2t import __version__
from textattack_a2t.errors import writing
from textattack_a2t.storage import atomic, hash_of

FORMAT, VERSION = "textattack-a2t/progress", 1
STOCK = "textattack"  # Any search that is not ours. TextAttack's version is part of its revision.
_LOG_ODDS = "it now goes by log-odds, where 1 − P(y) could round to 0"
_FROZEN = "it now goes by log-odds, and screens against a frozen context"
# Raise a search's revision, and say why, whenever its results can change. A header without one is at 1.
REVISIONS = {
    "greedy": (2, _LOG_ODDS),
    "turbo": (3, _FROZEN),
    "strong": (3, _FROZEN),
    STOCK: (1, "TextAttack's version has changed"),
}
_MAKERS = {"textattack-a2t": __version__, "textattack": metadata.version("textattack")}

Row = dict[str, Any]


class Journal:
    """The rows of one measurement, in a file named by a hash of what they depend on.

    Until that file exists, they are looked for by their header, which earlier releases hashed otherwise.
    """

    def __init__(self, folder: Path | None, search: str | None = None, **key: Any) -> None:
        self.rows: dict[int, Row] = {}
        self.outdated: dict[int, Row] = {}  # Those of another revision of the search.
        self._search, self._torn = search, False
        self._key = json.loads(json.dumps({"format": FORMAT, "version": VERSION, **key}, default=str))
        self._header = {**self._key, "made_by": _MAKERS, "revision": REVISIONS[search][0] if search else 1}
        name = hash_of([self._key, self._revision(self._header)])[:24]
        self._path = folder and folder / "progress" / f"{name}.jsonl"
        if self._path and self._path.is_file():
            content = self._path.read_bytes()
            self.rows, self._torn = dict(_rows(content)), not content.endswith(b"\n")
        elif self._path:
            for path in sorted(self._path.parent.glob("*.jsonl")):
                self._inherit(path)

    def discard(self) -> None:
        self.rows, self._torn = {}, False
        self._start()

    def add(self, row: Row) -> None:
        if self._path and not self._path.exists():
            self._start()
        self.rows[row["index"]] = row
        if self._path:
            with writing(self._path, "--output-dir"), self._path.open("ab") as file:
                file.write(b"\n" * self._torn + _line(row))
            self._torn = False

    def _start(self) -> None:
        if self._path:
            with writing(self._path, "--output-dir"), atomic(self._path) as file:
                file.writelines(map(_line, [self._header, *self.rows.values()]))

    def _inherit(self, path: Path) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError), path.open("rb") as file:  # Not every file is ours.
            header = json.loads(file.readline())
            revision, key = self._revision(header), {k: header[k] for k in header.keys() - {"made_by", "revision"}}
            if key == self._key:
                (self.rows if revision == self._revision(self._header) else self.outdated).update(_rows(file.read()))

    def _revision(self, header: Row) -> tuple[int, str | None]:
        stock = header["made_by"]["textattack"]
        return header.get("revision", 1), stock if self._search == STOCK else None


def _rows(content: bytes) -> Iterator[tuple[int, Row]]:
    for line in content.split(b"\n"):
        with suppress(ValueError, KeyError, TypeError):  # The header, or a line that a kill cut short.
            row = json.loads(line)
            yield row["index"], row


def _line(row: Row) -> bytes:
    return json.dumps(row, default=str).encode() + b"\n"
