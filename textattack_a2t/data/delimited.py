"""CSV, TSV and their relatives. We work out the dialect, and the csv module streams the rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from textattack_a2t import limits
from textattack_a2t.data import grids
from textattack_a2t.data.files import TextFile
from textattack_a2t.data.table import Table, check_shape, counted
from textattack_a2t.errors import A2TError

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS = 2**24
_OTHER_MARK = "If the file uses another mark, or none, give that to --quote-char."


def read_delimited(file: TextFile, usual: str, named: Collection[str], quote: str | None) -> Table:
    """`usual` is the separator that the file's name suggests."""
    # A mark that is never closed makes one cell of the rest, so the reader must stop somewhere.
    limit = csv.field_size_limit(max(limits.CELL_CHARACTERS, _SAMPLE_CHARACTERS))
    try:
        return _read(file, usual, named, quote)
    finally:
        csv.field_size_limit(limit)


def _read(file: TextFile, usual: str, named: Collection[str], quote: str | None) -> Table:
    declared = re.fullmatch(r'"?sep=(.)"?[\r\n]+', next(iter(file), ""))  # Excel's hint
    lines = partial(islice, file, 1 if declared else 0, None)
    dialect: dict[str, Any] = {"quoting": csv.QUOTE_NONE} if quote == "none" else {"quotechar": quote or '"'}
    separator = declared[1] if declared else None
    dialect["delimiter"] = separator = separator or max(
        _SEPARATORS, key=lambda one: (_merit(_sample(lines(), delimiter=one, **dialect), named), one == usual)
    )
    if separator == "\t" and not quote and not _is_quoted(lines()):
        dialect["quoting"] = csv.QUOTE_NONE
    if not (sample := _sample(lines(), **dialect)):
        return Table(file.name, {})
    check_shape(file.name, 0, max(map(len, sample)))
    check_shape(file.name, counted(_numbered(file.name, lines(), dialect)) - 1, 0)
    place = grids.header_place(sample, named) or 0

    def rows() -> Iterator[list[str]]:
        filled = (entry for entry in _numbered(file.name, lines(), dialect) if any(map(str.strip, entry[1])))
        width = len(sample[place])
        for index, (line, row) in enumerate(filled):
            # A title may be wider than the header, and so may rows that end in a separator.
            if len(row) > width and index > place and any(map(str.strip, row[width:])):
                raise A2TError(
                    f"Cannot read {file.name}: Expected {width} fields in line {line}, saw more. "
                    f"Put a text that holds {separator!r} in quotation marks. {_OTHER_MARK}"
                )
            yield row

    return grids.table_of_grid(file.name, rows(), named)


def _numbered(name: str, lines: Iterable[str], dialect: dict[str, Any]) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on."""
    rows, line = csv.reader(lines, strict=True, **dialect), 1
    try:
        for row in rows:
            if row:
                yield line, row
            line = rows.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise A2TError(
                f"{name}, line {line}: a cell is over the limit of {limits.CELL_CHARACTERS:,} characters. Shorten it, "
                f"or close the quotation mark that opens it. {_OTHER_MARK}"
            ) from error
        raise A2TError(
            f"{name}, line {line}: a quotation mark is out of place. Put each text in quotation marks, and close them, "
            f"and double those inside it. {_OTHER_MARK}"
        ) from error


def _merit(rows: grids.Grid, named: Collection[str]) -> float:
    """The right separator gives rows of the most even width, best of all under a familiar header."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    evenness = max(widths.values()) / len(rows) if widths else 0
    return evenness + 0.4 * (grids.named_header_place(rows, named) is not None)


def _sample(lines: Iterable[str], **dialect: Any) -> list[list[str]]:
    def head() -> Iterator[str]:  # Under a wrong separator, one cell may swallow the whole file.
        left = _SAMPLE_CHARACTERS
        for line in lines:
            yield line[:left]
            if (left := left - len(line)) <= 0:
                return

    return list(islice((row for row in csv.reader(head(), **dialect) if any(map(str.strip, row))), grids.SAMPLE_ROWS))


def _is_quoted(lines: Iterable[str]) -> bool:
    """Spreadsheets quote a TSV's cells. In GLUE's files, a quotation mark is just a character."""
    rows = islice(filter(None, csv.reader(lines, delimiter="\t", strict=True)), limits.TABLE_ROWS + 2)
    try:
        # Two stray marks would swallow the lines between them into one cell.
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False
