"""A report's content, apart from how it is shown. Every string in it is plain text."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Cell(NamedTuple):
    """A figure in a table, with the small print under it, such as its interval."""

    value: str
    detail: str = ""
    unsure: bool = False  # Whether it may be chance, and so is shown faintly.

    def __str__(self) -> str:
        return f"{self.value} {self.detail}".strip()


class Table(NamedTuple):
    """A table, and a note on how to read it."""

    header: list[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    labels: int = 1  # How many columns, from the left, hold words and not figures.
    shown: int | None = None  # The web page folds the rows after this many.

    def trimmed(self) -> "Table":
        """Return the table without the columns that are empty."""
        kept = [column for column in range(len(self.header)) if any(str(row[column]) for row in self.rows)]
        return self._replace(
            header=[self.header[column] for column in kept],
            rows=[[row[column] for column in kept] for row in self.rows],
            labels=sum(column < self.labels for column in kept),
        )


class Bar(NamedTuple):
    """One bar of a chart. Its length and its 95% interval run from 0 to 1."""

    length: float
    label: str
    interval: tuple[float, float] | None = None


class BarGroup(NamedTuple):
    """The bars that are drawn side by side: one for each series, or None where it was not measured."""

    title: str
    bars: list[Bar | None]
    hint: str = ""  # A few words that explain the title.


class BarChart(NamedTuple):
    """Horizontal bars, each with its value written beside it."""

    title: str
    series: list[str]
    groups: list[BarGroup]
    note: str = ""


class Figure(NamedTuple):
    """A plot, and what it shows for those who cannot see it."""

    svg: bytes
    description: str


class Panels(NamedTuple):
    """Small plots that stand side by side where there is room."""

    figures: list[Figure]


class Heading(NamedTuple):
    """A heading within a section."""

    text: str


class Note(NamedTuple):
    """A paragraph in small print."""

    text: str


class Folded(NamedTuple):
    """Lines that few readers need. The web page shows only their title until it is clicked."""

    title: str
    lines: list[str]


class Command(NamedTuple):
    """A command or a line of Python, for the reader to copy."""

    text: str


class Edit(NamedTuple):
    """A span of an original column, in characters, and the exact text that replaces it."""

    column: str
    start: int
    end: int
    new: str
    kind: str | None = None


class Quote(NamedTuple):
    """One edited text."""

    caption: str
    original: list[tuple[str, str]]  # Each column's name and text.
    edits: list[Edit]


class Example(NamedTuple):
    """One edited text in a list of them."""

    values: list[str]  # One for each of the list's filters.
    caption: str
    original: int  # Its place in the list's `originals`.
    edits: list[Edit]


class Examples(NamedTuple):
    """Edited texts, which the reader can filter and search."""

    filters: list[str]
    chosen: dict[str, str]  # The values that filters start with.
    originals: list[list[tuple[str, str]]]  # For each row, each column's name and text.
    items: list[Example]


Block = str | Heading | Note | Folded | Command | Table | BarChart | Figure | Panels | Quote | Examples


class Section(NamedTuple):
    """A part of a report. One with no blocks is left out."""

    title: str
    blocks: list[Block]


class Step(NamedTuple):
    """One thing for the reader to do."""

    title: str
    text: str
    command: str = ""
    table: Table | None = None  # The figures that call for it.


class Document(NamedTuple):
    """A whole report. Its first screen has the verdict, the table, the chart and the first step."""

    title: str
    subtitle: str
    verdict: list[str]
    warnings: list[str]
    sections: list[Section]
    table: Table | None = None
    chart: BarChart | None = None
    first_step: Step | None = None
    appendix: Sequence[Section] = ()  # The statistics, which most readers can pass over.


def record_section(summary: dict[str, Any], rows: list[list[str]]) -> Section:
    """Return the section that says how a report was made, from its summary.json and some rows of its own."""
    lines = [["Command", summary["command"]]] if summary["command"] else []
    lines += rows
    lines.append(["Seed", str(summary["settings"]["random_seed"])])
    lines.append(["Packages", ", ".join(f"{name} {version}" for name, version in summary["packages"].items())])
    lines.append(["Device", summary["device"]])
    return Section("Record", [Table(["Item", "Value"], lines, labels=2)])
