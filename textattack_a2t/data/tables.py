"""Reading a file or a hub data set into columns, with no cell retyped or trimmed."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets
import pandas as pd

from textattack_a2t.errors import A2TError, brief

KINDS = "CSV, TSV, JSON or JSON Lines (each also .gz), or Parquet"
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet")
_GZIP = b"\x1f\x8b"


@dataclass
class Table:
    name: str
    columns: dict[str, Sequence[Any]]
    class_names: dict[str, list[str]] = field(default_factory=dict)  # For columns that number their classes.
    lines: Sequence[int] | None = None  # Where rows are lines of the file.

    def where(self, index: int) -> str:
        return f"{self.name}, line {self.lines[index]}" if self.lines else f"{self.name}, row {index + 1}"


def kind_of(path: str | Path) -> str | None:
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    return suffix if suffix in _SUFFIXES else None


def read_file(path: str | Path) -> Table:
    name, kind, file = str(path), kind_of(path), Path(path).expanduser()
    if not file.is_file():
        raise A2TError(f"There is no file {name}. Give the path of a data file: {KINDS}.")
    if kind is None:
        raise A2TError(f"Cannot tell the format of {name} from its name. Save it as {KINDS}.")
    try:
        content = file.read_bytes()
        content = gzip.decompress(content) if content.startswith(_GZIP) else content
        if kind == ".parquet":
            return _parquet(name, content)
        text = content.decode("utf-8-sig")
        if not text.strip():
            return Table(name, {})
        return _delimited(name, text, kind) if kind in (".csv", ".tsv") else _json(name, text)
    except A2TError:
        raise
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise A2TError(f"{name}, line {line} is not UTF-8. Save the file with that encoding.") from error
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise A2TError(f"Cannot read {name}: {brief(error)}. Repair it, or save it again as {KINDS}.") from error


def read_hub(name: str, subset: str | None, splits: Sequence[str]) -> Table:
    """The first of `splits` that the data set has."""
    try:
        found = datasets.load_dataset(name, subset)
    except (OSError, ValueError) as error:
        raise A2TError(
            f"Cannot load the data set {name!r}: {brief(error)}. Check its name, or use --dataset-from-file."
        ) from error
    split = next((split for split in splits if split in found), None)
    if split is None:
        raise A2TError(f"{name} has no split {' or '.join(map(repr, splits))}. Name one of {list(found)}.")
    return from_dataset(f"{name} ({split})", found[split])


def from_dataset(name: str, dataset: datasets.Dataset) -> Table:
    classes = {key: kind.names for key, kind in dataset.features.items() if isinstance(kind, datasets.ClassLabel)}
    return Table(name, dataset.to_dict(), classes)


def _parquet(name: str, content: bytes) -> Table:
    from pyarrow import parquet

    return from_dataset(name, datasets.Dataset(parquet.read_table(io.BytesIO(content))))


def _delimited(name: str, text: str, kind: str) -> Table:
    # With the header read as a row, a line with too many cells is an error, and not a silent index column.
    options: dict[str, Any] = {"header": None, "dtype": object, "na_filter": False}
    if kind == ".tsv":
        options.update(sep="\t", quoting=csv.QUOTE_MINIMAL if _is_quoted(text) else csv.QUOTE_NONE)
    frame = pd.read_csv(io.StringIO(text, newline=""), **options)
    header = [cell.strip() for cell in frame.iloc[0]]
    if repeated := [cell for cell in header if cell and header.count(cell) > 1]:
        raise A2TError(f"{name} has two columns named {repeated[0]!r}. Give it a header row of distinct names.")
    rows = frame.iloc[1:]
    rows = rows[(rows != "").any(axis=1)]
    return Table(name, {cell: rows[i].tolist() for i, cell in enumerate(header) if cell})


def _is_quoted(text: str) -> bool:
    """Spreadsheets quote a TSV's cells. In GLUE's files, a quotation mark is just a character."""
    limit = csv.field_size_limit(max(len(text), 1))
    try:
        rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True) if row]
    except csv.Error:
        return False
    finally:
        csv.field_size_limit(limit)
    # Two stray marks would swallow the lines between them into one cell.
    return len(set(map(len, rows))) == 1 and not any("\t" in cell and "\n" in cell for row in rows for cell in row)


def _json(name: str, text: str) -> Table:
    lines = None
    try:
        records = json.loads(text)
    except json.JSONDecodeError:
        if text.lstrip().startswith("["):
            raise
        numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        lines, records = [number for number, _ in numbered], [_json_line(name, *entry) for entry in numbered]
    if isinstance(records, dict):
        if records and all(isinstance(v, list) for v in records.values()) and len({*map(len, records.values())}) == 1:
            return Table(name, records)
        records = [records]
    table = Table(name, {}, lines=lines)
    for index, record in enumerate(records if isinstance(records, list) else [records]):
        if not isinstance(record, dict):
            raise A2TError(f'{table.where(index)} is not an object. Write each row as {{"text": "...", "label": 0}}.')
    for key in dict.fromkeys(key for record in records for key in record):
        table.columns[key] = [record.get(key) for record in records]
    return table


def _json_line(name: str, number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise A2TError(f"{name}, line {number} is not JSON: {error.msg}. Put one object on each line.") from error
