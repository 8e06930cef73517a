"""Finished rows on disk, so that an interrupted or enlarged evaluation does nothing twice."""

import json
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from textattack_a2t import __version__
from textattack_a2t.components import fingerprints
from textattack_a2t.errors import writing

FORMAT, VERSION = "textattack-a2t/progress", 1
_MAKERS = {"textattack-a2t": __version__, "textattack": metadata.version("textattack")}


class Journal:
    """The rows of one measurement. Its file is named by a hash of what they depend on."""

    def __init__(self, folder: Path | None, **key: Any) -> None:
        self.rows: dict[int, dict[str, Any]] = {}
        self._header = {"format": FORMAT, "version": VERSION, "made_by": _MAKERS, **key}
        self._path = folder and folder / "progress" / f"{fingerprints.of_values([self._header])[:24]}.jsonl"
        content = self._path.read_bytes() if self._path and self._path.is_file() else b""
        self._torn = not content.endswith(b"\n") and bool(content)
        for line in content.split(b"\n"):
            with suppress(ValueError, KeyError, TypeError):  # The header, or a line that a kill cut short.
                row = json.loads(line)
                self.rows[row["index"]] = row

    def discard(self) -> None:
        self.rows, self._torn = {}, False
        if self._path:
            self._path.unlink(missing_ok=True)

    def add(self, row: dict[str, Any]) -> None:
        self.rows[row["index"]] = row
        if self._path:
            with writing(self._path, "--output-dir"):
                lines = [row] if self._path.exists() else [self._header, row]
                self._path.parent.mkdir(parents=True, exist_ok=True)
                with self._path.open("a", encoding="utf-8") as file:
                    file.write("\n" * self._torn + "".join(json.dumps(line, default=str) + "\n" for line in lines))
            self._torn = False
