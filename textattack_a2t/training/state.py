"""What a run needs in order to go on: its place, and the files of its `state` folder."""

import json
import pickle
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from textattack_a2t.errors import A2TError, brief, writing
from textattack_a2t.migrate import training_revision
from textattack_a2t.storage import atomic

FORMAT = "textattack-a2t/training-state"
VERSION = 1
REVISION = 3  # Of the rules for choosing rows and epochs. An earlier release refuses a run with a later one.
_ROUND = r"round-\d+-\d+\.json"
_WORK = rf"(state|start|best)\.pt|{_ROUND}"


@dataclass
class Epoch:
    """How far the present epoch has come."""

    number: int = 1
    steps: int = 0
    generated: bool = False  # Whether its adversarial examples have been found.
    outcomes: dict[str, int] = field(default_factory=dict)  # Of the attacks that found them.
    sums: list[float] = field(default_factory=list)  # As `updates.Sums`.
    generation_seconds: float = 0.0
    training_seconds: float = 0.0


@dataclass
class Progress:
    """How far the run has come."""

    epoch: Epoch = field(default_factory=Epoch)
    global_step: int = 0
    examples: list[Any] = field(default_factory=list)  # The present adversarial examples, as (columns, label).
    metrics: list[dict[str, Any]] = field(default_factory=list)  # The finished epochs' lines of metrics.jsonl.
    best_epoch: int = 0
    best_score: float | None = None
    improved_epoch: int = 0  # The first epoch that had the best score.


class StateFolder:
    """The `state` folder of a run. Each of its files appears whole or not at all."""

    def __init__(self, run: Path) -> None:
        self._folder = run / "state"

    def header(self) -> dict[str, Any] | None:
        """Return the content of run.json, or None if no run has begun here."""
        path = self._folder / "run.json"
        if not path.is_file():
            return None
        try:
            header = json.loads(path.read_bytes())
            known = (header["format"], header["version"]) == (FORMAT, VERSION)
        except (ValueError, KeyError, TypeError) as error:
            raise A2TError(f"Cannot read {path}: {brief(error)}. Start again with --overwrite.") from error
        if not known or training_revision(header) > REVISION:
            raise A2TError(f"{path} is from a later version. Upgrade textattack-a2t to go on with it.")
        return header

    def files(self, names: str = rf"run\.json|{_WORK}") -> list[Path]:
        """Return the files whose whole names match. By default those are all of ours, and none of a user's."""
        return [path for path in sorted(self._folder.glob("*")) if re.fullmatch(names, path.name)]

    def has_work(self) -> bool:
        """Return whether any step or round of attacks has been saved."""
        return bool(self.files(rf"state\.pt|{_ROUND}"))

    def start(self, identity: dict[str, Any]) -> None:
        """Write the header of a new run."""
        self.tidy()
        header = {"format": FORMAT, "version": VERSION, "revision": REVISION, "identity": identity, "finished": False}
        self._write_json("run.json", header)

    def finish(self) -> None:
        """Mark the run as finished, and delete the weights that only resuming needs."""
        self._write_json("run.json", {**(self.header() or {}), "finished": True})
        for path in self.files(_WORK):
            path.unlink()

    def forget_rounds(self) -> None:
        """Delete the saved rounds of attacks."""
        for path in self.files(_ROUND):
            path.unlink()

    def tidy(self) -> None:
        """Remove what a kill left of a file that was being written."""
        for path in self.files(r"\.partial-\w{8}"):
            shutil.rmtree(path, ignore_errors=True)

    def save(self, name: str, content: dict[str, Any]) -> None:
        """Write tensors and plain data to NAME.pt."""
        with writing(self._folder, "--output-dir"), atomic(self._folder / f"{name}.pt") as file:
            try:
                torch.save({"format": FORMAT, "version": VERSION, "revision": REVISION, **content}, file)
            except RuntimeError as error:  # This is how torch reports a full disk.
                raise OSError(brief(error)) from error

    def verify(self, name: str) -> None:
        """Refuse a NAME.pt that fails its checksums. torch writes one for each tensor, and reads none of them."""
        path = self._folder / f"{name}.pt"
        if path.is_file():
            with _reading(path), zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise OSError("it is damaged, as its checksums show")

    def load(self, name: str) -> dict[str, Any] | None:
        """Return the content of NAME.pt, or None if there is no such file."""
        path = self._folder / f"{name}.pt"
        if not path.is_file():
            return None
        self.verify(name)
        with _reading(path):
            return torch.load(path, map_location="cpu", weights_only=True)

    def save_round(self, epoch: int, number: int, content: dict[str, Any]) -> None:
        """Write a finished round of attacks."""
        self._write_json(f"round-{epoch}-{number}.json", content)

    def load_round(self, epoch: int, number: int) -> dict[str, Any] | None:
        """Return a saved round of attacks, or None if it has to be run."""
        try:
            return json.loads((self._folder / f"round-{epoch}-{number}.json").read_bytes())
        except (OSError, ValueError):
            return None

    def _write_json(self, name: str, content: Any) -> None:
        with writing(self._folder, "--output-dir"), atomic(self._folder / name) as file:
            file.write(json.dumps(content).encode())


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn the many ways in which a damaged file fails to load into one clear error."""
    try:
        yield
    except (OSError, RuntimeError, EOFError, ValueError, pickle.UnpicklingError, zipfile.BadZipFile) as error:
        raise A2TError(f"Cannot read {path}: {brief(error)}. Start again with --overwrite.") from error
