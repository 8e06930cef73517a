"""Finding the table in rows of cells: under a title, among blank rows, with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence

from textattack.shared import logger

from textattack_a2t.data.table import FAMILIAR_LABELS, INPUT_COLUMNS, LABEL_COLUMNS, Table, is_prose
from textattack_a2t.errors import A2TError

Grid = Sequence[Sequence[str]]

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_USUAL = {*LABEL_COLUMNS, *(name for names in INPUT_COLUMNS for name in names)}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def table_of_grid(name: str, grid: Grid) -> Table:
    """The rows are equally long."""
    rows = [row for row in grid if _filled(row)]
    if not rows:
        return Table(name, {})
    place = header_place(rows[:SAMPLE_ROWS])
    if place is None:
        header = _made_up_header(rows[:SAMPLE_ROWS])
        logger.warning(f"{name} has no header, so its columns are taken to be {[cell for cell in header if cell]}.")
    else:
        header = [cell.strip() for cell in rows[place]]
        # Files that were joined end to end repeat their header.
        rows = [row for row in rows[place + 1 :] if row != rows[place]]
    if repeated := [cell for cell, count in Counter(header).items() if cell and count > 1]:
        raise A2TError(f"{name} has two columns named {repeated[0]!r}. Give it a header row of distinct names.")
    return Table(name, {cell: [row[i] for row in rows] for i, cell in enumerate(header) if cell})


def usual_header_place(rows: Grid) -> int | None:
    """The first row that holds a usual column name, and no data above it."""
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        cells = _filled(row)
        if len(cells) > 1 and not _USUAL.isdisjoint(cells) and not _is_data(row, rows[place + 1 :]):
            return None if any(_is_data(above, rows[place + 1 :], typed=False) for above in rows[:place]) else place
    return None


def header_place(rows: Grid) -> int | None:
    """None if the first row is data."""
    if (place := usual_header_place(rows)) is not None:
        return place
    width = Counter(len(_filled(row)) for row in reversed(rows)).most_common(1)[0][0]
    place = next(i for i, row in enumerate(rows) if len(_filled(row)) >= width)
    if list(rows[place]) == [str(number) for number in range(len(rows[place]))]:  # pandas' names for unnamed columns
        return place
    return None if _is_data(rows[place], rows[place + 1 :]) else place


def _is_data(row: Sequence[str], below: Grid, *, typed: bool = True) -> bool:
    """A column's name is no number or label, and does not come up again in its column."""
    others = [other for other in below if other != row]
    for i, cell in enumerate(map(_key, row)):
        if cell and typed and (_NUMBER.fullmatch(cell) or cell in FAMILIAR_LABELS):
            return True
        if cell and cell not in _USUAL and any(i < len(other) and _key(other[i]) == cell for other in others):
            return True
    return False


def _made_up_header(rows: Grid) -> list[str]:
    columns = {i: cells for i, cells in enumerate(zip(*rows, strict=True)) if _filled(cells)}
    longest = max(columns, key=lambda i: sum(map(len, columns[i])))
    texts = [i for i, cells in columns.items() if is_prose(cells)] or [longest]
    names = {i: f"column{i + 1}" for i in columns}
    if len(texts) <= 2:
        names.update(zip(texts, ("text", "text_pair"), strict=False))
        if len(others := [i for i in columns if i not in texts]) == 1:
            names[others[0]] = "label"
    return [names.get(i, "") for i in range(len(rows[0]))]


def _filled(row: Sequence[str]) -> list[str]:
    return [_key(cell) for cell in row if cell and not cell.isspace()]


def _key(cell: str) -> str:
    return cell[:200].strip().casefold()
