"""A finished report: in a notebook, as a data frame, and on disk."""

import html
import json
import platform
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from textattack.shared import utils

from textattack_a2t import __version__
from textattack_a2t.escapes import visible
from textattack_a2t.options.attack import Options
from textattack_a2t.report import rendering
from textattack_a2t.report.document import Document
from textattack_a2t.report.folder import SUMMARY, claimed, replace_all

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
        return visible("\n".join(self._document.verdict))

    def _save(self, folder: Path, others: dict[str, str]) -> None:
        with claimed(folder, self.summary["format"]):
            self._write(folder, others)

    def _write(self, folder: Path, others: dict[str, str]) -> None:
        """Into a folder that this run has claimed."""
        summary = json.dumps(self.summary, indent=1, allow_nan=False, default=str)
        pages = {"report.html": self.to_html(), "report.md": self.to_markdown()}
        replace_all(folder, {**others, **pages, SUMMARY: summary})


def prepare_folder(folder: Path | None, kind: str) -> None:
    """For a run that writes nothing before its report: find out now whether it could."""
    with claimed(folder, kind):
        pass


def versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in _PACKAGES}
    return {"textattack-a2t": __version__, "python": platform.python_version(), **packages}


def device_name() -> str:
    device = torch.device(utils.device)
    return (
        torch.cuda.get_device_name(device) if device.type == "cuda" else f"{device}, {torch.get_num_threads()} threads"
    )


def provenance() -> dict[str, Any]:
    return {"command": Options.of().command, "packages": versions(), "device": device_name()}
