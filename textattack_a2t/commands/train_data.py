"""The rows that `textattack train` trains on, and those that choose its best epoch."""

import random
from contextlib import suppress
from pathlib import Path
from typing import Any

from textattack.datasets import Dataset
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.assets import python_files
from textattack_a2t.commands import flags, inputs
from textattack_a2t.data import sources
from textattack_a2t.data.columns import find_columns
from textattack_a2t.data.dataset import TableDataset, classified, scored, with_rows
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError
from textattack_a2t.training import models
from textattack_a2t.training.folder import check_inputs
from textattack_a2t.training.state import FIRST_REVISION

_MOST_HELD_OUT = 5000


def read(options: Any, ours: flags.Flags, revision: int) -> tuple[Dataset, Dataset | None, Classes]:
    regression = options.task_type == "regression"
    size = options.model_num_labels or (1 if regression else None)
    classes = models.starting_classes(options.model_name_or_path, size, ours["label_names"])
    table, held_out = _tables(options, flags.hints(ours), revision)
    check_inputs(options, [source.name for source in (table, held_out) if source])  # A folder's own choice of file.

    def labelled(table: Table, known: Classes | None) -> TableDataset:
        columns = find_columns(table, ours["input_columns"], ours["label_column"])
        return scored(table, columns) if regression else classified(table, columns, ours["label_names"], known)

    evaluation: Dataset | None = None
    if table is None:
        if not held_out or ours["labels_from_file"]:
            inputs.refuse_data_flags(ours)
        file, _, prefix = options.dataset_from_file.partition(ARGS_SPLIT_TOKEN)
        module = python_files.python_module(file)
        train = python_files.variable(module, file, f"{prefix}train_dataset", Dataset)
        if not held_out:
            evaluation = python_files.variable(module, file, f"{prefix}eval_dataset", Dataset)
    else:
        train = labelled(table, classes)
        classes = train.classes or classes
        if not held_out and not options.dataset_from_file:
            train, evaluation = _divided(train)
    classes = classes or Classes(2)
    if held_out:
        evaluation = labelled(held_out, classes)
        if len(evaluation.input_columns) != len(train.input_columns):
            raise A2TError(
                f"The training rows have the text columns {list(train.input_columns)}, and {held_out.name} has "
                f"{list(evaluation.input_columns)}. Name the ones to use with --input-columns."
            )
    if not regression:
        logger.info(f"Classes: {classes.names or list(range(classes.size or 0))}")
    train = inputs.filtered(train, options.filter_train_by_labels)
    return train, evaluation and inputs.filtered(evaluation, options.filter_eval_by_labels), classes


def _tables(options: Any, hints: sources.Hints, revision: int) -> tuple[Table | None, Table | None]:
    """The training rows, unless a Python file gives them, and the validation rows if there are any."""
    file, split, held_out = options.dataset_from_file, options.dataset_eval_split, None
    if split == "test":
        logger.warning("The test split chooses best_model, so that model's scores on it will be too high.")
    if options.eval_dataset_from_file:
        other = hints.for_other_file()
        held_out = sources.read_source(options.eval_dataset_from_file, split or sources.VALIDATION, other)
    if file and python_files.is_python(file):
        return None, held_out
    if file:
        table = sources.read_source(file, options.dataset_train_split or sources.TRAIN, hints)
    elif hints.labels_from_file:
        raise A2TError("--labels-from-file is for the texts of --dataset-from-file. Give that, or leave it out.")
    else:
        table = inputs.hub_table(options.dataset, options.dataset_train_split, sources.TRAIN)
    if held_out or (file and not split and not Path(file).is_dir()):
        return table, held_out
    if not file and revision == FIRST_REVISION:
        held_out = inputs.hub_table(options.dataset, split, [*sources.VALIDATION, "test"])
        if not split and held_out.name.endswith("(test)"):
            logger.warning("This run began by choosing best_model on the test split, and goes on so.")
        return table, held_out
    with suppress(*(() if split else (sources.NoSuchSplit,))):
        if file:
            held_out = sources.read_source(file, split or sources.VALIDATION, hints.for_other_file())
        else:
            held_out = inputs.hub_table(options.dataset, split, sources.VALIDATION)
    only_one = held_out and held_out.columns == table.columns and (file or not split)
    return table, None if only_one else held_out


def _divided(whole: TableDataset) -> tuple[TableDataset, TableDataset | None]:
    """The same rows whatever the seed, so that runs can be compared."""
    held = set(random.Random(0).sample(range(len(whole)), min(len(whole) // 10, _MOST_HELD_OUT)))
    if not held:
        return whole, None
    logger.info(f"There is no validation split, so {len(held)} training rows are held out to choose best_model.")
    train = [row for index, row in enumerate(whole._dataset) if index not in held]
    return with_rows(whole, train), with_rows(whole, [whole._dataset[index] for index in sorted(held)])
