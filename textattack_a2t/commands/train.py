"""`textattack train`."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import textattack
from textattack.commands import train_model_command
from textattack.datasets import Dataset
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN, set_seed

from textattack_a2t import catalog
from textattack_a2t.assets.classifiers import model_location
from textattack_a2t.assets.models import loading
from textattack_a2t.commands import flags, inputs
from textattack_a2t.data import sources
from textattack_a2t.data.columns import find_columns
from textattack_a2t.data.dataset import TableDataset, classified, scored
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError
from textattack_a2t.training import models
from textattack_a2t.training.args import CHOICES, GAMMA, TrainingArgs
from textattack_a2t.training.augmentation import METHODS, augment
from textattack_a2t.training.checks import check_arguments
from textattack_a2t.training.output import AlreadyFinished, check_output_dir, replaced_by_a_run
from textattack_a2t.training.trainer import Trainer
from textattack_a2t.training.workers import Workers

_TRAIN: flags.Table = {
    "eval_dataset_from_file": {"metavar": "FILE", "help": "The rows that choose best_model."},
    "attack_from_file": {"metavar": "FILE", "help": "A Python file whose `attack(model_wrapper)` returns an Attack."},
    "augmentation": {"choices": METHODS, "help": "Add rewritten copies of a share, --gamma, of the training rows."},
    "translation_models": {"nargs": 2, "metavar": ("THERE", "BACK"), "help": "For back-translation. Left out: WMT19."},
    "gamma": {"type": float, "help": f"Adversarial examples an epoch, as a share of the rows. Left out: {GAMMA}."},
    "overwrite": {"action": "store_true", "help": "Replace a run that is already in the output folder."},
    "resume": {"action": "store_true", "help": "Go on with the run in the output folder, if there is one."},
    "adversarial_mode": {"choices": CHOICES["adversarial_mode"], "help": "Attack once an epoch, or in every batch."},
    "consistency_weight": {"type": float, "metavar": "WEIGHT", "help": "Of the online mode's KL term."},
    "metric_for_best_model": {"choices": CHOICES["metric_for_best_model"], "help": "Which validation accuracy."},
    "num_robust_eval_examples": {"type": int, "metavar": "N", "help": "Validation rows to attack for the robust one."},
    "mixed_precision": {"choices": CHOICES["mixed_precision"], "help": "Left out: as `accelerate launch` was told."},
    "gradient_checkpointing": {"action": "store_true", "help": "Recompute activations, to save memory."},
    "lora_rank": {"type": int, "metavar": "RANK", "help": "Train only the head and a LoRA adapter."},
}
_OUR_DEFAULTS = (
    "num_epochs",
    "num_warmup_steps",
    "per_device_train_batch_size",
    "num_train_adv_examples",
    "query_budget_train",
    "adversarial_mode",
    "consistency_weight",
    "metric_for_best_model",
    "num_robust_eval_examples",
)


@dataclass
class _Options(TrainingArgs, textattack.CommandLineTrainingArgs):
    eval_dataset_from_file: str | None = None
    attack_from_file: str | None = None
    augmentation: str | None = None
    translation_models: list[str] | None = None


class TrainModelCommand(train_model_command.TrainModelCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        ours = flags.take(args, flags.DATA, flags.ATTACK)
        options = flags.parsed(_Options, args)
        workers = Workers()  # This picks the process's own GPU, before anything is loaded onto one.
        build = _builder(options)
        _check(options)
        workers.on_main(lambda: check_output_dir(options))
        set_seed(options.random_seed)  # A Python file may shuffle its rows.
        train, evaluation, classes = _datasets(options, ours)
        set_seed(options.random_seed)  # A new head is drawn at random.
        if (name := options.model_name_or_path) in models.TEXTATTACK_MODELS:
            options.model_num_labels = classes.size
            with loading("word vectors of the model", name, "--model-name-or-path"):
                wrapper = options._create_model_from_args(options)
        else:
            wrapper = models.load_classifier(name, classes, options.model_max_length)
        if options.augmentation:
            train = workers.on_main(partial(_augmented, train, options, ours))
            ours["masked_lm"] = None  # It has been used, so its warning does not apply.
        attack = inputs.build_attack(lambda: build(wrapper), ours, train)
        try:
            Trainer(wrapper, options.task_type, attack, train, evaluation, options).train()
        except AlreadyFinished as finished:  # A job that restarts itself until it is done must be able to end.
            logger.info(str(finished))
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"To go on, run it again with --resume --output-dir {options.output_dir}") from None

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        train_model_command.TrainModelCommand.register_subcommand(main_parser)
        parser = flags.extend(main_parser, "train", TrainModelCommand(), {**_TRAIN, **flags.DATA, **flags.ATTACK})
        parser.set_defaults(**{name: getattr(TrainingArgs, name) for name in _OUR_DEFAULTS})


def _builder(options: _Options) -> Any:
    if options.attack and options.attack_from_file:
        raise A2TError("--attack and --attack-from-file both give the attack. Leave out one.")
    if file := options.attack_from_file:
        return lambda wrapper: inputs.attack_from_file(file, wrapper)
    return catalog.builder(options.attack, "--attack") if options.attack else lambda _: None


def _augmented(train: Dataset, options: _Options, ours: flags.Flags) -> Dataset:
    return augment(
        train,
        str(options.augmentation),
        gamma=GAMMA if options.gamma is None else options.gamma,
        random_seed=options.random_seed,
        attack_columns=ours["attack_columns"],
        masked_lm=ours["masked_lm"],
        translation_models=options.translation_models,
    )


def _check(options: _Options) -> None:
    attacking = bool(options.attack or options.attack_from_file)
    if options.task_type not in ("classification", "regression"):
        raise A2TError(f"--task-type is {options.task_type!r}. Give classification or regression.")
    if not options.dataset and not options.dataset_from_file:
        raise A2TError("There is no data. Give --dataset-from-file or --dataset.")
    if options.augmentation and attacking:
        raise A2TError("--augmentation is a baseline for training with --attack. Leave out one.")
    if options.translation_models and options.augmentation != "back-translation":
        raise A2TError("--translation-models is for --augmentation back-translation. Add that, or leave it out.")
    if options.gamma is not None and (not (attacking or options.augmentation) or options.adversarial_mode == "online"):
        logger.warning("--gamma has no effect without --attack or --augmentation, or in the online mode.")
    check_arguments(options, attacking=attacking)
    options.model_name_or_path = model_location(options.model_name_or_path)
    doomed = {path.resolve() for path in replaced_by_a_run(Path(options.output_dir))} if options.overwrite else set()
    for source in (options.model_name_or_path, options.dataset_from_file, options.eval_dataset_from_file):
        if source and doomed & {Path(source).resolve(), *Path(source).resolve().parents}:
            raise A2TError(
                f"--overwrite would delete {source}, which this run starts from. Choose another --output-dir."
            )


def _tables(options: _Options, hints: sources.Hints) -> tuple[Table | None, Table | None]:
    """The training rows, unless a Python file gives them, and the validation rows if there are any."""
    file, split, held_out = options.dataset_from_file, options.dataset_eval_split, None
    if options.eval_dataset_from_file:
        held_out = sources.read_source(options.eval_dataset_from_file, split or sources.VALIDATION, hints)
    if not file:
        table = inputs.hub_table(options.dataset, options.dataset_train_split, sources.TRAIN)
        return table, held_out or inputs.hub_table(options.dataset, split, [*sources.VALIDATION, "test"])
    if inputs.is_python(file):
        return None, held_out
    table = sources.read_source(file, options.dataset_train_split or sources.TRAIN, hints)
    if not held_out and (split or Path(file).is_dir()):
        with suppress(*(() if split else (sources.NoSuchSplit,))):
            held_out = sources.read_source(file, split or sources.VALIDATION, hints)
        if held_out and held_out.columns == table.columns:  # The folder holds only one data set.
            held_out = None
    return table, held_out


def _datasets(options: _Options, ours: flags.Flags) -> tuple[Dataset, Dataset | None, Classes]:
    regression = options.task_type == "regression"
    size = options.model_num_labels or (1 if regression else None)
    classes = models.starting_classes(options.model_name_or_path, size, ours["label_names"])
    table, held_out = _tables(options, flags.hints(ours))

    def labelled(table: Table, known: Classes | None) -> TableDataset:
        columns = find_columns(table, ours["input_columns"], ours["label_column"])
        return scored(table, columns) if regression else classified(table, columns, ours["label_names"], known)

    if table is None:
        if not held_out:
            inputs.refuse_data_flags(ours)
        file, _, prefix = options.dataset_from_file.partition(ARGS_SPLIT_TOKEN)
        module, evaluation = inputs.python_module(file), None
        train = inputs.variable(module, file, f"{prefix}train_dataset", Dataset)
        train = inputs.filtered(train, options.filter_train_by_labels)
        if not held_out:
            evaluation = inputs.variable(module, file, f"{prefix}eval_dataset", Dataset)
            evaluation = inputs.filtered(evaluation, options.filter_eval_by_labels)
    else:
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
