"""Excel workbooks, as rows of text for each sheet that holds any."""

import io
import warnings
import zipfile
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from textattack_a2t.data.files import check_size


def read_sheets(name: str, content: bytes) -> dict[str, list[list[str]]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()))
    # A text that begins with "=" is saved by some programs as a formula with no value.
    values, formulas = (_cells(content, data_only) for data_only in (True, False))
    sheets = {}
    for title, rows in values.items():
        texts = [list(map(_text, *pair)) for pair in zip(rows, formulas[title], strict=True)]
        if texts := [row for row in texts if any(row)]:
            width = max(map(len, texts))
            sheets[title] = [row + [""] * (width - len(row)) for row in texts]
    return sheets


def _cells(content: bytes, data_only: bool) -> dict[str, list[tuple[Any, ...]]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        try:
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=data_only)
        except KeyError as error:
            raise ValueError("it is not an Excel workbook") from error
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in visible:
            sheet.reset_dimensions()  # The stated size is often wrong.
        return {sheet.title: list(sheet.values) for sheet in visible}


def _text(value: Any, formula: Any) -> str:
    cell = formula if value is None else value
    return "" if cell is None else unescape(cell) if isinstance(cell, str) else str(cell)
