"""Users' synonym tables and word vectors, as people save them."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import IO, Any

import numpy as np
from textattack.shared import logger

from textattack_a2t import limits
from textattack_a2t.data.files import check_size, decode, unpacked
from textattack_a2t.engine.edits.synonyms import Table, neighbour_table
from textattack_a2t.errors import A2TError

FORMAT = "textattack-a2t/synonyms"
VERSION = 1
SHAPE = (
    'a JSON table such as {"good": ["fine", "nice"]}, a CSV of words and their synonyms, or word vectors as text, '
    "one word and its numbers a line"
)
_HEAD_LINES = 30
_LINE_BYTES = 2**16
# A word, and then two numbers or more with the same separator before each.
_VECTOR = re.compile(r"[^\n]*?([ \t,;])[-+]?\.?\d[\d.eE+-]*(?:\1+[-+]?\.?\d[\d.eE+-]*)+[\s,;]*")
_HEADER = re.compile(r"(?i)\W*(word|term|lemma|source|original)s?\W+(synonym|neighbo|replacement|target|candidate)")


def read_text(name: str, file: IO[bytes]) -> str:
    """Return a file's text. Of vectors, only the lines that will be used are read, since all may take gigabytes."""
    with unpacked(file, zipped=True) as stream:
        head = stream.read(_LINE_BYTES)
        whole_lines = head.decode("latin-1").replace("\0", "").rpartition("\n")[0]
        most_lines = limits.VECTOR_WORDS + _HEAD_LINES if are_vectors(whole_lines) else math.inf
        content = bytearray(head)
        lines = head.count(b"\n")
        while lines <= most_lines and (block := stream.read(2**20)):
            check_size(name, len(content) + len(block))
            content += block
            lines += block.count(b"\n")
    if lines > most_lines:
        del content[content.rfind(b"\n") :]
    return decode(name, bytes(content))


def are_vectors(text: str) -> bool:
    """Return whether a text starts with word vectors, under any title or header."""
    return _first_vector(text) is not None


def from_json(document: Any, name: str) -> Table:
    """Return the table in a JSON document: a bare one, or one in our own format."""
    if isinstance(document, dict) and document.get("format") == FORMAT:
        if document.get("version") != VERSION:
            raise A2TError(f"{name} has format version {document.get('version')}. Upgrade textattack-a2t to read it.")
        document = document.get("table")
    return checked(document, name)


def checked(table: Any, name: str) -> Table:
    """Return a mapping as a table, if each of its words has a list of words."""
    if not isinstance(table, Mapping) or not table:
        raise A2TError(f"{name} holds no words. It must be {SHAPE}.")
    for word, neighbours in table.items():
        if not isinstance(neighbours, list | tuple) or not all(isinstance(n, str) for n in (word, *neighbours)):
            raise A2TError(f"{name}: the entry for {word!r} is not a list of words. It must be {SHAPE}.")
    return dict(table)


def from_text(text: str, name: str) -> Table:
    """Return the table in a text that is JSON, or has a word and its synonyms on each line."""
    head = _head(text)
    # Under a comment or a code fence, JSON must fail as JSON, and not be read as lines with commas.
    if text.lstrip().startswith("[") or any(line.lstrip().startswith("{") for line in [text, *head]):
        return from_json(json.loads(text), name)
    separator = max("\t;,|", key=lambda mark: sum(mark in line for line in head))
    if not any(separator in line for line in head):
        raise ValueError("its lines are neither a word and numbers, nor words with commas, semicolons or tabs between")
    try:
        return from_rows(csv.reader(io.StringIO(text, newline=""), delimiter=separator), name)
    except csv.Error as error:
        raise ValueError(str(error)) from error


def from_rows(rows: Iterable[Sequence[str]], name: str) -> Table:
    """Return the table in rows of a word and its synonyms. A word may have many rows, and a cell many synonyms."""
    rows = [row for row in rows if any(map(str.strip, row[1:]))]
    headers = (index for index, row in enumerate(rows[:_HEAD_LINES]) if _HEADER.match(",".join(row)))
    first = next(headers, -1) + 1
    table: Table = {}
    for word, *cells in rows[first:]:
        others = (other.strip(" []'\"") for cell in cells for other in re.split("[,;|]", cell))
        table.setdefault(word.strip(), []).extend(other for other in others if any(map(str.isalpha, other)))
    return checked({word: others for word, others in table.items() if others}, name)


def from_vectors(text: str, name: str) -> Table:
    """Return each word's nearest neighbours among word vectors as text."""
    import pandas as pd

    first = _first_vector(text)
    if first is None:
        raise ValueError("its lines are not a word and numbers")
    line, separator = first
    frame = pd.read_csv(
        io.StringIO(text, newline=None),
        sep=r"\s+" if separator in " \t" else separator,
        header=None,
        skiprows=line,
        nrows=limits.VECTOR_WORDS + 1,
        index_col=0,
        dtype={0: str},
        quoting=csv.QUOTE_NONE if separator in " \t" else csv.QUOTE_MINIMAL,
        keep_default_na=False,
        on_bad_lines="skip",  # GloVe has a few entries with spaces, which are not one word.
    ).replace("", np.nan)
    frame = frame.dropna(how="all").dropna(how="all", axis=1)
    if len(frame) > limits.VECTOR_WORDS:
        logger.warning(f"Only the first {limits.VECTOR_WORDS:,} words of {name} are used.")
    vectors = frame[: limits.VECTOR_WORDS].to_numpy(dtype=np.float32)
    if not np.isfinite(vectors).all():
        raise ValueError("its lines are not all a word and finite numbers")
    table = neighbour_table(list(frame.index[: limits.VECTOR_WORDS]), vectors)
    if not table:
        raise ValueError("no two of its words have a cosine of 0.8 or more")
    return table


def _first_vector(text: str) -> tuple[int, str] | None:
    """Return the index of the first line that is a word vector, and its separator, or None if none is near the top."""
    for index, line in enumerate(_head(text)):
        match = _VECTOR.fullmatch(line)
        if match and not line.lstrip().startswith(("{", "[")):
            numbers = [cell.strip() for cell in line.split(match[1])[1:] if cell.strip()]
            if numbers != [str(number) for number in range(len(numbers))]:  # pandas' header
                return index, match[1]
    return None


def _head(text: str) -> list[str]:
    """Return the first lines of a text."""
    return list(islice(io.StringIO(text[:_LINE_BYTES], newline=None), _HEAD_LINES))
