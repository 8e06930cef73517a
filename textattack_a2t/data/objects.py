"""Tables from the objects of pandas, `datasets` and TextAttack, and from what those libraries load.

pandas and `datasets` are slow to import, and a run on a CSV file needs neither.
"""

import io
from pathlib import Path
from typing import Any

from textattack.datasets import Dataset

from textattack_a2t.data.files import check_size
from textattack_a2t.data.split_names import Split, choose_split
from textattack_a2t.data.table import DATA_FRAME, DATA_SET, Table, check_shape
from textattack_a2t.errors import A2TError, brief

LABEL = "label"


def read_object(source: Any, split: Split) -> Table:
    """Read a data frame, or a data set or dictionary of splits of `datasets`."""
    import pandas as pd

    if isinstance(source, pd.DataFrame):
        return _from_frame(source)

    import datasets

    if isinstance(source, datasets.DatasetDict):
        source = choose_split(DATA_SET, source, split)
    if not isinstance(source, datasets.Dataset):
        raise A2TError(f"Cannot read data from a {type(source).__name__}. Give a path, a DataFrame or a Dataset.")
    return _from_dataset(DATA_SET, source)


def read_textattack_dataset(source: Dataset) -> Table:
    """Read a TextAttack data set. Its labels go in the column `LABEL`."""
    examples = [source[index] for index in range(len(source))]
    table = Table(DATA_SET, {}, inputs=tuple(source.input_columns))
    for column in source.input_columns:
        table.columns[column] = [texts[column] for texts, _ in examples]
    table.columns[LABEL] = [label for _, label in examples]
    if source.label_names:
        table.class_names[LABEL] = list(source.label_names)
    return table


def read_hub(name: str, subset: str | None, split: Split) -> Table:
    """Read one split of a data set on the hub."""
    import datasets

    try:
        found = datasets.load_dataset(name, subset)
    except (OSError, ValueError, RuntimeError) as error:
        raise A2TError(
            f"Cannot load the data set {name!r}: {brief(error)}. Check its name, or use --dataset-from-file."
        ) from error
    chosen = choose_split(name, {key: key for key in found}, split)
    return _from_dataset(f"{name} ({chosen})", found[chosen])


def read_saved_dataset(folder: Path, split: Split) -> Table | None:
    """Read a folder that `datasets` wrote with `save_to_disk`. Return None for any other folder."""
    if not (folder / "dataset_dict.json").is_file() and not (folder / "dataset_info.json").is_file():
        return None
    import datasets

    try:
        saved = datasets.load_from_disk(folder)
    except OSError:
        return None  # It has data files beside the description, as a hub repository does.
    if isinstance(saved, datasets.DatasetDict):
        saved = choose_split(str(folder), saved, split)
    return _from_dataset(str(folder), saved)


def read_parquet(name: str, content: bytes) -> Table:
    """Read a Parquet file, with the names of its classes if `datasets` wrote it."""
    import datasets
    from pyarrow import parquet

    file = parquet.ParquetFile(io.BytesIO(content))
    check_shape(name, file.metadata.num_rows, file.metadata.num_columns)
    check_size(name, sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)))
    # A value that repeats is stored once, so the stated size can be far too low.
    size = 0
    for batch in file.iter_batches(batch_size=64):
        size += batch.nbytes
        check_size(name, size)
    return _from_dataset(name, datasets.Dataset(file.read()))


def _from_dataset(name: str, dataset: Any) -> Table:
    import datasets

    check_shape(name, len(dataset), dataset.num_columns)
    class_names = {}
    for column, feature in dataset.features.items():
        item = getattr(feature, "feature", feature)  # A list of labels keeps their names in its items' type.
        if isinstance(item, datasets.ClassLabel):
            class_names[column] = item.names
    return Table(name, dataset.to_dict(), class_names)


def _from_frame(frame: Any) -> Table:
    check_shape(DATA_FRAME, *frame.shape)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise A2TError(f"{DATA_FRAME} has two columns named {repeated!r}. Rename one.")
    cells = frame.astype(object).where(frame.notna(), None)
    return Table(DATA_FRAME, {str(column): cells[column].tolist() for column in cells})
