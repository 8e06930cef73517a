"""Render a document's first screen as plain text, for the last lines that a command prints."""

from collections.abc import Sequence

from textattack_a2t.escapes import visible
from textattack_a2t.report.document import BarChart, Document, Table

_BAR_WIDTH = 25  # Characters.
_NAME_WIDTH = 24


def first_screen(document: Document) -> str:
    """Return the verdict, the table, the chart and the first thing to do."""
    parts = ["\n".join(document.verdict)]
    if document.table:
        parts.append(_table(document.table.trimmed()))
    if document.chart:
        parts.append(_chart(document.chart))
    step = document.first_step
    if step:
        parts.append(f"What to do first: {step.title}. {step.text}")
        if step.command:
            parts.append(f"    {step.command}")
    return visible("\n\n".join(parts))


def _table(table: Table) -> str:
    header = [_short(name) for name in table.header]
    return "\n".join(_aligned([header, *([str(cell) for cell in row] for row in table.rows)]))


def _chart(chart: BarChart) -> str:
    """Give every series' values, and draw the last one's bars."""
    rows = [[chart.title, *map(_short, chart.series), ""]]
    for group in chart.groups:
        last = group.bars[-1]
        filled = round(_BAR_WIDTH * last.length) if last else 0
        drawn = ("#" * filled).ljust(_BAR_WIDTH, ".")
        rows.append([group.title, *(bar.label if bar else "" for bar in group.bars), f"|{drawn}|"])
    return "\n".join(filter(None, [*_aligned(rows), chart.note]))


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return the rows as lines, with their columns under one another."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows)
    return [line.rstrip() for line in lines]


def _short(name: str) -> str:
    """Keep the end of a long name, where two paths differ."""
    name = " ".join(visible(name).split())
    return name if len(name) <= _NAME_WIDTH else "..." + name[3 - _NAME_WIDTH :]
