"""Render a document as Markdown. Users' text stays text. Plots and the list of examples are only in the web page."""

import re
from collections.abc import Iterable, Iterator

from textattack_a2t.escapes import revealed, visible
from textattack_a2t.report.document import BarChart, Block, Command, Document, Folded, Heading, Note, Quote, Table

_MARKUP = re.compile(r"[\\`*_\[\]|~$#!]")
_QUOTED = 160  # Characters that are kept of each stretch of an example.


def markdown(document: Document) -> str:
    """Return the whole document."""
    parts = [f"# {escaped(document.title)}", escaped(document.subtitle), "## Verdict", bullets(document.verdict)]
    if document.table:
        parts.append(table(document.table))
    if document.chart:
        parts.append(chart(document.chart))
    if document.warnings:
        parts += ["## Warnings", bullets(document.warnings)]
    for section in [*document.sections, *document.appendix]:
        blocks = list(filter(None, map(_block, section.blocks)))
        if blocks:
            parts += [f"## {escaped(section.title)}", *blocks]
    return "\n\n".join(parts) + "\n"


def escaped(text: str) -> str:
    """Return a text on one line, with nothing in it that Markdown or HTML would act on."""
    text = _MARKUP.sub(r"\\\g<0>", " ".join(visible(text).split()))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def bullets(items: Iterable[str]) -> str:
    """Return a list with one item for each text."""
    return "\n".join(f"- {escaped(item)}" for item in items)


def table(content: Table) -> str:
    """Return a table and its note, with the figures aligned to the right."""
    content = content.trimmed()
    header, *rows = (f"| {' | '.join(escaped(str(cell)) for cell in row)} |" for row in (content.header, *content.rows))
    alignments = ["---" if column < content.labels else "--:" for column in range(len(content.header))]
    lines = [header, f"|{'|'.join(alignments)}|", *rows]
    if content.note:
        lines += ["", escaped(content.note)]
    return "\n".join(lines)


def chart(content: BarChart) -> str:
    """Return a chart's values as a table."""
    rows = []
    for group in content.groups:
        title = f"{group.title}: {group.hint}" if group.hint else group.title
        rows.append([title, *(bar.label if bar else "" for bar in group.bars)])
    return table(Table([content.title, *content.series], rows, content.note))


def _block(block: Block) -> str:
    """Return a block, or an empty string for one that Markdown leaves out."""
    match block:
        case str():
            return escaped(block)
        case Note():
            return escaped(block.text)
        case Folded():
            return bullets(block.lines)
        case Heading():
            return f"### {escaped(block.text)}"
        case Command():
            return _fenced(block.text)
        case Table():
            return table(block)
        case Quote():
            lines = [f"> {' '.join(_marked(block, name, text))}" for name, text in block.original]
            return "\n>\n".join([*lines, f"> ({escaped(block.caption)})"])
    return ""


def _fenced(code: str) -> str:
    """Return a block of code, in a fence that is longer than any run of backticks in it."""
    longest = max(map(len, re.findall("`+", code)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}\n{visible(code)}\n{fence}"


def _marked(quote: Quote, column: str, text: str) -> Iterator[str]:
    """Yield a column's stretches, with old words struck out and new ones in bold."""
    position = 0
    for edit in quote.edits:
        if edit.column != column:
            continue
        old = text[edit.start : edit.end]
        yield _shortened(text[position : edit.start])
        if old.strip():
            yield f"~~{_shortened(old)}~~"
        if edit.new.strip():
            yield f"**{_shortened(revealed(old, edit.new, edit.kind))}**"
        position = edit.end
    yield _shortened(text[position:])


def _shortened(text: str) -> str:
    if len(text) > _QUOTED:
        text = f"{text[: _QUOTED // 2]} … {text[-_QUOTED // 2 :]}"
    return escaped(text)
