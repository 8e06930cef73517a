"""CSV, TSV and their relatives. We work out the dialect, and pandas reads the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import pandas as pd

from textattack_a2t.data import grids
from textattack_a2t.data.table import Table, check_shape
from textattack_a2t.errors import A2TError, brief

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 2**24


def read_delimited(name: str, text: str, usual: str, named: Collection[str]) -> Table:
    """`usual` is the separator that the file's name suggests."""
    if "\0" in text:
        raise A2TError(f"{name} holds a NUL character, so it is not plain text. Save it as CSV in UTF-8.")
    if declared := re.match(r'"?sep=(.)"?[\r\n]+', text):  # Excel's hint
        text = text[declared.end() :]
    separator = declared[1] if declared else _separator_of(text, usual, named)
    quoting = csv.QUOTE_NONE if separator == "\t" and not _is_quoted(text) else csv.QUOTE_MINIMAL
    sample = _sample(text, separator, quoting)
    if not sample:
        return Table(name, {})
    widest = max(map(len, sample))
    check_shape(name, text.count("\n") if '"' not in text else 0, widest)
    if quoting != csv.QUOTE_NONE and (line := _misquoted_line(text, separator)):
        raise A2TError(
            f"{name}, line {line}: a quotation mark is out of place. Put each text in quotation marks, and close them, "
            "and double those inside it."
        )
    place = grids.header_place(sample, named) or 0
    # A title may be wider than the header, and so may rows that end in a separator.
    width = len(sample[place])
    try:
        options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False, "index_col": False}
        # Given a first line with the most cells, pandas reports a longer one and does not cut it short.
        source = io.BytesIO((separator * (widest - 1) + "\n" + text).encode())
        grid = pd.read_csv(source, sep=separator, quoting=quoting, skip_blank_lines=widest == 1, **options).to_numpy()
    except pd.errors.ParserError as error:
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) - 1), brief(error).rpartition("error: ")[2])
        raise A2TError(f"Cannot read {name}: {cause}. Put each text in quotation marks, and close them.") from error
    numbered = [(line, row) for line, row in enumerate(grid.tolist()) if any(map(str.strip, row))]
    for line, row in numbered[place:]:
        if any(map(str.strip, row[width:])):
            raise A2TError(
                f"Cannot read {name}: Expected {width} fields in line {line}, saw more. "
                f"Put a text that holds {separator!r} in quotation marks."
            )
    return grids.table_of_grid(name, [row for _, row in numbered], named)


def _separator_of(text: str, usual: str, named: Collection[str]) -> str:
    """The one that gives rows of the most even width, best of all under a familiar header."""

    def merit(separator: str) -> tuple[float, bool]:
        rows = _sample(text, separator, csv.QUOTE_MINIMAL)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        evenness = max(widths.values()) / len(rows) if widths else 0
        return evenness + 0.4 * (grids.named_header_place(rows, named) is not None), separator == usual

    return max(_SEPARATORS, key=merit)


def _sample(text: str, separator: str, quoting: Any) -> list[list[str]]:
    with _reader(text[:_SAMPLE_CHARACTERS], delimiter=separator, quoting=quoting) as rows:
        return list(islice((row for row in rows if any(map(str.strip, row))), grids.SAMPLE_ROWS))


def _misquoted_line(text: str, separator: str) -> int | None:
    """pandas would drop such a mark, or join the rows up to the next one."""
    line = 0
    with _reader(text if '"' in text else "", delimiter=separator, strict=True) as rows:
        try:
            for _ in rows:
                line = rows.line_num
        except csv.Error:
            return line + 1
    return None


def _is_quoted(text: str) -> bool:
    """Spreadsheets quote a TSV's cells. In GLUE's files, a quotation mark is just a character."""
    try:
        with _reader(text, delimiter="\t", strict=True) as rows:
            # Two stray marks would swallow the lines between them into one cell.
            return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False


@contextmanager
def _reader(text: str, **dialect: Any) -> Iterator[Any]:
    limit = csv.field_size_limit(max(len(text), 1))
    try:
        yield csv.reader(io.StringIO(text, newline=""), **dialect)
    finally:
        csv.field_size_limit(limit)
