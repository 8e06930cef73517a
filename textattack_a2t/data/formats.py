"""Telling a data file's format, and reading it with the reader for that."""

from pathlib import Path

from textattack_a2t.data import lines, objects, workbooks
from textattack_a2t.data.delimited import read_delimited
from textattack_a2t.data.files import UNREADABLE, ZIP_START, TextFile, read_bytes, read_start
from textattack_a2t.data.json_files import read_json
from textattack_a2t.data.split_names import Split
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.options.data import FORMATS, DataOptions

KINDS = "CSV, TSV, JSON or JSON Lines (each also .gz), Excel (.xlsx), Parquet or fastText"
_SEPARATORS = {"csv": ",", "tsv": "\t", "tab": "\t", "txt": "\t"}
_WORKBOOKS = ("xlsx", "xlsm")
_TABLE_SUFFIXES = ("csv", "tsv", "tab", "json", "jsonl", "ndjson", "parquet", *_WORKBOOKS)


def suffix_of(path: Path) -> str:
    """Return the end of a file's name in lower case, with no dot, and before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix[1:]


def is_table_file(path: Path) -> bool:
    """Return whether a file's name says that it holds a table. A `.txt` file may or may not."""
    return suffix_of(path) in _TABLE_SUFFIXES


def format_of(path: Path, options: DataOptions) -> str | None:
    """Return a file's format, or None. A name that says it is believed, since one flag serves all of a run's files."""
    if is_table_file(path):
        return suffix_of(path)
    if options.format:
        return options.format
    if options.labels_from_file:
        return "lines"
    if lines.is_fasttext(path):
        return "fasttext"
    return "txt" if suffix_of(path) == "txt" else None


def read_file(path: Path, split: Split, options: DataOptions) -> Table:
    """Read one data file. `split` chooses among a workbook's sheets or a JSON file's splits."""
    if not path.is_file():
        raise A2TError(f"There is no file {path}. Give the path of a data file: {KINDS}.")
    data_format = format_of(path, options)
    if data_format is None:
        raise A2TError(
            f"Cannot tell the format of {path} from its name. Give --data-format one of {', '.join(FORMATS)}."
        )
    try:
        return _read(path, data_format, split, options)
    except A2TError:
        raise
    except (*UNREADABLE, RecursionError, SyntaxError) as error:  # The last is that of broken XML.
        raise A2TError(f"Cannot read {path}: {brief(error)}. Repair it, or save it again as {KINDS}.") from error


def _read(path: Path, data_format: str, split: Split, options: DataOptions) -> Table:
    if data_format == "parquet":
        return objects.read_parquet(str(path), read_bytes(path))
    if data_format in _WORKBOOKS or read_start(path, len(ZIP_START)) == ZIP_START:
        return workbooks.read_workbook(str(path), read_bytes(path), split, options.named_columns)
    file = TextFile(path, options.encoding)
    if data_format == "lines":
        return lines.read_lines(file)
    if data_format == "fasttext":
        return lines.read_fasttext(file)
    if data_format in _SEPARATORS:
        return read_delimited(file, _SEPARATORS[data_format], options.named_columns, options.quote_char)
    return read_json(file, options.named_columns, split)
