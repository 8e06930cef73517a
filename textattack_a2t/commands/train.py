"""`textattack train`."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import textattack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.commands import train_model_command
from textattack.datasets import Dataset
from textattack.shared import logger
from textattack.shared.utils import set_seed

from textattack_a2t.commands import flags, inputs
from textattack_a2t.data.columns import find_columns
from textattack_a2t.data.dataset import TableDataset, classified, scored
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.tables import Table, read_file
from textattack_a2t.errors import A2TError
from textattack_a2t.training import models
from textattack_a2t.training.args import GAMMA, TrainingArgs
from textattack_a2t.training.checks import check_arguments
from textattack_a2t.training.output import check_output_dir
from textattack_a2t.training.trainer import Trainer

_TRAIN: dict[str, dict[str, Any]] = {
    "eval_dataset_from_file": {"metavar": "FILE", "help": "The rows that choose best_model."},
    "gamma": {"type": float, "help": f"Adversarial examples an epoch, as a share of the rows. Left out: {GAMMA}."},
    "overwrite": {"action": "store_true", "help": "Replace a model that is already in the output folder."},
}
_OUR_DEFAULTS = (
    "num_epochs",
    "num_warmup_steps",
    "per_device_train_batch_size",
    "num_train_adv_examples",
    "query_budget_train",
)


@dataclass
class _Options(TrainingArgs, textattack.CommandLineTrainingArgs):
    eval_dataset_from_file: str | None = None


class TrainModelCommand(train_model_command.TrainModelCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        ours = flags.take(args, flags.DATA, flags.ATTACK)
        options = flags.parsed(_Options, args)
        _check(options)
        train, evaluation, classes = _datasets(options, ours)
        set_seed(options.random_seed)  # A new head is drawn at random.
        if options.model_name_or_path in models.TEXTATTACK_MODELS:
            options.model_num_labels = classes.size
            wrapper = options._create_model_from_args(options)
        else:
            wrapper = models.load_classifier(options.model_name_or_path, classes, options.model_max_length)
        attack = inputs.build_attack(lambda: options._create_attack_from_args(options, wrapper), ours, train)
        Trainer(wrapper, options.task_type, attack, train, evaluation, options).train()

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        train_model_command.TrainModelCommand.register_subcommand(main_parser)
        parser = flags.extend(main_parser, "train", TrainModelCommand(), {**_TRAIN, **flags.DATA, **flags.ATTACK})
        parser.set_defaults(**{name: getattr(TrainingArgs, name) for name in _OUR_DEFAULTS})


def _check(options: _Options) -> None:
    if options.attack is not None and options.attack not in ATTACK_RECIPE_NAMES:
        raise A2TError(f"There is no recipe {options.attack!r}. Give --attack one of {sorted(ATTACK_RECIPE_NAMES)}.")
    if options.task_type not in ("classification", "regression"):
        raise A2TError(f"--task-type is {options.task_type!r}. Give classification or regression.")
    if not options.dataset and not options.dataset_from_file:
        raise A2TError("There is no data. Give --dataset-from-file or --dataset.")
    if options.gamma is not None and options.attack is None:
        logger.warning("--gamma has no effect without --attack: every epoch will be clean.")
    check_arguments(options, attacking=options.attack is not None)
    check_output_dir(options)


def _datasets(options: _Options, ours: flags.Flags) -> tuple[Dataset, Dataset | None, Classes]:
    regression = options.task_type == "regression"
    size = options.model_num_labels or (1 if regression else None)
    classes = models.starting_classes(options.model_name_or_path, size, ours["label_names"])
    held_out = read_file(options.eval_dataset_from_file) if options.eval_dataset_from_file else None

    def labelled(table: Table, known: Classes | None) -> TableDataset:
        columns = find_columns(table, ours["input_columns"], ours["label_column"])
        return scored(table, columns) if regression else classified(table, columns, ours["label_names"], known)

    if options.dataset_from_file and inputs.is_python(options.dataset_from_file):
        if not held_out:
            inputs.refuse_data_flags(ours)
        inputs.require_file(options.dataset_from_file)
        train, evaluation = options._create_dataset_from_args(options)
    else:
        if options.dataset_from_file:
            table = read_file(options.dataset_from_file)
        else:
            table = inputs.hub_table(options.dataset, options.dataset_train_split, ["train"])
            splits = ["dev", "eval", "validation", "test"]
            held_out = held_out or inputs.hub_table(options.dataset, options.dataset_eval_split, splits)
        train, evaluation = inputs.filtered(labelled(table, classes), options.filter_train_by_labels), None
        classes = train.classes or classes
    classes = classes or Classes(2)
    if held_out:
        evaluation = inputs.filtered(labelled(held_out, classes), options.filter_eval_by_labels)
        if len(evaluation.input_columns) != len(train.input_columns):
            raise A2TError(
                f"The training rows have the text columns {list(train.input_columns)}, and {held_out.name} has "
                f"{list(evaluation.input_columns)}. Name the ones to use with --input-columns."
            )
    if not regression:
        logger.info(f"Classes: {classes.names or list(range(classes.size or 0))}")
    return train, evaluation, classes
