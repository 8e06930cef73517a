"""Excel workbooks, as rows of text for each sheet that holds any."""

import io
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from textattack_a2t.data.files import check_size

_NEAR_COLUMNS = 26  # These keep their places even if empty, since columns may be named by place.


def read_sheets(name: str, content: bytes) -> dict[str, Iterator[list[str]]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()))
    sheets = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        # A text that begins with "=" is saved by some programs as a formula with no value.
        for values, formulas in zip(_sheets(content, True), _sheets(content, False), strict=True):
            rows = (
                {i: _text(row[i], formula) for i, formula in enumerate(written) if formula is not None}
                for row, written in zip(values.values, formulas.values, strict=True)
            )
            if filled := [row for row in rows if any(row.values())]:
                sheets[values.title] = _closed_up(filled)
    return sheets


def _closed_up(rows: list[dict[int, str]]) -> Iterator[list[str]]:
    """Without the empty columns before a far one, or after a row's last cell."""
    used = sorted({*range(_NEAR_COLUMNS), *(column for row in rows for column in row)})
    return ([row.get(column, "") for column in used[: bisect(used, max(row))]] for row in rows)


def _sheets(content: bytes, data_only: bool) -> list[Any]:
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
    except KeyError as error:
        raise ValueError("it is not an Excel workbook") from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # The stated size is often wrong.
    return visible


def _text(value: Any, formula: Any) -> str:
    cell = formula if value is None else value
    return unescape(cell) if isinstance(cell, str) else str(cell)
