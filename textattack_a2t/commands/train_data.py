"""The rows that `textattack train` trains on, and those that choose its best epoch."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import textattack
from textattack.datasets import Dataset
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.assets import python_files
from textattack_a2t.commands.inputs import filtered
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.rows import Rows, load_rows
from textattack_a2t.data.sources import HubDataset
from textattack_a2t.data.split_names import TRAIN, VALIDATION
from textattack_a2t.data.splits import find_validation_rows, hold_out_rows
from textattack_a2t.errors import A2TError
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import flag, switch
from textattack_a2t.training import folder, models
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.augmentation import METHODS


@dataclass
class CommandArgs(TrainingArgs, textattack.CommandLineTrainingArgs):
    """The training arguments, and the flags that name a run's model, data and attack."""

    eval_dataset_from_file: str | None = flag("FILE", "Choose best_model on the rows of this file.")
    attack_from_file: str | None = flag("FILE", "Train on the Attack that this Python file's `attack(model)` returns.")
    multi_label: bool | None = switch(
        "Any number of a classifier's labels may hold, though its config does not say so."
    )
    augmentation: str | None = flag(
        None, "Add rewritten copies of a share of the training rows, which --gamma sets.", choices=METHODS
    )
    translation_models: list[str] | None = flag(
        "MODEL", "The two models for back-translation, there and back. The default is WMT19's pair.", nargs=2
    )


class TrainingData(NamedTuple):
    """A run's rows, with their labels as numbers of these classes."""

    training: Dataset
    evaluation: Dataset | None
    classes: Classes


def read(args: CommandArgs, options: DataOptions, *, may_hold_out: bool) -> TrainingData:
    """Read and check the run's rows. If `may_hold_out`, a hub data set with no validation split gives up a tenth."""
    size = args.model_num_labels or (1 if args.task_type == "regression" else None)
    classes = models.starting_classes(args.model_name_or_path, size, options.label_names)
    if classes and args.multi_label:
        classes = classes._replace(multi_label=True)
    if args.dataset_eval_split == "test":
        logger.warning("The test split chooses best_model, so that model's scores on it will be too high.")
    if args.dataset_from_file and python_files.is_python(args.dataset_from_file):
        data = _from_python(args, options, classes or Classes(2))
    else:
        data = _from_table(args, options, classes, may_hold_out)
    if args.task_type != "regression":
        logger.info(f"Classes: {data.classes.names or list(range(data.classes.size or 0))}")
    return TrainingData(
        filtered(data.training, args.filter_train_by_labels),
        filtered(data.evaluation, args.filter_eval_by_labels) if data.evaluation else None,
        data.classes,
    )


def _from_table(args: CommandArgs, options: DataOptions, classes: Classes | None, may_hold_out: bool) -> TrainingData:
    """Read the rows of a data file, a folder of splits or a hub data set."""
    if options.labels_from_file and not args.dataset_from_file:
        raise A2TError("--labels-from-file is for the texts of --dataset-from-file. Give that, or leave it out.")
    source = args.dataset_from_file or HubDataset(args.dataset)
    rows = load_rows(source, options, split=args.dataset_train_split or TRAIN)
    validation = find_validation_rows(rows, source, file=args.eval_dataset_from_file, split=args.dataset_eval_split)
    training = _labelled(args, rows, classes)
    classes = training.classes or classes or Classes(2)
    if validation:
        return TrainingData(training, _labelled(args, validation, classes), classes)
    if args.dataset_from_file or not may_hold_out:
        return TrainingData(training, None, classes)
    training, held = hold_out_rows(training)
    if held:
        logger.info(f"There is no validation split, so {len(held)} training rows are held out to choose best_model.")
    return TrainingData(training, held, classes)


def _from_python(args: CommandArgs, options: DataOptions, classes: Classes) -> TrainingData:
    """Take the rows of a Python file's `train_dataset`, and its `eval_dataset` unless a file gives those."""
    if not args.eval_dataset_from_file or options.labels_from_file:
        options.refuse_any()
    file, _, prefix = args.dataset_from_file.partition(ARGS_SPLIT_TOKEN)
    module = python_files.python_module(file)
    training = python_files.variable(module, file, f"{prefix}train_dataset", Dataset)
    if not args.eval_dataset_from_file:
        return TrainingData(training, python_files.variable(module, file, f"{prefix}eval_dataset", Dataset), classes)
    validation = load_rows(args.eval_dataset_from_file, options, split=args.dataset_eval_split or VALIDATION)
    if len(validation.input_columns) != len(training.input_columns):
        raise A2TError(
            f"The training rows have the text columns {list(training.input_columns)}, and {validation.name} has "
            f"{list(validation.input_columns)}. Name the ones to use with --input-columns."
        )
    return TrainingData(training, _labelled(args, validation, classes), classes)


def _labelled(args: CommandArgs, rows: Rows, classes: Classes | None) -> TableDataset:
    """Return the rows with their classes or targets, unless their file is one that the run would replace."""
    folder.check_inputs(folder.run_files(Path(args.output_dir)), [rows.name])
    return rows.scored() if args.task_type == "regression" else rows.labelled(classes)
