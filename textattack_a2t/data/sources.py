"""Files, folders of splits, hub data sets and objects in memory, each as a `Table` with no cell retyped or trimmed."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import datasets
import pandas as pd

from textattack_a2t.data.delimited import read_delimited
from textattack_a2t.data.files import UNREADABLE, TextFile, check_size, read_bytes, read_start
from textattack_a2t.data.grids import table_of_grid
from textattack_a2t.data.records import read_json
from textattack_a2t.data.table import DATA_FRAME, DATA_SET, Table, check_shape, counted
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.options.data import DataOptions

T = TypeVar("T")

KINDS = "CSV, TSV, JSON or JSON Lines (each also .gz), Excel (.xlsx) or Parquet"
TRAIN, VALIDATION = ("train",), ("dev", "eval", "validation", "valid", "val")
TEST = ("test", *VALIDATION, *TRAIN)
_DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_SHARD = re.compile(r"\d+-of-\d+[^.]*|(?<=part-)\d+|^\d+(?=\.)")
_SUFFIXES = (*_DELIMITED, ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")
_LINES = ".lines"  # A text on each line, which no file's name says.
FORMATS = ", ".join(kind[1:] for kind in (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", _LINES))


Hints = DataOptions


class HubDataset(NamedTuple):
    """A data set on the hub, as TextAttack writes it: name^subset^split, of which only the name is needed."""

    spec: str


class NoSuchSplit(A2TError):
    pass


def read_source(source: Any, split: str | Sequence[str] = TEST, hints: Hints | None = None) -> Table:
    """`split` chooses among the splits of a folder, workbook or JSON file: that one, or the first that exists."""
    hints = hints or Hints()
    table = _read(source, split, hints)
    return (_with_labels(table, Path(hints.labels_from_file), hints) if hints.labels_from_file else table).checked()


def read_hub(name: str, subset: str | None, split: str | Sequence[str]) -> Table:
    try:
        found = datasets.load_dataset(name, subset)
    except (OSError, ValueError, RuntimeError) as error:
        raise A2TError(
            f"Cannot load the data set {name!r}: {brief(error)}. Check its name, or use --dataset-from-file."
        ) from error
    chosen = _choose(name, {key: key for key in found}, split)
    return _from_dataset(f"{name} ({chosen})", found[chosen]).checked()


def _read(source: Any, split: str | Sequence[str], hints: Hints) -> Table:
    if isinstance(source, HubDataset):
        hints.refuse_file_options()
        name, subset, own_split = [*source.spec.split("^"), "", ""][:3]
        return read_hub(name, subset or None, split if isinstance(split, str) else own_split or split)
    if isinstance(source, datasets.DatasetDict):
        source = _choose(DATA_SET, source, split)
    if isinstance(source, datasets.Dataset):
        return _from_dataset(DATA_SET, source)
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    if not isinstance(source, str | Path):
        raise A2TError(f"Cannot read data from a {type(source).__name__}. Give a path, a DataFrame or a Dataset.")
    path = Path(source).expanduser()
    return _read_folder(path, split, hints) if path.is_dir() else _read_file(path, split, hints)


def _with_labels(table: Table, path: Path, hints: Hints) -> Table:
    other = _read_file(path.expanduser(), TEST, replace(hints, data_format=_LINES[1:]))
    labels = {"label": next(iter(other.columns.values()))} if len(other.columns) == 1 else other.columns
    if other.size != table.size:
        raise A2TError(
            f"{table.name} has {table.size:,} rows, and {other.name} has {other.size:,}. "
            "Give --labels-from-file one label for each text, in the same order."
        )
    for column in labels.keys() & table.columns.keys() - ({"label"} if table.headerless else set()):
        if list(map(str, labels[column])) != list(map(str, table.columns[column])):
            raise A2TError(
                f"{table.name} and {other.name} differ in their column {column!r}. Make them agree, or leave out "
                "--labels-from-file."
            )
    table.columns.update(labels)
    table.name = f"{table.name} with {other.name}"
    return table


def _kind_of(path: Path, hints: Hints) -> str | None:
    """A name that says the format is believed, since one flag serves all of a command's files."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _SUFFIXES and suffix != ".txt":
        return suffix
    if hints.data_format or hints.labels_from_file:
        return f".{hints.format}" if hints.data_format else _LINES
    return suffix if suffix == ".txt" else None


def _read_file(path: Path, split: str | Sequence[str], hints: Hints) -> Table:
    name, kind = str(path), _kind_of(path, hints)
    if not path.is_file():
        raise A2TError(f"There is no file {name}. Give the path of a data file: {KINDS}.")
    if kind is None:
        raise A2TError(f"Cannot tell the format of {name} from its name. Give --data-format one of {FORMATS}.")
    try:
        if kind == ".parquet":
            return _parquet(name, read_bytes(path))
        if kind in (".xlsx", ".xlsm") or read_start(path) == b"PK\x03\x04":
            return _workbook(name, read_bytes(path), split, hints)
        file = TextFile(path, hints.encoding)
        if kind == _LINES:
            check_shape(name, counted(file), 1)
            texts = [line.rstrip("\r\n") for line in file]
            return Table(name, {"text": texts}, lines=range(1, len(texts) + 1))
        if kind in _DELIMITED:
            return read_delimited(file, _DELIMITED[kind], hints.named_columns, hints.quote_char)
        return read_json(file, hints.named_columns, partial(_choose, name, split=split))
    except A2TError:
        raise
    except (*UNREADABLE, RecursionError, SyntaxError) as error:  # The last is that of broken XML.
        raise A2TError(f"Cannot read {name}: {brief(error)}. Repair it, or save it again as {KINDS}.") from error


