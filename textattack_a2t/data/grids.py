"""Finding the table in rows of cells: under a title, among blank rows, with or without a header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from textattack.shared import logger

from textattack_a2t.data.table import FAMILIAR_LABELS, INPUT_COLUMNS, LABEL_COLUMNS, Table, is_prose
from textattack_a2t.errors import A2TError

Row = Sequence[str]
Grid = Sequence[Row]

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_USUAL = {*LABEL_COLUMNS, *(name for names in INPUT_COLUMNS for name in names)}
_CERTAIN = {"text", "label", "labels"}  # The other usual names, such as "question", are usual labels too.
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def table_of_grid(name: str, grid: Grid, named: Collection[str]) -> Table:
    """The rows are equally long. `named` are the columns that the user has asked for."""
    rows = [row for row in grid if _filled(row)]
    if not rows:
        return Table(name, {})
    place = header_place(rows[:SAMPLE_ROWS], named)
    if place is None:
        header = _made_up_header(rows[:SAMPLE_ROWS])
        logger.warning(
            f"{name} seems to have no header, so its columns are taken to be {[cell for cell in header if cell]}. "
            "If its first row is one, name a column of it with --input-columns."
        )
    else:
        header = [cell.strip() for cell in rows[place]]
        if place:
            logger.info(f"{name}: the {place} rows above the header {[cell for cell in header if cell]} are left out.")
        # Files that were joined end to end repeat their header.
        rows = [row for row in rows[place + 1 :] if row != rows[place]]
    if repeated := [cell for cell, count in Counter(header).items() if cell and count > 1]:
        raise A2TError(f"{name} has two columns named {repeated[0]!r}. Give it a header row of distinct names.")
    return Table(name, {cell: [row[i] for row in rows] for i, cell in enumerate(header) if cell})


def named_header_place(rows: Grid, named: Collection[str]) -> int | None:
    """The first row that holds the name of a column, with no data above it."""
    certain = _CERTAIN | set(map(_key, named))
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        below = [other for other in rows[place + 1 :] if other != row]
        if len(cells := set(_filled(row))) < 2:
            continue
        usual = {cell for i, cell in enumerate(map(_key, row)) if cell in _USUAL and cell not in _column(below, i)}
        if cells & certain or len(usual) > 1:
            return place
        rival = any(len(_filled(above)) == len(cells) for above in rows[:place])
        if usual and not rival and not any(is_prose([cell]) for cell in row):
            return place
        if _recurs(row, below):
            return None
    return None


def header_place(rows: Grid, named: Collection[str]) -> int | None:
    """None if the first row is data."""
    if (place := named_header_place(rows, named)) is not None:
        return place
    width = Counter(len(_filled(row)) for row in reversed(rows)).most_common(1)[0][0]
    # pandas leaves the first cell of its header empty.
    place = next(i for i, row in enumerate(rows) if len(_filled(row)) + (not row[0] and width > 2) >= width)
    row, below = rows[place], [other for other in rows[place + 1 :] if other != rows[place]]
    if list(row) == [str(number) for number in range(len(row))]:  # pandas' names for unnamed columns
        return place
    if _recurs(row, below) or any(_NUMBER.fullmatch(cell) or cell in FAMILIAR_LABELS for cell in _filled(row)):
        return None
    columns = filter(None, (_column(below, i) for i, cell in enumerate(row) if cell))
    # A word above numbers, or above a few labels that it is not one of, is their name.
    stands_out = any(all(map(_NUMBER.fullmatch, cells)) or 5 * len(set(cells)) <= len(cells) for cells in columns)
    return place if stands_out or not any(is_prose([cell]) for cell in row) else None


def _recurs(row: Row, below: Grid) -> bool:
    return any(cell in _column(below, i) for i, cell in enumerate(map(_key, row)) if cell)


def _column(rows: Grid, place: int) -> list[str]:
    return _filled([row[place] for row in rows if place < len(row)])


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


def _filled(row: Row) -> list[str]:
    return [_key(cell) for cell in row if cell and not cell.isspace()]


def _key(cell: str) -> str:
    return cell.strip()[:200].casefold()
