"""Files that have one row on each line: plain texts, or fastText's texts with their `__label__` words."""

import re
from pathlib import Path
from typing import Any

from textattack_a2t.data.files import UNREADABLE, TextFile, read_start
from textattack_a2t.data.table import Table, check_shape, count_rows
from textattack_a2t.errors import A2TError

_LABEL = r"__label__(\S+)"
_LEADING_LABELS = re.compile(rf"\s*(?:{_LABEL}(?:\s+|$))+")
_LATER_LABEL = re.compile(rf"\s+{_LABEL}")
# With a tab after its label, the file is a TSV.
_FASTTEXT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*__label__\S+ ")
_START_BYTES = 1024


def read_lines(file: TextFile) -> Table:
    """Return a table with each line, even an empty one, as a text."""
    check_shape(file.name, count_rows(file), 1)
    texts = [line.rstrip("\r\n") for line in file]
    return Table(file.name, {"text": texts}, lines=range(1, len(texts) + 1))


def is_fasttext(path: Path) -> bool:
    """Return whether a file starts as fastText's do."""
    try:
        return bool(_FASTTEXT_START.match(read_start(path, _START_BYTES)))
    except UNREADABLE:
        return False


def read_fasttext(file: TextFile) -> Table:
    """Return a table of fastText's lines. A line's label is one name, a list of several, or None if it has none."""
    check_shape(file.name, count_rows(file), 2)
    numbers = []
    texts = []
    labels: list[Any] = []
    for number, line in enumerate(file, 1):
        if not line.strip():
            continue
        text, names = _text_and_labels(line.lstrip("\ufeff").rstrip("\r\n"))
        numbers.append(number)
        texts.append(text)
        if len(names) == 1:
            labels.append(names[0])
        else:
            labels.append(names or None)
    if texts and not any(labels):
        raise A2TError(f"{file.name} has no word that starts with __label__. Give --data-format another format.")
    return Table(file.name, {"text": texts, "label": labels}, lines=numbers)


def _text_and_labels(line: str) -> tuple[str, list[str]]:
    """Take the labels out of a line, wherever they stand."""
    leading = _LEADING_LABELS.match(line)
    start = leading.end() if leading else 0
    names = re.findall(_LABEL, line[:start]) + _LATER_LABEL.findall(line[start:])
    return _LATER_LABEL.sub("", line[start:]), names