def _workbook(name: str, content: bytes, split: str | Sequence[str], hints: Hints) -> Table:
    from textattack_a2t.data.workbooks import read_sheets

    sheets = read_sheets(name, content)
    if len(sheets) <= 1:
        return table_of_grid(name, next(iter(sheets.values()), []), hints.named_columns)
    title = _choose(name, {title: title for title in sheets}, split)
    return table_of_grid(f"{name} ({title})", sheets[title], hints.named_columns)


def _read_folder(folder: Path, split: str | Sequence[str], hints: Hints) -> Table:
    if (folder / "dataset_dict.json").is_file() or (folder / "dataset_info.json").is_file():
        try:
            saved = datasets.load_from_disk(folder)
        except OSError:
            pass  # Its files are beside the description, as in a hub repository.
        else:
            return _from_dataset(str(folder), _choose(str(folder), saved, split) if isinstance(saved, dict) else saved)
    splits: dict[str, list[Path]] = {}
    labels = hints.labels_from_file and Path(hints.labels_from_file).expanduser().resolve()
    for file in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        parts = file.relative_to(folder).parts
        hidden = any(part.startswith((".", "~", "__")) for part in parts)
        if file.is_file() and _kind_of(file, hints) and not hidden and file.resolve() != labels:
            splits.setdefault(_split_of(parts, split), []).append(file)
    files = _choose(str(folder), splits, split)
    if len({file.with_name(_SHARD.sub("#", file.name)) for file in files}) > 1:
        listed = [str(file.relative_to(folder)) for file in files]
        raise A2TError(
            f"{folder} has several files for one split: {listed}. Name one file, and if another holds its labels, "
            "give that to --labels-from-file."
        )
    first, *rest = (_read_file(file, split, hints) for file in files)
    if any(table.columns.keys() != first.columns.keys() for table in rest):
        raise A2TError(f"The files {[file.name for file in files]} in {folder} have different columns. Name one file.")
    columns: dict[str, Any] = {key: [c for t in (first, *rest) for c in t.columns[key]] for key in first.columns}
    return Table(f"{first.name} and {len(rest)} more", columns, first.class_names, doubt=first.doubt) if rest else first


def _split_of(parts: tuple[str, ...], wanted: str | Sequence[str]) -> str:
    """A name that is asked for in full, such as validation_matched, comes before the usual word within it."""
    names = [_SHARD.sub("", part).partition(".")[0].rstrip("-_").lower() for part in parts]
    if isinstance(wanted, str) and wanted.lower() not in TEST and wanted.lower() in names:
        return wanted
    named = [word for word in re.split(r"[\W_\d]+", "/".join(parts).lower()) if word in TEST]
    return named[0] if named else parts[-1].partition(".")[0]


def _choose(name: str, parts: Mapping[str, T], split: str | Sequence[str]) -> T:
    wanted = [split] if isinstance(split, str) else list(split)
    by_name = {key.strip().casefold(): part for key, part in parts.items()}
    for key in wanted:
        if key.casefold() in by_name:
            return by_name[key.casefold()]
    if len(parts) == 1 and not isinstance(split, str) and "train" in wanted and not by_name.keys() & set(TEST):
        return next(iter(parts.values()))
    if not parts:
        raise NoSuchSplit(f"{name} holds no data. Give a file ({KINDS}), or --data-format.")
    raise NoSuchSplit(f"{name} has no split {wanted[0]!r}. Name one of {list(parts)} as the split.")


def _from_dataset(name: str, dataset: datasets.Dataset) -> Table:
    check_shape(name, len(dataset), dataset.num_columns)
    kinds = {key: getattr(kind, "feature", kind) for key, kind in dataset.features.items()}  # Of a list, its items'.
    classes = {key: kind.names for key, kind in kinds.items() if isinstance(kind, datasets.ClassLabel)}
    return Table(name, dataset.to_dict(), classes)


def _from_frame(frame: pd.DataFrame) -> Table:
    name = DATA_FRAME
    check_shape(name, *frame.shape)
    if frame.columns.has_duplicates:
        raise A2TError(f"{name} has two columns named {frame.columns[frame.columns.duplicated()][0]!r}. Rename one.")
    cells = frame.astype(object).where(frame.notna(), None)
    return Table(name, {str(column): cells[column].tolist() for column in cells})


def _parquet(name: str, content: bytes) -> Table:
    from pyarrow import parquet

    file = parquet.ParquetFile(io.BytesIO(content))
    check_shape(name, file.metadata.num_rows, file.metadata.num_columns)
    check_size(name, sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)))
    # A value that repeats is stored once, so the stated size can be far too low.
    size = 0
    for batch in file.iter_batches(batch_size=64):
        check_size(name, size := size + batch.nbytes)
    return _from_dataset(name, datasets.Dataset(file.read()))
