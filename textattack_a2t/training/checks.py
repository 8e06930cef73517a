"""What must hold before a training run starts."""

import math
from importlib.util import find_spec
from numbers import Integral
from typing import Any

import textattack
import torch
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.assets.classifiers import require_peft
from textattack_a2t.components.diagnostics import announce_columns
from textattack_a2t.data.labels import classes_of
from textattack_a2t.errors import A2TError
from textattack_a2t.training.args import check_ranges
from textattack_a2t.training.online import check_online


def check_arguments(args: Any, *, attacking: bool) -> None:
    check_ranges(args)
    if attacking and args.num_clean_epochs >= args.num_epochs:
        raise A2TError(
            f"All {args.num_epochs} epochs are clean, so the attack would never run. "
            "Raise --num-epochs, or lower --num-clean-epochs."
        )
    if not attacking and (args.adversarial_mode == "online" or args.metric_for_best_model == "robust"):
        raise A2TError("--adversarial-mode online and --metric-for-best-model robust need an attack. Add --attack a2t.")
    if args.lora_rank:
        require_peft("--lora-rank")
    for asked, flag, package in ((args.log_to_tb, "tb", "tensorboard"), (args.log_to_wandb, "wandb", "wandb")):
        if asked and not find_spec(package):
            raise A2TError(f"--log-to-{flag} needs another package. Run `pip install {package}`.")


def check_trainer(trainer: textattack.Trainer, args: Any, processes: int) -> None:
    if not trainer.train_dataset:
        raise A2TError("There are no rows to train on. Give the Trainer a `train_dataset` with some.")
    check_arguments(args, attacking=trainer.attack is not None)
    _check_model(trainer, args, processes)
    if args.metric_for_best_model == "robust" and not trainer.eval_dataset:
        raise A2TError("--metric-for-best-model robust needs rows to attack. Give --eval-dataset-from-file.")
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


def _check_model(trainer: textattack.Trainer, args: Any, processes: int) -> None:
    model = trainer.model_wrapper.model
    if args.adversarial_mode == "online":
        check_online(trainer)
    if args.parallel and (processes > 1 or (args.adversarial_mode == "online" and torch.cuda.device_count() > 1)):
        raise A2TError("--parallel is for the paper's mode in one process. Use `accelerate launch` without it.")
    if args.parallel and trainer.attack and torch.cuda.device_count() > 1:
        logger.warning("--parallel spreads the training steps. To spread generation too, use `accelerate launch`.")
    if args.gradient_checkpointing and not getattr(model, "supports_gradient_checkpointing", False):
        raise A2TError(f"{type(model).__name__} has no gradient checkpointing. Leave out --gradient-checkpointing.")
    if args.lora_rank and (not hasattr(model, "base_model_prefix") or hasattr(model, "peft_config")):
        raise A2TError("--lora-rank needs a transformers model that has no adapter yet. Leave it out.")
    if args.mixed_precision == "fp16" and any(p.requires_grad and p.dtype != torch.float32 for p in model.parameters()):
        raise A2TError("--mixed-precision fp16 needs float32 weights. Load the model in float32, or use bf16.")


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
