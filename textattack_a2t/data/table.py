"""Columns of cells, as every source of data gives them."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from textattack_a2t import limits
from textattack_a2t.errors import A2TError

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
BY_PLACE = re.compile(r"column\d+", re.IGNORECASE)  # The names of columns that have no header.
FAMILIAR_LABELS = ("negative", "positive", "neutral", "entailment", "contradiction")
DATA_SET, DATA_FRAME = "The data set", "The data frame"  # The names of tables that come from no file.


@dataclass
class Sparse(Sequence[Any]):
    """A column that some rows lack. It takes memory only for the cells that are there."""

    cells: dict[int, Any]
    size: int
    blank: Any

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Any]:
        return (self.cells.get(index, self.blank) for index in range(self.size))

    def __getitem__(self, index: Any) -> Any:
        at = range(self.size)[index]
        return [self[one] for one in at] if isinstance(at, range) else self.cells.get(at, self.blank)


@dataclass
class Table:
    name: str
    columns: dict[str, Sequence[Any]]
    class_names: dict[str, list[str]] = field(default_factory=dict)  # For columns that number their classes.
    lines: Sequence[int] | None = None  # Where rows are lines of the file.
    places: Sequence[int] | None = None  # Where rows came from another table.
    inputs: tuple[str, ...] = ()  # Where the text columns are known.
    headerless: bool = False  # Then its columns' names are guesses.
    doubt: str = ""  # What was guessed in reading it, and the flag that settles that.

    @property
    def size(self) -> int:
        return max(map(len, self.columns.values()), default=0)

    def where(self, index: int) -> str:
        return f"{self.name}, line {self.lines[index]}" if self.lines else f"{self.name}, row {index + 1}"

    def checked(self) -> "Table":
        check_shape(self.name, self.size, len(self.columns))
        for column, cells in self.columns.items():
            for index, cell in cells.cells.items() if isinstance(cells, Sparse) else enumerate(cells):
                if isinstance(cell, str | bytes) and len(cell) > limits.CELL_CHARACTERS:
                    raise A2TError(
                        f"{self.where(index)}: {column!r} is over the limit of {limits.CELL_CHARACTERS:,} characters "
                        "a cell. Shorten it, or look for a quotation mark that is not closed."
                    )
        return self


def gathered(
    name: str, rows: Iterable[Iterable[tuple[str, Any]]], blank: Any, known: Iterable[str] = ()
) -> dict[str, Sequence[Any]]:
    """Columns from a stream of rows, each of which gives its cells with their columns' names."""
    found: dict[str, tuple[array[int], list[Any]]] = defaultdict(lambda: (array("I"), []))
    found.update((column, (array("I"), [])) for column in known)  # In this order, and even if no row has them.
    size = 0
    for size, row in enumerate(rows, 1):
        for column, cell in row:
            places, cells = found[column]
            places.append(size - 1)
            cells.append(cell)
        check_shape(name, size, len(found))
    return {
        column: cells if len(cells) == size else Sparse(dict(zip(places, cells, strict=True)), size, blank)
        for column, (places, cells) in found.items()
    }


def counted(rows: Iterable[object]) -> int:
    """Only until they are past the limit. Rows are counted before any is kept, so that a refusal takes no memory."""
    return sum(1 for _ in islice(rows, limits.TABLE_ROWS + 2))


def check_shape(name: str, rows: int, columns: int) -> None:
    if rows > limits.TABLE_ROWS or columns > limits.TABLE_COLUMNS:
        raise A2TError(
            f"{name} is over the limit of {limits.TABLE_ROWS:,} rows and {limits.TABLE_COLUMNS:,} columns. "
            "Use a part of it."
        )


def is_prose(cells: Sequence[object]) -> bool:
    return 2 * sum(isinstance(cell, str) and len(cell.split(None, 2)) > 2 for cell in cells) > len(cells)
