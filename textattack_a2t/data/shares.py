"""Labels that are shares of votes, such as 0.8 where four of five annotators called a text toxic."""

from collections.abc import Sequence
from typing import Any

from textattack_a2t.data.cells import is_list, is_share, number_of
from textattack_a2t.data.columns import ColumnRoles
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError


def cut_shares(table: Table, roles: ColumnRoles, threshold: float) -> Table:
    """Return the table with each share in its label columns made 1 if it reaches `threshold`, and 0 if not."""
    cut: dict[str, Sequence[Any]] = {}
    for column in [roles.label] if roles.label else roles.marks:
        cells = table.columns[column]
        for index, cell in enumerate(cells):
            if not is_list(cell) and number_of(cell) > 1:
                raise A2TError(
                    f"{table.where(index)}: {column!r} is {cell!r:.60}, and --label-threshold is for shares from 0 "
                    "to 1. Correct the row, or leave the flag out."
                )
        cut[column] = [int(number_of(cell) >= threshold) if _is_from_0_to_1(cell) else cell for cell in cells]
    return table.with_columns(cut)


def _is_from_0_to_1(cell: Any) -> bool:
    return not is_list(cell) and 0 <= number_of(cell) <= 1


def refuse_shares(table: Table, column: str, *, commas_join: bool = False) -> None:
    """Refuse a column of labels whose numbers all lie from 0 to 1, and are not all whole.

    If `commas_join`, a cell such as 0,2 is two class numbers and not a share.
    """
    cells = table.columns[column]
    shares = (index for index, cell in enumerate(cells) if is_share(cell) and not (commas_join and "," in str(cell)))
    index = next(shares, None)
    if index is not None and not any(number_of(cell) > 1 for cell in cells):
        raise A2TError(
            f"{table.where(index)}: {column!r} is {cells[index]!r:.60}, so its labels seem to be shares of votes, and "
            "not classes. To count a share of a half or more as yes, give --label-threshold 0.5."
        )
