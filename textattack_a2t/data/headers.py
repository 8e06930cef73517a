"""Finding the header among a file's first rows of cells: under a title, or nowhere."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from textattack_a2t.data.table import BY_POSITION, FAMILIAR_LABELS, USUAL_COLUMNS, is_prose

Cells = Sequence[str]
Grid = Sequence[Cells]

_TITLE_ROWS = 20  # A header has fewer rows than this above it.
_CERTAIN = {"text", "label", "labels"}  # The other usual names, such as "question", are usual labels too.
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def find_header(rows: Grid, named: Collection[str]) -> int | None:
    """Return the header's index among the rows, or None if there is none. `named` are the columns the user named."""
    keys = [row_keys(row) for row in rows]
    by_position = {cell_key(name) for name in named if BY_POSITION.fullmatch(name)}
    if by_position.difference(*keys[:_TITLE_ROWS]):
        return None  # Naming a column by position says that there is no header.
    index = find_named_header(rows, named)
    if index is not None:
        return index

    index = _first_full_row(keys)
    row = keys[index]
    below = _rows_below(keys, index)
    if _is_numbered(row):
        return index
    if _recurs(row, below) or any(_NUMBER.fullmatch(cell) or cell in FAMILIAR_LABELS for cell in row):
        return None
    columns = (_column(below, position) for position, cell in enumerate(row) if cell)
    if any(map(_needs_a_name, columns)) or not _has_prose(rows[index]):
        return index
    return None


def find_named_header(rows: Grid, named: Collection[str]) -> int | None:
    """Return the index of the first row that holds a known name of a column and has no data above it, or None."""
    certain = _CERTAIN | set(map(cell_key, named))
    keys = [row_keys(row) for row in rows]
    for index, row in enumerate(keys[:_TITLE_ROWS]):
        cells = set(filter(None, row))
        if len(cells) < 2:
            continue
        below = _rows_below(keys, index)
        usual = {
            cell for position, cell in enumerate(row) if cell in USUAL_COLUMNS and cell not in _column(below, position)
        }
        if cells & certain or len(usual) > 1:
            return index
        has_rival_above = any(_filled_count(above) == len(cells) for above in keys[:index])
        if usual and not has_rival_above and not _has_prose(rows[index]):
            return index
        if _recurs(row, below):
            return None
    return None


def is_sure_header(rows: Grid, index: int, named: Collection[str]) -> bool:
    """Return whether the names in the row that is taken for a header leave no doubt that it is one."""
    keys = [row_keys(row) for row in rows]
    row = keys[index]
    cells = set(row)
    if cells & set(map(cell_key, named)) or (len(row) > 1 and _is_numbered(row)):
        return True
    has_known_names = bool(cells & _CERTAIN) or len(cells & USUAL_COLUMNS) > 1
    return has_known_names and not _recurs(row, _rows_below(keys, index)) and not _has_prose(row)


def row_keys(row: Cells) -> list[str]:
    """Return a row as it is compared: up to its last filled cell, and in one letter case."""
    keys = list(map(cell_key, row))
    while len(keys) > 1 and not keys[-1]:
        keys.pop()
    return keys


def cell_key(cell: str) -> str:
    """Return a cell as it is compared."""
    if cell.startswith("\ufeff"):  # Where files were joined, this hides the quotation mark that opens a line.
        cell = cell.strip("\ufeff\"'")
    return cell.strip()[:200].casefold()


def _first_full_row(keys: Grid) -> int:
    """Return the index of the first row that has as many filled cells as most rows have."""
    width = Counter(map(_filled_count, reversed(keys))).most_common(1)[0][0]

    def is_full(row: Cells) -> bool:
        if not row[0] and width > 2:  # pandas leaves the first cell of its header empty.
            return _filled_count(row) + 1 >= width
        return _filled_count(row) >= width

    return next(index for index, row in enumerate(keys) if is_full(row))


def _needs_a_name(column: list[str]) -> bool:
    """Return whether a column holds numbers or a few labels, so that another word above it must be its name."""
    if not column:
        return False
    return all(map(_NUMBER.fullmatch, column)) or 5 * len(set(column)) <= len(column)


def _is_numbered(row: Cells) -> bool:
    """Return whether a row is 0, 1, 2 and so on, which are pandas' names for unnamed columns."""
    return list(row) == [str(number) for number in range(len(row))]


def _has_prose(row: Cells) -> bool:
    return any(is_prose([cell]) for cell in row)


def _rows_below(keys: Grid, index: int) -> Grid:
    """Return the rows after this one, but for its repeats."""
    return [other for other in keys[index + 1 :] if other != keys[index]]


def _recurs(row: Cells, below: Grid) -> bool:
    """Return whether any filled cell of the row comes again in its column, as a label does and a name does not."""
    return any(cell and cell == lower for other in below for cell, lower in zip(row, other, strict=False))


def _column(keys: Grid, position: int) -> list[str]:
    return [row[position] for row in keys if position < len(row) and row[position]]


def _filled_count(keys: Cells) -> int:
    return len(keys) - keys.count("")
