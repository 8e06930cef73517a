"""`textattack train`."""

from argparse import Namespace
from dataclasses import dataclass
from functools import partial
from typing import Any

import textattack
from textattack.commands import train_model_command
from textattack.datasets import Dataset
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN, set_seed

from textattack_a2t.assets import python_files
from textattack_a2t.assets.models import loading
from textattack_a2t.attacks import catalog
from textattack_a2t.commands import flags, inputs, train_data
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.models.classifiers import model_location
from textattack_a2t.training import models
from textattack_a2t.training.args import CHOICES, GAMMA, TrainingArgs
from textattack_a2t.training.augmentation import METHODS, augment
from textattack_a2t.training.broad import KINDS
from textattack_a2t.training.checks import check_arguments
from textattack_a2t.training.folder import AlreadyFinished, check_inputs, check_output_dir
from textattack_a2t.training.state import revision_of
from textattack_a2t.training.trainer import Trainer
from textattack_a2t.training.workers import Workers

FLAGS: flags.Table = {
    "eval_dataset_from_file": {"metavar": "FILE", "help": "The rows that choose best_model."},
    "attack_from_file": {"metavar": "FILE", "help": "A Python file whose `attack(model_wrapper)` returns an Attack."},
    "augmentation": {"choices": METHODS, "help": "Add rewritten copies of a share, --gamma, of the training rows."},
    "translation_models": {"nargs": 2, "metavar": ("THERE", "BACK"), "help": "For back-translation. Left out: WMT19."},
    "gamma": {"type": float, "help": f"Adversarial examples an epoch, as a share of the rows. Left out: {GAMMA}."},
    "overwrite": {"action": "store_true", "help": "Replace a run that is already in the output folder."},
    "resume": {"action": "store_true", "help": "Go on with the run in the output folder, if there is one."},
    "adversarial_mode": {"choices": CHOICES["adversarial_mode"], "help": "Attack once an epoch, or in every batch."},
    "consistency_weight": {"type": float, "metavar": "WEIGHT", "help": "Of the KL term, in every batch."},
    "max_clean_cost": {"type": float, "metavar": "POINTS", "help": "What the broad mode may lose. Left out: 2."},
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
    "max_clean_cost",
    "metric_for_best_model",
    "num_robust_eval_examples",
)


@dataclass
class _Options(TrainingArgs, textattack.CommandLineTrainingArgs):
    eval_dataset_from_file: str | None = None
    attack_from_file: str | None = None
    augmentation: str | None = None
    translation_models: list[str] | None = None
    min_similarity: float | None = None


class TrainModelCommand(train_model_command.TrainModelCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        ours = flags.take(args, flags.DATA, flags.ATTACK)
        options = flags.parsed(_Options, args)
        options.min_similarity = ours["min_similarity"]
        workers = Workers()  # This picks the process's own GPU, before anything is loaded onto one.
        build = _builder(options)
        _check(options)
        workers.on_main(lambda: check_inputs(options, _sources(options, ours)))
        workers.on_main(lambda: check_output_dir(options))
        set_seed(options.random_seed)  # A Python file may shuffle its rows.
        train, evaluation, classes = train_data.read(options, ours, workers.on_main(lambda: revision_of(options)))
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
        if options.adversarial_mode == "broad" and options.attack == "a2t":
            ours["edits"] = ours["edits"] or KINDS
        attack = inputs.build_attack(lambda: build(wrapper), ours, train)
        try:
            Trainer(wrapper, options.task_type, attack, train, evaluation, options).train()
        except AlreadyFinished as finished:  # A job that restarts itself until it is done must be able to end.
            logger.info(visible(str(finished)))
        except KeyboardInterrupt:
            folder = visible(str(options.output_dir))
            raise KeyboardInterrupt(f"To go on, run it again with --resume --output-dir {folder}") from None

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        train_model_command.TrainModelCommand.register_subcommand(main_parser)
        parser = flags.extend(main_parser, "train", TrainModelCommand(), {**FLAGS, **flags.DATA, **flags.ATTACK})
        parser.set_defaults(**{name: getattr(TrainingArgs, name) for name in _OUR_DEFAULTS})


def _builder(options: _Options) -> Any:
    if options.attack and options.attack_from_file:
        raise A2TError("--attack and --attack-from-file both give the attack. Leave out one.")
    if file := options.attack_from_file:
        return lambda wrapper: python_files.attack_from_file(file, wrapper)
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
    if options.gamma is not None and (not (attacking or options.augmentation) or options.adversarial_mode != "paper"):
        logger.warning("--gamma has no effect without --attack or --augmentation, or in the online and broad modes.")
    check_arguments(options, attacking=attacking)
    options.model_name_or_path = model_location(options.model_name_or_path)


def _sources(options: _Options, ours: flags.Flags) -> list[Any]:
    """All that a flag may name on the disk."""
    specs = (options.dataset, options.dataset_from_file, options.attack_from_file)
    files = [str(spec).partition(ARGS_SPLIT_TOKEN)[0] for spec in specs if spec]
    named = ("labels_from_file", "synonyms", "sentence_encoder", "pos_tagger", "masked_lm", "stop_words")
    given = [options.model_name_or_path, options.eval_dataset_from_file, *(options.translation_models or ())]
    return [*files, *given, *map(ours.get, named)]
