"""Reading any source of data as a `Table`: a file, a folder, a hub data set or an object in memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from textattack.datasets import Dataset

from textattack_a2t.data import objects
from textattack_a2t.data.class_folders import read_class_folder
from textattack_a2t.data.folders import read_split_folder
from textattack_a2t.data.formats import read_file
from textattack_a2t.data.split_names import TEST, Split
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError
from textattack_a2t.options.data import DataOptions

_NO_OPTIONS = DataOptions()


class HubDataset(NamedTuple):
    """A data set on the hub, as TextAttack writes it: name^subset^split, of which only the name is needed."""

    spec: str


def read_source(source: Any, split: Split = TEST, options: DataOptions = _NO_OPTIONS) -> Table:
    """Read a source, add the labels of `options.labels_from_file`, and check the limits on size."""
    table = _read(source, split, options)
    if options.labels_from_file:
        table = _with_labels(table, Path(options.labels_from_file).expanduser(), options)
    return table.checked()


def _read(source: Any, split: Split, options: DataOptions) -> Table:
    if isinstance(source, HubDataset):
        options.refuse_file_options()
        name, subset, own_split = [*source.spec.split("^"), "", ""][:3]
        if own_split and not isinstance(split, str):
            split = own_split
        return objects.read_hub(name, subset or None, split)
    if isinstance(source, Dataset):
        if options.labels_from_file:
            raise A2TError("A TextAttack data set has its own labels. Leave out --labels-from-file.")
        return objects.read_textattack_dataset(source)
    if not isinstance(source, str | Path):
        return objects.read_object(source, split)
    path = Path(source).expanduser()
    if not path.is_dir():
        return read_file(path, split, options)
    return (
        objects.read_saved_dataset(path, split)
        or read_class_folder(path, split, options)
        or read_split_folder(path, split, options)
    )


def _with_labels(table: Table, path: Path, options: DataOptions) -> Table:
    """Return the table with the labels of another file: one on each line, or a table that has the same rows."""
    other = read_file(path, TEST, replace(options, data_format="lines"))
    if other.size != table.size:
        raise A2TError(
            f"{table.name} has {table.size:,} rows, and {other.name} has {other.size:,}. "
            "Give --labels-from-file one label for each text, in the same order."
        )
    labels = other.columns
    if len(labels) == 1:
        labels = {objects.LABEL: next(iter(labels.values()))}
    shared = labels.keys() & table.columns.keys()
    if table.headerless:
        shared.discard(objects.LABEL)  # The name was only a guess.
    for column in shared:
        if list(map(str, labels[column])) != list(map(str, table.columns[column])):
            raise A2TError(
                f"{table.name} and {other.name} differ in their column {column!r}. Make them agree, or leave out "
                "--labels-from-file."
            )
    return replace(table.with_columns(labels), name=f"{table.name} with {other.name}")
