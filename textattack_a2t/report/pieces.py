"""Cut an edited text into the pieces that the web page marks, names or folds away."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import regex

from textattack_a2t.escapes import STEERING, code_point, disguises, is_invisible
from textattack_a2t.report.document import Edit

_CONTEXT = 90  # Characters of a long stretch that stay in view beside an edit.
_SHORTEST_FOLD = 200  # Characters. Folding fewer would save no room.
_NAMED = 4  # Characters that a legend names.

# A character with the marks on it. A variation selector is a mark too, but is shown on its own.
_LETTER = regex.compile(r".[\p{Mark}--\p{Variation_Selector}]*", regex.DOTALL | regex.VERSION1)

# The first three come from the original, and the others from an edit.
Role = Literal["same", "folded", "old", "new", "filler", "look-alike", "invisible"]
ADDED_ROLES = ("new", "filler", "look-alike", "invisible")


class Piece(NamedTuple):
    """A stretch of text with one role. `folded` and `filler` are the middles of long stretches."""

    role: Role
    text: str
    disguises: str = ""  # Those of its characters that the legend names.


def pieces_of(text: str, edits: Sequence[Edit]) -> list[Piece]:
    """Return a column's pieces in order. Without the `old` ones, they make up exactly the edited text."""
    pieces: list[Piece] = []
    position = 0
    for edit in edits:
        old = text[edit.start : edit.end]
        pieces += _folded(text[position : edit.start], "same", "folded")
        pieces.append(Piece("old", old))
        pieces += _added(old, edit)
        position = edit.end
    pieces += _folded(text[position:], "same", "folded")
    return [piece for piece in pieces if piece.text]


def edited_text(pieces: Sequence[Piece]) -> str:
    """Return the text that the model saw."""
    return "".join(piece.text for piece in pieces if piece.role != "old")


def legend(pieces: Sequence[Piece]) -> str:
    """Name the characters that the eye would miss or mistake, as in "U+0430 cyrillic small letter a"."""
    marked = [character for piece in pieces for character in piece.disguises]
    steering = [character for piece in pieces for character in STEERING.findall(piece.text)]
    characters = list(dict.fromkeys([*marked, *steering]))
    names = [f"{code_point(one)} {unicodedata.name(one, 'control').lower()}" for one in characters[:_NAMED]]
    if len(characters) > _NAMED:
        names.append(f"and {len(characters) - _NAMED} more")
    return ", ".join(names)


def _added(old: str, edit: Edit) -> Iterator[Piece]:
    """Yield the pieces of an edit's new text, with each disguised letter as a piece of its own."""
    marked = disguises(old, edit.new, edit.kind) if old else []
    if not marked:
        yield from _folded(edit.new, "new", "filler")
        return
    plain = ""
    for letter in _LETTER.findall(edit.new):
        found = "".join(character for character in letter if character in marked)
        if found:
            yield Piece("new", plain)
            yield Piece("invisible" if is_invisible(letter[0]) else "look-alike", letter, found)
            plain = ""
        else:
            plain += letter
    yield Piece("new", plain)


def _folded(text: str, shown: Role, hidden: Role) -> list[Piece]:
    """Return a short text as one piece, and a long one as its start, its middle and its end."""
    if len(text) < 2 * _CONTEXT + _SHORTEST_FOLD:
        return [Piece(shown, text)]
    # Cut at spaces where there are any near, so that no word is cut in two.
    start = text.rfind(" ", 0, _CONTEXT) + 1 or _CONTEXT
    end = text.find(" ", len(text) - _CONTEXT)
    if end < 0:
        end = len(text) - _CONTEXT
    return [Piece(shown, text[:start]), Piece(hidden, text[start:end]), Piece(shown, text[end:])]
