"""Files, folders of splits, hub data sets and objects in memory, each as a `Table` with no cell retyped or trimmed."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import datasets
import pandas as pd

from textattack_a2t.data.delimited import read_delimited
from textattack_a2t.data.files import UNREADABLE, check_size, decode, read_bytes
from textattack_a2t.data.grids import table_of_grid
from textattack_a2t.data.records import read_json
from textattack_a2t.data.table import DATA_FRAME, DATA_SET, Table, check_shape
from textattack_a2t.errors import A2TError, brief

T = TypeVar("T")

KINDS = "CSV, TSV, JSON or JSON Lines (each also .gz), Excel (.xlsx) or Parquet"
TRAIN, VALIDATION = ("train",), ("dev", "eval", "validation", "valid", "val")
TEST = ("test", *VALIDATION, *TRAIN)
_DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_SHARD = re.compile(r"\d+-of-\d+[^.]*|(?<=part-)\d+|^\d+(?=\.)")
_SUFFIXES = (*_DELIMITED, ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")


class Hints(NamedTuple):
    """What the user has said of a file."""

    encoding: str | None = None
    columns: tuple[str, ...] = ()
    data_format: str | None = None
    quote_char: str | None = None
    labels_from_file: str | Path | None = None

    @classmethod
    def of(
        cls,
        encoding: str | None,
        inputs: str | Sequence[str] | None,
        label: str | None,
        *,
        data_format: str | None = None,
        quote_char: str | None = None,
        labels_from_file: str | Path | None = None,
    ) -> "Hints":
        columns = tuple(filter(None, [*([inputs] if isinstance(inputs, str) else inputs or ()), label]))
        return cls(encoding, columns, data_format, quote_char, labels_from_file)

    def for_other_file(self) -> "Hints":
        """Without what is particular to the main file."""
        return self._replace(labels_from_file=None)


class NoSuchSplit(A2TError):
    pass


def read_source(source: Any, split: str | Sequence[str] = TEST, hints: Hints | None = None) -> Table:
    """`split` chooses among a folder's splits or a workbook's sheets: that one, or the first of these that exists."""
    if isinstance(source, datasets.DatasetDict):
        source = _choose(DATA_SET, source, split)
    if isinstance(source, datasets.Dataset):
        return _from_dataset(DATA_SET, source).checked()
    if isinstance(source, pd.DataFrame):
        return _from_frame(source).checked()
    if not isinstance(source, str | Path):
        raise A2TError(f"Cannot read data from a {type(source).__name__}. Give a path, a DataFrame or a Dataset.")
    path, hints = Path(source).expanduser(), hints or Hints()
    return (_read_folder(path, split, hints) if path.is_dir() else _read_file(path, split, hints)).checked()


def read_hub(name: str, subset: str | None, split: str | Sequence[str]) -> Table:
    try:
        found = datasets.load_dataset(name, subset)
    except (OSError, ValueError, RuntimeError) as error:
        raise A2TError(
            f"Cannot load the data set {name!r}: {brief(error)}. Check its name, or use --dataset-from-file."
        ) from error
    chosen = _choose(name, {key: key for key in found}, split)
    return _from_dataset(f"{name} ({chosen})", found[chosen]).checked()


def _kind_of(path: Path) -> str | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in _SUFFIXES else None


def _read_file(path: Path, split: str | Sequence[str], hints: Hints) -> Table:
    name, kind = str(path), _kind_of(path)
    if not path.is_file():
        raise A2TError(f"There is no file {name}. Give the path of a data file: {KINDS}.")
    if kind is None:
        raise A2TError(f"Cannot tell the format of {name} from its name. Save it as {KINDS}.")
    try:
        content = read_bytes(path)
        if kind == ".parquet":
            return _parquet(name, content)
        if kind in (".xlsx", ".xlsm") or content.startswith(b"PK\x03\x04"):
            return _workbook(name, content, split, hints)
        text = decode(name, content, hints.encoding)
        if not text.strip():
            return Table(name, {})
        return (
            read_delimited(name, text, _DELIMITED[kind], hints.columns) if kind in _DELIMITED else read_json(name, text)
        )
    except A2TError:
        raise
    except (*UNREADABLE, RecursionError, SyntaxError) as error:  # The last is that of broken XML.
        raise A2TError(f"Cannot read {name}: {brief(error)}. Repair it, or save it again as {KINDS}.") from error


def _workbook(name: str, content: bytes, split: str | Sequence[str], hints: Hints) -> Table:
    from textattack_a2t.data.workbooks import read_sheets

    sheets = read_sheets(name, content)
    if len(sheets) <= 1:
        return table_of_grid(name, next(iter(sheets.values()), []), hints.columns)
    title = _choose(name, {title: title for title in sheets}, split)
    return table_of_grid(f"{name} ({title})", sheets[title], hints.columns)


def _read_folder(folder: Path, split: str | Sequence[str], hints: Hints) -> Table:
    if (folder / "dataset_dict.json").is_file() or (folder / "dataset_info.json").is_file():
        try:
            saved = datasets.load_from_disk(folder)
        except OSError:
            pass  # Its files are beside the description, as in a hub repository.
        else:
            return _from_dataset(str(folder), _choose(str(folder), saved, split) if isinstance(saved, dict) else saved)
    splits: dict[str, list[Path]] = {}
    for file in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        parts = file.relative_to(folder).parts
        if file.is_file() and _kind_of(file) and not any(part.startswith((".", "~", "__")) for part in parts):
            splits.setdefault(_split_of(parts, split), []).append(file)
    files = _choose(str(folder), splits, split)
    if len({file.with_name(_SHARD.sub("#", file.name)) for file in files}) > 1:
        listed = [str(file.relative_to(folder)) for file in files]
        raise A2TError(f"{folder} has several files for one split: {listed}. Name one file.")
    first, *rest = (_read_file(file, split, hints) for file in files)
    if any(table.columns.keys() != first.columns.keys() for table in rest):
        raise A2TError(f"The files {[file.name for file in files]} in {folder} have different columns. Name one file.")
    columns: dict[str, Any] = {key: [c for t in (first, *rest) for c in t.columns[key]] for key in first.columns}
    return Table(f"{first.name} and {len(rest)} more", columns, first.class_names) if rest else first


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
        raise NoSuchSplit(f"{name} holds no data. Give a file: {KINDS}.")
    raise NoSuchSplit(f"{name} has no split {wanted[0]!r}. Name one of {list(parts)} as the split.")


def _from_dataset(name: str, dataset: datasets.Dataset) -> Table:
    check_shape(name, len(dataset), dataset.num_columns)
    classes = {key: kind.names for key, kind in dataset.features.items() if isinstance(kind, datasets.ClassLabel)}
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
