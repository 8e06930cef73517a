"""A folder that holds a file, or numbered shards, for each split."""

import re
from pathlib import Path
from typing import Any

from textattack_a2t.data.formats import format_of, read_file
from textattack_a2t.data.split_names import TEST, Split, choose_split
from textattack_a2t.data.table import Table, listed
from textattack_a2t.errors import A2TError
from textattack_a2t.options.data import DataOptions

_SHARD_NUMBER = re.compile(r"\d+-of-\d+[^.]*|(?<=part-)\d+|^\d+(?=\.)")


def visible_entries(folder: Path) -> list[Path]:
    """Return what a folder holds, by name, but for hidden files and those that editors and archivers leave."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~", "__")))


def words_of(name: str) -> list[str]:
    """Return the words in a file's name or path, in lower case."""
    return re.split(r"[\W_\d]+", name.lower())


def read_split_folder(folder: Path, split: Split, options: DataOptions) -> Table:
    """Read the file that is named after the split, or lies in a subfolder that is. Shards are joined."""
    labels_file = Path(options.labels_from_file).expanduser().resolve() if options.labels_from_file else None
    splits: dict[str, list[Path]] = {}
    for entry in visible_entries(folder):
        for file in visible_entries(entry) if entry.is_dir() else [entry]:
            if file.is_file() and format_of(file, options) and file.resolve() != labels_file:
                splits.setdefault(_split_of(file.relative_to(folder), split), []).append(file)
    files = choose_split(str(folder), splits, split)
    if len({file.with_name(_SHARD_NUMBER.sub("#", file.name)) for file in files}) > 1:
        raise A2TError(
            f"{folder} has several files for one split: {listed(file.relative_to(folder) for file in files)}. Name one "
            "file, and if another holds its labels, give that to --labels-from-file."
        )
    tables = [read_file(file, split, options) for file in files]
    if any(table.columns.keys() != tables[0].columns.keys() for table in tables):
        names = listed(file.name for file in files)
        raise A2TError(f"The files {names} in {folder} have different columns. Name one file.")
    return _joined(tables)


def _split_of(file: Path, wanted: Split) -> str:
    """Return the split that a file's path names, or else the file's own name.

    A split that is asked for in full, such as validation_matched, comes before the usual word within it.
    """
    names = [_SHARD_NUMBER.sub("", part).partition(".")[0].rstrip("-_").lower() for part in file.parts]
    if isinstance(wanted, str) and wanted.lower() not in TEST and wanted.lower() in names:
        return wanted
    usual = [word for word in words_of(str(file)) if word in TEST]
    return usual[0] if usual else file.name.partition(".")[0]


def _joined(shards: list[Table]) -> Table:
    first = shards[0]
    if len(shards) == 1:
        return first
    columns: dict[str, Any] = {}
    for column in first.columns:
        columns[column] = [cell for shard in shards for cell in shard.columns[column]]
    return Table(f"{first.name} and {len(shards) - 1} more", columns, first.class_names, doubt=first.doubt)
