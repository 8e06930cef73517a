"""Finding the table in rows of cells: under a title, among blank rows, with or without a header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, compress, islice, zip_longest
from operator import eq

from textattack.shared import logger

from textattack_a2t.data.table import BY_PLACE, FAMILIAR_LABELS, INPUT_COLUMNS, LABEL_COLUMNS, Table, gathered, is_prose
from textattack_a2t.errors import A2TError

Row = Sequence[str]
Grid = Sequence[Row]

SAMPLE_ROWS = 200
_TITLE_ROWS = 20
_USUAL = {*LABEL_COLUMNS, *(name for names in INPUT_COLUMNS for name in names)}
_CERTAIN = {"text", "label", "labels"}  # The other usual names, such as "question", are usual labels too.
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def table_of_grid(name: str, grid: Iterable[Row], named: Collection[str]) -> Table:
    """Rows may differ in length. `named` are the columns that the user has asked for."""
    rows = (row for row in grid if any(map(str.strip, row)))
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return Table(name, {})
    place = header_place(sample, named)
    if place is None:
        header, doubt = _made_up_header(sample, named), _uneven(sample)
        logger.warning(
            f"{name} seems to have no header, so its columns are taken to be {[cell for cell in header if cell]}. "
            "If its first row is one, name a column of it with --input-columns."
        )
        body: Iterable[Row] = chain(sample, rows)
    else:
        header, doubt = [cell.strip() for cell in sample[place]], _guess(sample, place, named)
        if place:
            logger.info(f"{name}: the {place} rows above the header {[cell for cell in header if cell]} are left out.")
        body = _without_header(name, chain(sample[place + 1 :], rows), header)
    if repeated := [cell for cell, count in Counter(header).items() if cell and count > 1]:
        raise A2TError(f"{name} has two columns named {repeated[0]!r}. Give it a header row of distinct names.")
    columns = gathered(name, _named_cells(name, body, header), "", filter(None, header))
    return Table(name, columns, headerless=place is None, doubt=doubt)


def named_header_place(rows: Grid, named: Collection[str]) -> int | None:
    """The first row that holds the name of a column, with no data above it."""
    certain, keys = _CERTAIN | set(map(_key, named)), _keys(rows)
    for place, row in enumerate(keys[:_TITLE_ROWS]):
        below = _below(keys, place)
        if len(cells := set(filter(None, row))) < 2:
            continue
        usual = {cell for i, cell in enumerate(row) if cell in _USUAL and cell not in _column(below, i)}
        if cells & certain or len(usual) > 1:
            return place
        rival = any(_filled(above) == len(cells) for above in keys[:place])
        if usual and not rival and not _has_prose(rows[place]):
            return place
        if _recurs(row, below):
            return None
    return None


def header_place(rows: Grid, named: Collection[str]) -> int | None:
    """None if the first row is data."""
    keys = _keys(rows)
    if {_key(name) for name in named if BY_PLACE.fullmatch(name)}.difference(*keys[:_TITLE_ROWS]):
        return None
    if (place := named_header_place(rows, named)) is not None:
        return place
    width = Counter(map(_filled, reversed(keys))).most_common(1)[0][0]
    # pandas leaves the first cell of its header empty.
    place = next(i for i, row in enumerate(keys) if _filled(row) + (not row[0] and width > 2) >= width)
    row, below = keys[place], _below(keys, place)
    if _is_numbered(row):
        return place
    if _recurs(row, below) or any(_NUMBER.fullmatch(cell) or cell in FAMILIAR_LABELS for cell in row):
        return None
    columns = filter(None, (_column(below, i) for i, cell in enumerate(row) if cell))
    # A word above numbers, or above a few labels that it is not one of, is their name.
    stands_out = any(all(map(_NUMBER.fullmatch, cells)) or 5 * len(set(cells)) <= len(cells) for cells in columns)
    return place if stands_out or not _has_prose(rows[place]) else None


def _guess(rows: Grid, place: int, named: Collection[str]) -> str:
    """Unless its names leave no doubt, a header may be a row of data."""
    keys = _keys(rows)
    row, cells = keys[place], set(keys[place])
    if cells & set(map(_key, named)) or (len(row) > 1 and _is_numbered(row)):
        return ""
    if (cells & _CERTAIN or len(cells & _USUAL) > 1) and not (_recurs(row, _below(keys, place)) or _has_prose(row)):
        return ""
    return (
        f"The row {[cell for cell in rows[place] if cell]!r:.200} is taken for a header. If it is data, name the "
        "columns by place, as in --input-columns column2 --label-column column1."
    )


def _uneven(rows: Grid) -> str:
    widths = sorted(set(map(len, rows)))
    if len(widths) == 1:
        return ""
    return (
        f"Its rows have from {widths[0]} to {widths[-1]} cells, so texts may be split. If they stand between other "
        'marks than ", give that one to --quote-char.'
    )


def _without_header(name: str, rows: Iterable[Row], header: Row) -> Iterator[Row]:
    """Files that were joined end to end repeat it."""
    keys, repeats = _keys([header])[0], 0
    for row in rows:
        if _key(row[0]) == keys[0] and _keys([row])[0] == keys:
            repeats += 1
        else:
            yield row
    if repeats:
        logger.info(f"{name}: rows that repeat the header ({repeats}) are left out.")


def _named_cells(name: str, rows: Iterable[Row], header: Row) -> Iterator[list[tuple[str, str]]]:
    """Cells under no name are pointed out, but for those on the left, where pandas puts its index."""
    named = {i for i, cell in enumerate(header) if cell and not cell.startswith("Unnamed: ")} or {len(header)}
    gap = next(i for i in range(min(named), len(header) + 2) if i not in named)
    spilled = []
    for number, row in enumerate(rows, 1):
        if any(row[gap:]) and any(cell.strip() for i, cell in enumerate(row[gap:], gap) if i not in named):
            spilled.append(number)
        yield [(column, cell) for column, cell in zip(header, row, strict=False) if column]
    if spilled:
        more = f" and {len(spilled) - 10:,} more" if len(spilled) > 10 else ""
        logger.warning(
            f"{name}: the rows {spilled[:10]}{more} run over into columns with no name, so their texts may be cut "
            "short. Put each text in one cell, or name those columns."
        )


def _made_up_header(rows: Grid, named: Collection[str]) -> list[str]:
    columns = {i: cells for i, cells in enumerate(zip_longest(*rows, fillvalue="")) if any(map(str.strip, cells))}
    longest = max(columns, key=lambda i: sum(map(len, columns[i])))
    texts = [i for i, cells in columns.items() if is_prose(cells)] or [longest]
    by_place = {i: f"column{i + 1}" for i in columns}
    names = dict(by_place)
    if len(texts) <= 2:
        names.update(zip(texts, ("text", "text_pair"), strict=False))
        if len(others := [i for i in columns if i not in texts]) == 1:
            names[others[0]] = "label"
    names.update({i: name for i, name in by_place.items() if name in map(_key, named)})
    return [names.get(i, "") for i in range(max(columns) + 1)]


def _is_numbered(row: Row) -> bool:
    return list(row) == [str(number) for number in range(len(row))]  # pandas' names for unnamed columns


def _has_prose(row: Row) -> bool:
    return any(is_prose([cell]) for cell in row)


def _below(keys: Grid, place: int) -> Grid:
    return [other for other in keys[place + 1 :] if other != keys[place]]


def _recurs(row: Row, below: Grid) -> bool:
    return any(any(compress(row, map(eq, row, other))) for other in below)


def _column(keys: Grid, place: int) -> list[str]:
    return [row[place] for row in keys if place < len(row) and row[place]]


def _filled(keys: Row) -> int:
    return len(keys) - keys.count("")


def _keys(rows: Grid) -> list[list[str]]:
    """Each row as it is compared: up to its last filled cell, in one letter case."""
    keys = [list(map(_key, row)) for row in rows]
    for row in keys:
        while len(row) > 1 and not row[-1]:
            row.pop()
    return keys


def _key(cell: str) -> str:
    # Where files were joined, a byte-order mark hides the quotation mark that opens a line.
    return (cell.strip("\ufeff\"'") if cell.startswith("\ufeff") else cell).strip()[:200].casefold()
