"""A report's content, apart from how it is shown. Every string in it is plain text."""

from typing import Any, NamedTuple


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    labels: int = 1  # The first columns, which hold words and not figures.

    def trimmed(self) -> "Table":
        """Without the columns that are empty."""
        kept = [i for i in range(len(self.header)) if i < self.labels or any(row[i] for row in self.rows)]
        header, *rows = ([row[i] for i in kept] for row in (self.header, *self.rows))
        return self._replace(header=header, rows=rows)


class Figure(NamedTuple):
    svg: bytes
    description: str


class Examples(NamedTuple):
    """Edited texts, which the reader can filter."""

    filters: list[str]
    chosen: dict[str, str]  # The filters' first values.
    originals: list[list[tuple[str, str]]]  # Each row's columns and their texts, in order.
    items: list[Any]  # [a value for each filter, caption, place in `originals`, [[column, start, end, new text]]]


Block = str | Table | Figure | Examples


class Section(NamedTuple):
    title: str
    blocks: list[Block]


class Document(NamedTuple):
    title: str
    subtitle: str
    verdict: list[str]
    warnings: list[str]
    sections: list[Section]
    glance: Table | None = None  # The web page opens with it.


def record_section(summary: dict[str, Any], rows: list[list[str]]) -> Section:
    packages = ", ".join(f"{name} {version}" for name, version in summary["packages"].items())
    shared = [["Seed", str(summary["settings"]["random_seed"])], ["Packages", packages], ["Device", summary["device"]]]
    command = [["Command", summary["command"]]] if summary["command"] else []
    return Section("Record", [Table(["Item", "Value"], [*command, *rows, *shared], labels=2)])
