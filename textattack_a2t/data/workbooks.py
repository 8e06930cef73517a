"""Excel workbooks, as rows of text for each sheet that holds any."""

import io
import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Collection
from typing import Any

from textattack_a2t.data.files import check_size
from textattack_a2t.data.grids import table_of_grid
from textattack_a2t.data.split_names import Split, choose_split
from textattack_a2t.data.table import Table

Sheet = list[list[str]]

_NEAR_COLUMNS = 26  # These keep their positions even if empty, since columns may be named by position.
_NOTES_TITLE = re.compile(r"(?i)\W*(read\W?me|notes?|about|info|instructions?|guide(lines)?|legend|licen[cs]e)\W*")


def read_workbook(name: str, content: bytes, split: Split, named: Collection[str]) -> Table:
    """Read the sheet that is named after the split, or the only sheet that is not one of notes."""
    sheets = read_sheets(name, content)
    if len(sheets) <= 1:
        return table_of_grid(name, next(iter(sheets.values()), []), named)
    titles = list(sheets)
    if not isinstance(split, str):
        titles = data_sheets(sheets) or titles
    title = choose_split(name, {title: title for title in titles}, split)
    return table_of_grid(f"{name} ({title})", sheets[title], named)


def data_sheets(sheets: dict[str, Sheet]) -> list[str]:
    """Return the titles of the sheets that are not notes, which have a telling title or only one column."""
    titles = [title for title in sheets if not _NOTES_TITLE.fullmatch(title)]
    tables = [title for title in titles if any(sum(map(bool, row)) > 1 for row in sheets[title])]
    return tables or titles


def read_sheets(name: str, content: bytes) -> dict[str, Sheet]:
    """Return the filled rows of each visible sheet that has any, by the sheet's title."""
    from openpyxl.utils.escape import unescape

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()))

    def text_of(value: Any, formula: Any) -> str:
        # A text that begins with "=" is saved by some programs as a formula with no value.
        cell = formula if value is None else value
        return unescape(cell) if isinstance(cell, str) else str(cell)

    sheets = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        both = zip(_open_sheets(content, values=True), _open_sheets(content, values=False), strict=True)
        for with_values, with_formulas in both:
            rows = []
            for values, formulas in zip(with_values.values, with_formulas.values, strict=True):
                written = [column for column, formula in enumerate(formulas) if formula is not None]
                row = {column: text_of(values[column], formulas[column]) for column in written}
                if any(row.values()):
                    rows.append(row)
            if rows:
                sheets[with_values.title] = _closed_up(rows)
    return sheets


def _open_sheets(content: bytes, *, values: bool) -> list[Any]:
    """Open the visible sheets, in which a formula's cell gives its saved value or else the formula."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values)
    except KeyError as error:
        raise ValueError("it is not an Excel workbook") from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # The stated size is often wrong.
    return visible


def _closed_up(rows: list[dict[int, str]]) -> Sheet:
    """Turn rows of cells by column into lists, without the empty columns before a far one or after a row's last."""
    used = sorted({*range(_NEAR_COLUMNS), *(column for row in rows for column in row)})
    return [[row.get(column, "") for column in used[: bisect(used, max(row))]] for row in rows]
