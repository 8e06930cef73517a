"""A finished report, in a notebook, a terminal, a data frame or a folder."""

import html
import json
from pathlib import Path
from typing import Any

import pandas as pd

from textattack_a2t.escapes import visible
from textattack_a2t.report.document import Document
from textattack_a2t.report.folder import SUMMARY, claimed, replace_all
from textattack_a2t.report.markdown import markdown
from textattack_a2t.report.terminal import first_screen
from textattack_a2t.report.web import web_page


class Report:
    """The result of `robustness`, `harden` or `audit_constraint`. In a notebook it shows as its web page.

    Attributes:
        summary: The content of summary.json.
        examples: The rows behind the summary.
    """

    def __init__(
        self, summary: dict[str, Any], document: Document, frame: pd.DataFrame, examples: list[dict[str, Any]]
    ) -> None:
        self.summary = summary
        self.examples = examples
        self._document = document
        self._frame = frame

    def to_frame(self) -> pd.DataFrame:
        """Return the main figures as a data frame."""
        return self._frame.copy()

    def to_html(self) -> str:
        """Return the content of report.html."""
        return web_page(self._document)

    def to_markdown(self) -> str:
        """Return the content of report.md."""
        return markdown(self._document)

    def to_text(self) -> str:
        """Return the report's first screen, as a command prints it."""
        return first_screen(self._document)

    def save(self, folder: Path, files: dict[str, str]) -> None:
        """Claim a folder, and write the report and these other files into it."""
        with claimed(folder, self.summary["format"]):
            self.write(folder, files)

    def write(self, folder: Path, files: dict[str, str]) -> None:
        """Write the report and these other files into a folder that this run has claimed."""
        summary = json.dumps(self.summary, indent=1, allow_nan=False, default=str)
        pages = {"report.html": self.to_html(), "report.md": self.to_markdown()}
        replace_all(folder, {**files, **pages, SUMMARY: summary})

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script out of the notebook's.
        look = 'style="width:100%;height:48rem;border:0" sandbox="allow-scripts"'
        return f'<iframe title="Report" {look} srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return visible("\n".join(self._document.verdict))


def prepare_folder(folder: Path | None, kind: str) -> None:
    """Raise now if a report of this kind could not be written to the folder later."""
    with claimed(folder, kind):
        pass
