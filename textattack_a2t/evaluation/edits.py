"""A logged row's edits, as a reader should see them."""

from difflib import SequenceMatcher
from typing import Any

import regex

from textattack_a2t.escapes import revealed

_PIECES = regex.compile(r"\w+|\W")
_COMPARED = 6000  # Characters, past which finding the differences would be slow.


def shown_edits(line: dict[str, Any]) -> list[list[Any]]:
    """[column, start, end, new text]. The logged swaps leave out words that an attack inserted."""
    edits = []
    for name, before in line["original"].items():
        swaps = [(s["start"], s["end"], s["new"], s.get("kind")) for s in line["swaps"] if s["column"] == name]
        if _applied(before, swaps) != (after := line["perturbed"][name]):
            old, now = ([*_PIECES.findall(text[:_COMPARED]), text[_COMPARED:]] for text in (before, after))
            changes = (op for op in SequenceMatcher(None, old, now, autojunk=False).get_opcodes() if op[0] != "equal")
            swaps = [
                (len("".join(old[:a])), len("".join(old[:b])), "".join(now[c:d]), None) for _, a, b, c, d in changes
            ]
        edits += [[name, start, end, revealed(before[start:end], new, kind)] for start, end, new, kind in swaps]
    return edits


def shown_text(line: dict[str, Any]) -> str:
    edits = shown_edits(line)
    return "\n".join(_applied(text, [e[1:] for e in edits if e[0] == name]) for name, text in line["original"].items())


def _applied(text: str, swaps: list[Any]) -> str:
    for start, end, new, *_ in reversed(swaps):
        text = text[:start] + new + text[end:]
    return text
