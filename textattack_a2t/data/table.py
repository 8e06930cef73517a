"""Columns of cells, as every source of data gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
FAMILIAR_LABELS = ("negative", "positive", "neutral", "entailment", "contradiction")
DATA_SET, DATA_FRAME = "The data set", "The data frame"  # The names of tables that come from no file.


@dataclass
class Table:
    name: str
    columns: dict[str, Sequence[Any]]
    class_names: dict[str, list[str]] = field(default_factory=dict)  # For columns that number their classes.
    lines: Sequence[int] | None = None  # Where rows are lines of the file.
    places: Sequence[int] | None = None  # Where rows came from another table.
    inputs: tuple[str, ...] = ()  # Where the text columns are known.

    def where(self, index: int) -> str:
        return f"{self.name}, line {self.lines[index]}" if self.lines else f"{self.name}, row {index + 1}"

    def checked(self) -> "Table":
        check_shape(self.name, max(map(len, self.columns.values()), default=0), len(self.columns))
        for column, cells in self.columns.items():
            for index, cell in enumerate(cells):
                if isinstance(cell, str | bytes) and len(cell) > limits.CELL_CHARACTERS:
                    raise A2TError(
                        f"{self.where(index)}: {column!r} is over the limit of {limits.CELL_CHARACTERS:,} characters "
                        "a cell. Shorten it, or look for a quotation mark that is not closed."
                    )
        return self


def check_shape(name: str, rows: int, columns: int) -> None:
    if rows > limits.TABLE_ROWS or columns > limits.TABLE_COLUMNS:
        raise A2TError(
            f"{name} is over the limit of {limits.TABLE_ROWS:,} rows and {limits.TABLE_COLUMNS:,} columns. "
            "Use a part of it."
        )


def is_prose(cells: Sequence[object]) -> bool:
    return 2 * sum(isinstance(cell, str) and len(cell.split(None, 2)) > 2 for cell in cells) > len(cells)
