"""What must hold before a training run starts."""

import math
from importlib.util import find_spec
from numbers import Integral

import textattack
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.components.diagnostics import announce_columns
from textattack_a2t.data.labels import classes_of
from textattack_a2t.errors import A2TError
from textattack_a2t.training.args import check_ranges


def check_arguments(args: textattack.TrainingArgs, *, attacking: bool) -> None:
    check_ranges(args)
    if attacking and args.num_clean_epochs >= args.num_epochs:
        raise A2TError(
            f"All {args.num_epochs} epochs are clean, so the attack would never run. "
            "Raise --num-epochs, or lower --num-clean-epochs."
        )
    for asked, flag, package in ((args.log_to_tb, "tb", "tensorboard"), (args.log_to_wandb, "wandb", "wandb")):
        if asked and not find_spec(package):
            raise A2TError(f"--log-to-{flag} needs another package. Run `pip install {package}`.")


def check_trainer(trainer: textattack.Trainer) -> None:
    if not trainer.train_dataset:
        raise A2TError("There are no rows to train on. Give the Trainer a `train_dataset` with some.")
    check_arguments(trainer.training_args, attacking=trainer.attack is not None)
    if trainer.attack is not None:
        if trainer.attack.goal_function.model.model is not trainer.model_wrapper.model:
            logger.warning("The attack's victim is another model, so its examples will not follow this one's weights.")
        announce_columns(trainer.attack, trainer.train_dataset)
    if not trainer.eval_dataset:
        logger.warning("There is no evaluation set, so best_model will be the last epoch's.")
    for name, dataset in (("training", trainer.train_dataset), ("evaluation", trainer.eval_dataset)):
        if dataset and trainer.task_type == "classification":
            labels = _checked_labels(name, dataset, classes_of(trainer.model_wrapper).size)
            if len(labels) == 1:
                logger.warning(f"Every row of the {name} set has the label {labels.pop()}.")


def _checked_labels(name: str, dataset: Dataset, classes: int | None) -> set[Integral]:
    labels = set()
    for index in range(len(dataset)):
        columns, label = dataset[index]
        row = f"The {name} row at index {index}"
        if missing := [column for column, text in columns.items() if not isinstance(text, str)]:
            raise A2TError(f"{row} has no text for its {missing[0]!r}. Give it one, or leave the row out.")
        if not isinstance(label, Integral) or not 0 <= int(label) < (classes or math.inf):
            valid = f"0 to {classes - 1}" if classes else "integers from 0"
            raise A2TError(
                f"{row} has the label {label!r}, and the model's are {valid}. "
                "Correct the row, or give the model more classes with --model-num-labels."
            )
        labels.add(label)
    return labels
