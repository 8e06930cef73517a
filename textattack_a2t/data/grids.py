"""Turning rows of cells, from a CSV file or a sheet, into a table with named columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, zip_longest

from textattack.shared import logger

from textattack_a2t.data.headers import Cells, Grid, cell_key, find_header, is_sure_header, row_keys
from textattack_a2t.data.table import Table, gather_columns, is_prose, listed
from textattack_a2t.errors import A2TError

SAMPLE_ROWS = 200
_LISTED_ROWS = 10


def is_filled(row: Cells) -> bool:
    """Return whether any cell of a row holds more than spaces."""
    return any(map(str.strip, row))


def table_of_grid(name: str, grid: Iterable[Cells], named: Collection[str]) -> Table:
    """Make a table of rows that may differ in length. `named` are the columns that the user has asked for.

    Blank rows, rows above the header, repeats of the header and columns with no name are left out.
    """
    rows = filter(is_filled, grid)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return Table(name, {})
    index = find_header(sample, named)
    body: Iterable[Cells]
    if index is None:
        header = _made_up_header(sample, named)
        doubt = _doubt_about_widths(sample)
        body = chain(sample, rows)
        logger.warning(
            f"{name} seems to have no header, so its columns are taken to be {listed(filter(None, header))}. "
            "If its first row is one, name a column of it with --input-columns."
        )
    else:
        header = [cell.strip() for cell in sample[index]]
        doubt = "" if is_sure_header(sample, index, named) else _doubt_about_header(sample[index])
        body = _without_repeats_of(header, chain(sample[index + 1 :], rows), name)
        if index:
            logger.info(f"{name}: the {index} rows above the header {listed(filter(None, header))} are left out.")
    repeated = [cell for cell, count in Counter(header).items() if cell and count > 1]
    if repeated:
        raise A2TError(f"{name} has two columns named {repeated[0]!r:.60}. Give it a header row of distinct names.")
    columns = gather_columns(name, _named_cells(name, body, header), "", filter(None, header))
    return Table(name, columns, headerless=index is None, doubt=doubt)


def _doubt_about_header(row: Cells) -> str:
    return (
        f"The row {listed(filter(None, row))} is taken for a header. If it is data, name the columns by position, "
        "as in --input-columns column2 --label-column column1."
    )


def _doubt_about_widths(rows: Grid) -> str:
    """Return a remark if rows differ in length, or else ""."""
    widths = sorted(set(map(len, rows)))
    if len(widths) == 1:
        return ""
    return (
        f"Its rows have from {widths[0]} to {widths[-1]} cells, so texts may be split. If they stand between other "
        "marks than double quotation marks, give that one to --quote-char."
    )


def _without_repeats_of(header: Cells, rows: Iterable[Cells], name: str) -> Iterator[Cells]:
    """Yield the rows that are not the header again, as in files that were joined end to end."""
    keys = row_keys(header)
    repeats = 0
    for row in rows:
        if cell_key(row[0]) == keys[0] and row_keys(row) == keys:
            repeats += 1
        else:
            yield row
    if repeats:
        logger.info(f"{name}: rows that repeat the header ({repeats}) are left out.")


def _named_cells(name: str, rows: Iterable[Cells], header: Cells) -> Iterator[list[tuple[str, str]]]:
    """Yield each row as (column, cell) pairs, and in the end warn of rows that had cells under no name."""
    named = {position for position, cell in enumerate(header) if cell and not cell.startswith("Unnamed: ")}
    # Cells to the left of every name are not warned of, since pandas puts its index there.
    first_gap = min(named, default=len(header) + 1)
    while first_gap in named:
        first_gap += 1
    spilled = []
    for number, row in enumerate(rows, 1):
        if any(row[position].strip() for position in range(first_gap, len(row)) if position not in named):
            spilled.append(number)
        yield [(column, cell) for column, cell in zip(header, row, strict=False) if column]
    if spilled:
        more = f" and {len(spilled) - _LISTED_ROWS:,} more" if len(spilled) > _LISTED_ROWS else ""
        logger.warning(
            f"{name}: the rows {spilled[:_LISTED_ROWS]}{more} run over into columns with no name, so their texts may "
            "be cut short. Put each text in one cell, or name those columns."
        )


def _made_up_header(rows: Grid, named: Collection[str]) -> list[str]:
    """Name the columns of a file with no header: `text`, `text_pair` and `label` if that is plain, else by position."""
    columns = {position: cells for position, cells in enumerate(zip_longest(*rows, fillvalue="")) if is_filled(cells)}
    longest = max(columns, key=lambda position: sum(map(len, columns[position])))
    texts = [position for position, cells in columns.items() if is_prose(cells)] or [longest]
    others = [position for position in columns if position not in texts]
    guesses: dict[int, str] = {}
    if len(texts) <= 2:
        guesses.update(zip(texts, ("text", "text_pair"), strict=False))
        if len(others) == 1:
            guesses[others[0]] = "label"
    asked = set(map(cell_key, named))
    header = [""] * (max(columns) + 1)
    for position in columns:
        by_position = f"column{position + 1}"
        header[position] = by_position if by_position in asked else guesses.get(position, by_position)
    return header
