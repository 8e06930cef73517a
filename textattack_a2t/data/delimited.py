"""CSV, TSV and their relatives. We work out the dialect, and the csv module streams the rows.

`csv.Sniffer` is not used: it takes an apostrophe for the quotation mark, and fails on a file of one column.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from textattack_a2t import limits
from textattack_a2t.data import grids, headers
from textattack_a2t.data.files import TextFile
from textattack_a2t.data.table import Table, check_shape, count_rows
from textattack_a2t.errors import A2TError

Dialect = dict[str, Any]  # Keywords for `csv.reader`.

_SEPARATORS = ",;\t|"
_EXCELS_HINT = re.compile(r'"?sep=(.)"?[\r\n]+')
_SAMPLE_CHARACTERS = 2**24
_HEADER_BONUS = 0.4
_OTHER_MARK = "If the file uses another mark, or none, give that to --quote-char."


def read_delimited(file: TextFile, usual: str, named: Collection[str], quote: str | None) -> Table:
    """Read a file of separated cells.

    Args:
        file: The file.
        usual: The separator that the file's name suggests, which wins a tie.
        named: The columns that the user has named.
        quote: The user's quotation mark, or "none".
    """
    # A mark that is never closed makes one cell of the rest, so the reader must stop somewhere.
    limit = csv.field_size_limit(max(limits.CELL_CHARACTERS, _SAMPLE_CHARACTERS))
    try:
        return _read(file, usual, named, quote)
    finally:
        csv.field_size_limit(limit)


def _read(file: TextFile, usual: str, named: Collection[str], quote: str | None) -> Table:
    dialect = _dialect(file, usual, named, quote)
    sample = _sample(file, dialect)
    if not sample:
        return Table(file.name, {})
    check_shape(file.name, 0, max(map(len, sample)))
    check_shape(file.name, count_rows(_numbered_rows(file, dialect)) - 1, 0)
    header_index = headers.find_header(sample, named) or 0
    rows = _rows_no_wider_than(file, dialect, header_index, len(sample[header_index]))
    return grids.table_of_grid(file.name, rows, named)


def _hinted_separator(file: TextFile) -> str | None:
    """Return the separator that a first line such as `sep=;` states for Excel."""
    hint = _EXCELS_HINT.fullmatch(next(iter(file), ""))
    return hint[1] if hint else None


def _lines(file: TextFile) -> Iterable[str]:
    """Return the file's lines, without Excel's hint."""
    return islice(file, 1, None) if _hinted_separator(file) else file


def _dialect(file: TextFile, usual: str, named: Collection[str], quote: str | None) -> Dialect:
    quoting: Dialect = {"quoting": csv.QUOTE_NONE} if quote == "none" else {"quotechar": quote or '"'}

    def merit(separator: str) -> tuple[float, bool]:
        return _merit(_sample(file, {**quoting, "delimiter": separator}), named), separator == usual

    separator = _hinted_separator(file) or max(_SEPARATORS, key=merit)
    if separator == "\t" and not quote and not _is_quoted_tsv(file):
        quoting["quoting"] = csv.QUOTE_NONE
    return {**quoting, "delimiter": separator}


def _merit(rows: headers.Grid, named: Collection[str]) -> float:
    """Score a separator by its rows: the right one gives the most even widths, best of all under a familiar header."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    evenness = max(widths.values()) / len(rows) if widths else 0
    if headers.find_named_header(rows, named) is None:
        return evenness
    return evenness + _HEADER_BONUS


def _sample(file: TextFile, dialect: Dialect) -> list[list[str]]:
    """Return the first filled rows. They come from the file's start alone, since one cell might swallow the rest."""

    def first_lines() -> Iterator[str]:
        left = _SAMPLE_CHARACTERS
        for line in _lines(file):
            yield line[:left]
            left -= len(line)
            if left <= 0:
                return

    return list(islice(filter(grids.is_filled, csv.reader(first_lines(), **dialect)), grids.SAMPLE_ROWS))


def _is_quoted_tsv(file: TextFile) -> bool:
    """Return whether a TSV quotes its cells, as spreadsheets do. In GLUE's files, the mark is just a character."""
    rows = islice(filter(None, csv.reader(_lines(file), delimiter="\t", strict=True)), limits.TABLE_ROWS + 2)
    try:
        # Two stray marks would swallow the lines between them into one cell.
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False


def _numbered_rows(file: TextFile, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with the line that it starts on."""
    rows = csv.reader(_lines(file), strict=True, **dialect)
    line = 1
    try:
        for row in rows:
            if row:
                yield line, row
            line = rows.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise A2TError(
                f"{file.name}, line {line}: a cell is over the limit of {limits.CELL_CHARACTERS:,} characters. Shorten "
                f"it, or close the quotation mark that opens it. {_OTHER_MARK}"
            ) from error
        raise A2TError(
            f"{file.name}, line {line}: a quotation mark is out of place. Put each text in quotation marks, and close "
            f"them, and double those inside it. {_OTHER_MARK}"
        ) from error


def _rows_no_wider_than(file: TextFile, dialect: Dialect, header_index: int, width: int) -> Iterator[list[str]]:
    """Yield the filled rows, and refuse one below the header that has a filled cell beyond `width`."""
    filled = ((line, row) for line, row in _numbered_rows(file, dialect) if grids.is_filled(row))
    for index, (line, row) in enumerate(filled):
        if index > header_index and len(row) > width and grids.is_filled(row[width:]):
            raise A2TError(
                f"Cannot read {file.name}: Expected {width} fields in line {line}, saw more. "
                f"Put a text that holds {dialect['delimiter']!r} in quotation marks. {_OTHER_MARK}"
            )
        yield row
