"""A finished report: in a notebook, as a data frame, and on disk."""

import html
import json
import platform
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from textattack.shared import utils

from textattack_a2t import __version__
from textattack_a2t.assets.download import atomic
from textattack_a2t.assets.settings import setting
from textattack_a2t.components.results import inert
from textattack_a2t.errors import A2TError, writing
from textattack_a2t.report import rendering
from textattack_a2t.report.document import Document

_FILES = ("summary.json", "report.html", "report.md", "examples.jsonl", "scores.jsonl")
_PACKAGES = ("textattack", "torch", "transformers", "sentence-transformers", "numpy", "scipy")


class Report:
    """`summary` is the content of summary.json, and `examples` the rows behind it."""

    def __init__(
        self, summary: dict[str, Any], document: Document, frame: pd.DataFrame, examples: list[dict[str, Any]]
    ) -> None:
        self.summary, self.examples, self._document, self._frame = summary, examples, document, frame

    def to_frame(self) -> pd.DataFrame:
        return self._frame.copy()

    def to_html(self) -> str:
        return rendering.html(self._document)

    def to_markdown(self) -> str:
        return rendering.markdown(self._document)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script out of the notebook's.
        look = 'style="width:100%;height:48rem;border:0" sandbox="allow-scripts"'
        return f'<iframe title="Report" {look} srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return inert("\n".join(self._document.verdict), "ansi")

    def _save(self, folder: Path, others: dict[str, str]) -> None:
        summary = json.dumps(self.summary, indent=1, allow_nan=False, default=str)
        files = {**others, "report.html": self.to_html(), "report.md": self.to_markdown(), "summary.json": summary}
        for name, content in files.items():
            with writing(folder / name, "--output-dir"), atomic(folder / name) as file:
                file.write(content.encode(errors="backslashreplace"))


def prepare_folder(folder: Path | None, kind: str) -> None:
    """Find out now whether the report can be written, and that it replaces nothing but one of its own kind."""
    if folder is None:
        return
    with writing(folder, "--output-dir"):
        summary, ours = folder / "summary.json", (folder / "progress").is_dir()
        if summary.is_file():
            ours = kind.encode() in summary.read_bytes()[:200]
        if not ours and (found := [name for name in _FILES if (folder / name).exists()]):
            raise A2TError(
                f"{folder / found[0]} is another kind of file, and may be replaced. Choose another --output-dir."
            )
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()


def versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in _PACKAGES}
    return {"textattack-a2t": __version__, "python": platform.python_version(), **packages}


def device_name() -> str:
    device = torch.device(utils.device)
    return (
        torch.cuda.get_device_name(device) if device.type == "cuda" else f"{device}, {torch.get_num_threads()} threads"
    )


def provenance() -> dict[str, Any]:
    return {"command": setting("command", None), "packages": versions(), "device": device_name()}
