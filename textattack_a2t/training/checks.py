"""What must hold before a training run starts."""

from importlib.util import find_spec

import textattack
import torch
import transformers
from textattack.constraints.pre_transformation import MaxModificationRate, MaxNumWordsModified
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.assets.checkpoints import check_chat_templates
from textattack_a2t.attacks.components.constraints import SamePartOfSpeech, SentenceSimilarity
from textattack_a2t.bridge.diagnostics import announce_columns
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.splits import in_order_of
from textattack_a2t.engine.victims.transformer import is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.models.classifiers import require_peft
from textattack_a2t.training.adapters import base_of
from textattack_a2t.training.args import TrainingArgs, check_ranges
from textattack_a2t.training.identity import name_of
from textattack_a2t.training.modes import check_mode
from textattack_a2t.training.rows import examples_of, label_width, with_plain_labels
from textattack_a2t.training.steps import FastSteps

PAPER_SIMILARITY = 0.9


def check_arguments(args: TrainingArgs, *, attacking: bool) -> None:
    """Refuse settings that contradict each other, or that need a package which is not installed."""
    check_ranges(args)
    if attacking and args.num_clean_epochs >= args.num_epochs:
        raise A2TError(
            f"All {args.num_epochs} epochs are clean, so the attack would never run. "
            "Raise --num-epochs, or lower --num-clean-epochs."
        )
    if not attacking and (args.adversarial_mode != "paper" or args.metric_for_best_model == "robust"):
        raise A2TError("--adversarial-mode and --metric-for-best-model robust need an attack. Add --attack a2t.")
    if args.lora_rank:
        require_peft("--lora-rank")
    for asked, flag, package in ((args.log_to_tb, "tb", "tensorboard"), (args.log_to_wandb, "wandb", "wandb")):
        if asked and not find_spec(package):
            raise A2TError(f"--log-to-{flag} needs another package. Run `pip install {package}`.")


def check_trainer(trainer: FastSteps, args: TrainingArgs, processes: int) -> None:
    """Refuse a trainer that cannot run. Give its data sets plain labels, and their columns one order."""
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
    if trainer.task_type == "classification":
        _check_multi_label(trainer, args)
        trainer.train_dataset = _checked("training", trainer.train_dataset, trainer)
        trainer.eval_dataset = trainer.eval_dataset and _checked("evaluation", trainer.eval_dataset, trainer)
    if trainer.eval_dataset:
        trainer.eval_dataset = in_order_of(trainer.train_dataset, trainer.eval_dataset)


def _check_model(trainer: FastSteps, args: TrainingArgs, processes: int) -> None:
    """Refuse a model that these settings cannot train."""
    model = trainer.model_wrapper.model
    if args.adversarial_mode != "paper":
        check_mode(trainer, args)
        _warn_of_unused_constraints(trainer.attack, args)
    check_chat_templates(trainer.model_wrapper.tokenizer, name_of(model))
    kinds = {kind.__module__ for module in model.modules() for kind in type(module).__mro__}
    if any(kind.startswith(("torch.distributed.fsdp", "deepspeed.")) for kind in kinds):
        raise A2TError("The model is under FSDP or DeepSpeed, and each process needs all of it. Give the plain model.")
    if args.parallel and (processes > 1 or (args.adversarial_mode != "paper" and torch.cuda.device_count() > 1)):
        raise A2TError("--parallel is for the paper's mode in one process. Use `accelerate launch` without it.")
    if args.parallel and trainer.attack and torch.cuda.device_count() > 1:
        logger.warning("--parallel spreads the training steps. To spread generation too, use `accelerate launch`.")
    is_pretrained = isinstance(base_of(model), transformers.PreTrainedModel)
    if args.gradient_checkpointing and not (is_pretrained and model.supports_gradient_checkpointing):
        raise A2TError(f"{type(model).__name__} has no gradient checkpointing. Leave out --gradient-checkpointing.")
    if args.lora_rank and (not is_pretrained or hasattr(model, "peft_config")):
        raise A2TError("--lora-rank needs a transformers model that has no adapter yet. Leave it out.")
    if args.mixed_precision == "fp16" and any(p.requires_grad and p.dtype != torch.float32 for p in model.parameters()):
        raise A2TError("--mixed-precision fp16 needs float32 weights. Load the model in float32, or use bf16.")


def _warn_of_unused_constraints(attack: textattack.Attack, args: TrainingArgs) -> None:
    """Name the constraints on a finished text, which a mode that runs no search never asks."""
    unused = [
        c for c in attack.pre_transformation_constraints if isinstance(c, MaxModificationRate | MaxNumWordsModified)
    ]
    unused += [c for c in attack.constraints if type(c) not in (SamePartOfSpeech, SentenceSimilarity)]
    names = [type(constraint).__name__ for constraint in unused]
    limits = {c.min_similarity for c in attack.constraints if isinstance(c, SentenceSimilarity)}
    if limits - {PAPER_SIMILARITY}:
        names.append("--min-similarity")
    if names:
        warn_of_unused_limits(args.adversarial_mode, names)


def warn_of_unused_limits(mode: str, names: list[str]) -> None:
    """Say that the online or broad mode does not apply these limits."""
    logger.warning(
        f"The {mode} mode does not hold its swaps to {' or '.join(names)}. "
        "For that, train with --adversarial-mode paper."
    )


def _check_multi_label(trainer: FastSteps, args: TrainingArgs) -> None:
    """Refuse sets of labels that do not fit the model. A model that does not say its kind becomes multi-label."""
    wrapper = trainer.model_wrapper
    width = label_width(trainer.train_dataset)
    if not (width or trainer.is_multi_label):
        return
    if not is_transformer(wrapper.model, wrapper.tokenizer):
        raise A2TError("Multi-label training needs a transformers model. Give one, or give each row one class.")
    if args.parallel and torch.cuda.device_count() > 1:
        raise A2TError("--parallel is for models that pick one class. Use `accelerate launch` without it.")
    if trainer.is_multi_label:
        return
    config = wrapper.model.config
    names = trainer.train_dataset.label_names
    # An attack has been built for the model as it is.
    if trainer.attack or config.num_labels != width or config.problem_type:
        raise A2TError(
            f"The rows have {width} labels each, and the model picks one of {config.num_labels} classes. "
            f'Load it with problem_type="multi_label_classification" and num_labels={width}.'
        )
    config.problem_type = "multi_label_classification"
    if names and len(names) == width and not classes_of(config).names:
        config.id2label = dict(enumerate(names))
        config.label2id = {name: number for number, name in enumerate(names)}


def _checked(name: str, dataset: Dataset, trainer: FastSteps) -> Dataset:
    """Return a data set with plain labels, and warn if they are all the same."""
    size = classes_of(trainer.model_wrapper).size
    dataset = with_plain_labels(name, dataset, size, multi_label=trainer.is_multi_label)
    if len({label for _, label in examples_of(dataset)}) == 1:
        logger.warning(f"Every row of the {name} set has the label {dataset[0][1]}.")
    return dataset
