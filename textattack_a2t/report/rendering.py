"""A document as HTML and as Markdown. In both, users' text stays text."""

import base64
import re
from importlib.resources import files
from typing import Any

import jinja2

from textattack_a2t.escapes import visible
from textattack_a2t.report.document import Document, Examples, Table

_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]")
_FIGURE = re.compile(r"(.*?) (\[.*?\].*)")


def html(document: Document) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(base64=lambda content: base64.b64encode(content).decode(), parts=_parts, shown=_shown)
    environment.globals["kind"] = lambda block: type(block).__name__
    page, style, script = (
        (files("textattack_a2t.report") / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    return visible(environment.from_string(page).render(document=document, style=style, script=script))


def markdown(document: Document) -> str:
    """Plots and examples are only in the web page."""
    parts = [f"# {escaped(document.title)}", escaped(document.subtitle), "## Verdict", _list(document.verdict)]
    if document.warnings:
        parts += ["## Warnings", _list(document.warnings)]
    for section in document.sections:
        shown = [block for block in section.blocks if isinstance(block, str | Table)]
        parts += [f"## {escaped(section.title)}"] if shown else []
        parts += [escaped(block) if isinstance(block, str) else _table(block.trimmed()) for block in shown]
    return "\n\n".join(parts) + "\n"


def _parts(cell: str) -> tuple[str, ...]:
    """A figure, and its interval and test."""
    match = _FIGURE.fullmatch(cell)
    return match.groups() if match else (cell, "")


def _shown(examples: Examples) -> dict[str, Any]:
    """JSON hides characters from `visible` and gives them back to the script. Offsets move with the escapes."""
    texts = [dict(columns) for columns in examples.originals]

    def edit(place: int, column: str, start: int, end: int, new: str) -> list[Any]:
        return [visible(column), *(len(visible(texts[place][column][:at])) for at in (start, end)), visible(new)]

    originals = [[[*map(visible, column)] for column in columns] for columns in examples.originals]
    items = [
        [[*map(visible, values)], visible(caption), place, [edit(place, *one) for one in edits]]
        for values, caption, place, edits in examples.items
    ]
    return {**examples._asdict(), "originals": originals, "items": items}


def _table(table: Table) -> str:
    header, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in (table.header, *table.rows))
    rule = "".join("|---" if i < table.labels else "|--:" for i in range(len(table.header))) + "|"
    return "\n".join([header, rule, *rows, *(["", escaped(table.note)] if table.note else [])])


def _list(items: list[str]) -> str:
    return "\n".join(f"- {escaped(item)}" for item in items)


def escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
