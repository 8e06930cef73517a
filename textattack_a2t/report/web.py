"""Render a document as one web page that needs no network. Users' text stays text."""

import base64
import functools
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from textattack_a2t.escapes import STEERING, visible
from textattack_a2t.report.document import Cell, Document, Edit, Examples
from textattack_a2t.report.pieces import ADDED_ROLES, Piece, edited_text, legend, pieces_of

_LONG_WORD = re.compile(r"[^\s_/]{15}")
_JOINTS = re.compile(r"(?<=[_/])")  # Where a name such as card_arrival, or a path, may break across lines.


class _Column(NamedTuple):
    """One column of an edited row, ready to be shown."""

    name: str
    pieces: list[Piece]


def web_page(document: Document) -> str:
    """Return the document as HTML, with its styles and its script inside it."""
    return visible(_template().render(document=document))


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        base64=lambda content: base64.b64encode(content).decode(),
        as_cell=lambda cell: cell if isinstance(cell, Cell) else Cell(cell),
        anchor=lambda title: "-".join(re.findall(r"\w+", title.lower()))[:60],
        harmless=lambda text: STEERING.sub("\ufffd", text),  # The legend names them.
        joints=_JOINTS.split,
        edited_text=edited_text,
        legend=legend,
        packed=_packed,
    )
    environment.tests["long_word"] = lambda text: bool(_LONG_WORD.search(text))
    environment.globals.update(
        kind=lambda block: type(block).__name__, columns_of=_columns, style=_read("page.css"), script=_read("page.js")
    )
    return environment.from_string(_read("page.html"))


def _read(name: str) -> str:
    return (files("textattack_a2t.report") / name).read_text(encoding="utf-8")


def _columns(original: Sequence[tuple[str, str]], edits: Sequence[Edit]) -> list[_Column]:
    return [_Column(name, pieces_of(text, [edit for edit in edits if edit.column == name])) for name, text in original]


def _packed(examples: Examples) -> dict[str, Any]:
    """Return the examples as the JSON that page.js reads, with each original and each other string stored once.

    A piece is [role, number]. The number is a place in `strings` for a piece that an edit added, and otherwise how
    many characters of the original it takes.
    """
    strings: dict[str, int] = {}

    def place_of(text: str) -> int:
        return strings.setdefault(text, len(strings))

    def packed_piece(piece: Piece) -> tuple[str, int]:
        return piece.role, place_of(piece.text) if piece.role in ADDED_ROLES else len(piece.text)

    items = []
    for values, caption, original, edits in examples.items:
        columns = _columns(examples.originals[original], [Edit(*edit) for edit in edits])
        items.append(
            {
                "values": [place_of(visible(value)) for value in values],
                "caption": visible(caption),
                "original": original,
                "columns": [[packed_piece(piece) for piece in column.pieces] for column in columns],
                "legend": place_of(legend([piece for column in columns for piece in column.pieces])),
            }
        )
    return {
        "filters": examples.filters,
        "chosen": {name: visible(value) for name, value in examples.chosen.items()},
        "originals": [[(visible(name), text) for name, text in columns] for columns in examples.originals],
        "items": items,
        "strings": list(strings),
        "addedRoles": ADDED_ROLES,
        "steering": STEERING.pattern,
    }
