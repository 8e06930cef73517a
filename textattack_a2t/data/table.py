"""Columns of cells, as every source of data gives them."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from textattack_a2t import limits
from textattack_a2t.errors import A2TError

# The usual names of columns, the likeliest first.
LABEL_COLUMNS = ("label", "labels", "gold_label", "gold", "class", "target", "sentiment", "polarity", "category")
INPUT_COLUMNS = (
    ("premise", "hypothesis"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("text1", "text2"),
    ("text_a", "text_b"),
    ("text", "text_pair"),
    ("text",),
    ("sentence",),
    ("review",),
)
USUAL_COLUMNS = {*LABEL_COLUMNS, *(name for names in INPUT_COLUMNS for name in names)}
BY_POSITION = re.compile(r"column\d+", re.IGNORECASE)  # The names of columns that have no header.
FAMILIAR_LABELS = ("negative", "positive", "neutral", "entailment", "contradiction")

# The names of tables that come from no file.
DATA_SET = "The data set"
DATA_FRAME = "The data frame"

_LIST_CHARACTERS = 300
_ITEM_CHARACTERS = 60


@dataclass
class SparseColumn(Sequence[Any]):
    """A column that some rows lack. It takes memory only for the cells that are there, and gives `blank` for others."""

    cells: dict[int, Any]
    size: int
    blank: Any

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Any]:
        return (self.cells.get(index, self.blank) for index in range(self.size))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self.cells.get(one, self.blank) for one in range(self.size)[index]]
        return self.cells.get(range(self.size)[index], self.blank)


@dataclass
class Table:
    """Named columns of cells, with no cell retyped or trimmed."""

    name: str
    columns: dict[str, Sequence[Any]]
    class_names: dict[str, list[str]] = field(default_factory=dict)  # For columns that number their classes.
    lines: Sequence[int] | None = None  # Each row's line, where rows are lines of the file.
    origins: Sequence[str] | None = None  # Each row's file, where rows come from many.
    source_indices: Sequence[int] | None = None  # Each row's index in the table that it was taken from.
    inputs: tuple[str, ...] = ()  # The text columns, where they are known.
    headerless: bool = False  # Then its columns' names are guesses.
    doubt: str = ""  # What was guessed in reading it, and the flag that settles that.

    @property
    def size(self) -> int:
        """The number of rows."""
        return max(map(len, self.columns.values()), default=0)

    def where(self, index: int) -> str:
        """Return a row's file and its line or number, for a message."""
        if self.origins:
            return self.origins[index]
        if self.lines:
            return f"{self.name}, line {self.lines[index]}"
        return f"{self.name}, row {index + 1}"

    def find(self, name: str) -> str | None:
        """Return the column of this name, or else one whose name differs only in case and outer spaces."""
        if name in self.columns:
            return name
        wanted = name.strip().casefold()
        return next((column for column in self.columns if column.strip().casefold() == wanted), None)

    def with_columns(self, columns: dict[str, Sequence[Any]]) -> "Table":
        """Return a table that has these columns too, in place of any of the same names."""
        return replace(self, columns={**self.columns, **columns})

    def checked(self) -> "Table":
        """Return this table, unless it or one of its cells is over a limit."""
        check_shape(self.name, self.size, len(self.columns))
        for column, cells in self.columns.items():
            present = cells.cells.items() if isinstance(cells, SparseColumn) else enumerate(cells)
            for index, cell in present:
                if isinstance(cell, str | bytes) and len(cell) > limits.CELL_CHARACTERS:
                    raise A2TError(
                        f"{self.where(index)}: {column!r} is over the limit of {limits.CELL_CHARACTERS:,} characters "
                        "a cell. Shorten it, or look for a quotation mark that is not closed."
                    )
        return self


def gather_columns(
    name: str, rows: Iterable[Iterable[tuple[str, Any]]], blank: Any, known: Iterable[str] = ()
) -> dict[str, Sequence[Any]]:
    """Turn a stream of rows, each of (column, cell) pairs, into columns. The `known` ones come first, even if empty."""
    found: dict[str, tuple[array[int], list[Any]]] = defaultdict(lambda: (array("I"), []))
    for column in known:
        found[column] = (array("I"), [])
    size = 0
    for row in rows:
        for column, cell in row:
            indices, cells = found[column]
            indices.append(size)
            cells.append(cell)
        size += 1
        check_shape(name, size, len(found))
    return {
        column: cells if len(cells) == size else SparseColumn(dict(zip(indices, cells, strict=True)), size, blank)
        for column, (indices, cells) in found.items()
    }


def count_rows(rows: Iterable[object]) -> int:
    """Count rows without keeping them, and only until they are past the limit, so that a refusal takes no memory."""
    return sum(1 for _ in islice(rows, limits.TABLE_ROWS + 2))


def check_shape(name: str, rows: int, columns: int) -> None:
    """Refuse a table that has more rows or columns than the limits."""
    if rows > limits.TABLE_ROWS or columns > limits.TABLE_COLUMNS:
        raise A2TError(
            f"{name} is over the limit of {limits.TABLE_ROWS:,} rows and {limits.TABLE_COLUMNS:,} columns. "
            "Use a part of it."
        )


def is_prose(cells: Sequence[object]) -> bool:
    """Return whether most of the cells are strings of three words or more."""
    sentences = sum(isinstance(cell, str) and len(cell.split(None, 2)) > 2 for cell in cells)
    return 2 * sentences > len(cells)


def listed(items: Iterable[object]) -> str:
    """Return a list of names for a message: as many as fit in a few lines, and then how many more there are."""
    names = [str(item) for item in items]
    shown: list[str] = []
    for name in names:
        if len(str(shown)) > _LIST_CHARACTERS:
            return f"{shown} and {len(names) - len(shown):,} more"
        shown.append(name if len(name) <= _ITEM_CHARACTERS else name[:_ITEM_CHARACTERS] + "…")
    return str(shown)
