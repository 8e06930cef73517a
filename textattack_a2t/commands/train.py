"""`textattack train`."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textattack import Attack
from textattack.commands import train_model_command
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN, set_seed

from textattack_a2t import migrate
from textattack_a2t.assets import python_files
from textattack_a2t.assets.models import loading
from textattack_a2t.attacks import catalog
from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.bridge.plans import require_evasion
from textattack_a2t.commands import flags, train_data
from textattack_a2t.commands.train_data import CommandArgs
from textattack_a2t.data.labels import Classes
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.models.classifiers import model_location
from textattack_a2t.options.attack import Options
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import flags_of, given, options_from
from textattack_a2t.options.kinds import PADDINGS
from textattack_a2t.training import checks, folder, models
from textattack_a2t.training.args import GAMMA, TrainingArgs
from textattack_a2t.training.augmentation import augment
from textattack_a2t.training.broad import KINDS
from textattack_a2t.training.state import REVISION, StateFolder
from textattack_a2t.training.trainer import Trainer
from textattack_a2t.training.workers import Workers


class TrainModelCommand(train_model_command.TrainModelCommand):
    """Train a classifier, with adversarial examples or without."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        """Parse the flags, and train."""
        data_options = options_from(DataOptions, flags.take(args, flags_of(DataOptions)))
        attack_options = Options.of(**flags.take(args, flags_of(Options)))
        command = flags.parsed(CommandArgs, args)
        try:
            _train(command, data_options, attack_options)
        except folder.AlreadyFinished as finished:  # A job that restarts itself until it is done must be able to end.
            logger.info(visible(str(finished)))
        except KeyboardInterrupt:
            output = visible(str(command.output_dir))
            raise KeyboardInterrupt(f"To go on, run it again with --resume --output-dir {output}") from None

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add our flags to TextAttack's `train`, and give it our defaults."""
        train_model_command.TrainModelCommand.register_subcommand(main_parser)
        parser = flags.extend(main_parser, "train", TrainModelCommand(), flags_of(CommandArgs, DataOptions, Options))
        parser.set_defaults(**{name: vars(TrainingArgs)[name] for name in TrainingArgs.__annotations__})
        parser._option_string_actions["--num-train-adv-examples"].help = (  # TextAttack's help gives its own default.
            f"The number or share of adversarial examples to find in each epoch. The default is {GAMMA}."
        )


def _train(args: CommandArgs, data_options: DataOptions, options: Options) -> None:
    """Check all that can be checked early, load the rows, the model and the attack, and train."""
    workers = Workers.join()  # This picks the process's own GPU, before anything is loaded onto one.
    build = _builder(args)
    _check(args, options)
    args.model_name_or_path = model_location(args.model_name_or_path)
    output = Path(args.output_dir)
    workers.on_main(lambda: folder.check_inputs(folder.run_files(output), _sources(args, data_options, options)))
    workers.on_main(lambda: folder.check_output_dir(output, resume=args.resume, overwrite=args.overwrite))
    header = workers.on_main(StateFolder(output).header) if args.resume else None

    set_seed(args.random_seed)  # A Python file may shuffle its rows.
    data = train_data.read(args, data_options, may_hold_out=not migrate.held_no_rows_out(header))
    set_seed(args.random_seed)  # A new head is drawn at random.
    wrapper = _load_model(args, data.classes)
    training = data.training
    if args.augmentation:
        training = workers.on_main(partial(_augmented, training, args, options))
        options = replace(options, masked_lm=None)  # It has been used, so no warning is due.
    if args.adversarial_mode == "broad" and args.attack == "a2t":
        options = replace(options, edits=options.edits or KINDS)
    if header and migrate.training_revision(header) < REVISION:
        options = replace(
            options,
            edits=migrate.edits_of_release(args.attack, options.edits),
            second_opinion=migrate.second_opinion_of_release(args.attack) or options.second_opinion,
        )
    attack = None
    if build:
        attack = prepare_attack(build, wrapper, options, dataset=training, seed=args.random_seed).attack
    else:
        catalog.warn_of_unused(None, vars(options))
    Trainer(wrapper, args.task_type, attack, training, data.evaluation, args).train()


def _builder(args: CommandArgs) -> Callable[[ModelWrapper], Attack] | None:
    """Return the function that builds the run's attack for a model, or None if there is no attack."""
    if args.attack and args.attack_from_file:
        raise A2TError("--attack and --attack-from-file both give the attack. Leave out one.")
    if args.attack_from_file:
        return partial(python_files.attack_from_file, args.attack_from_file)
    return catalog.builder(args.attack, "--attack") if args.attack else None


def _load_model(args: CommandArgs, classes: Classes) -> ModelWrapper:
    """Load a transformers model, or make one of TextAttack's own, with a head for these classes."""
    name = args.model_name_or_path
    if name not in models.TEXTATTACK_MODELS:
        return models.load_classifier(name, classes, args.model_max_length)
    args.model_num_labels = classes.size
    with loading("word vectors of the model", name, "--model-name-or-path"):
        return args._create_model_from_args(args)


def _augmented(training: Dataset, args: CommandArgs, options: Options) -> Dataset:
    return augment(
        training,
        str(args.augmentation),
        gamma=given(args.gamma, GAMMA),
        random_seed=args.random_seed,
        attack_columns=options.attack_columns,
        masked_lm=options.masked_lm,
        translation_models=args.translation_models,
    )


def _check(args: CommandArgs, options: Options) -> None:
    """Refuse flags that contradict each other, and warn of those that would have no effect."""
    attacking = bool(args.attack or args.attack_from_file)
    searching = args.adversarial_mode == "paper"
    if args.task_type not in ("classification", "regression"):
        raise A2TError(f"--task-type is {args.task_type!r}. Give classification or regression.")
    if not args.dataset and not args.dataset_from_file:
        raise A2TError("There is no data. Give --dataset-from-file or --dataset.")
    if args.augmentation and attacking:
        raise A2TError("--augmentation is a baseline for training with --attack. Leave out one.")
    if args.translation_models and args.augmentation != "back-translation":
        raise A2TError("--translation-models is for --augmentation back-translation. Add that, or leave it out.")
    if not set(options.kinds(KINDS)).isdisjoint(PADDINGS):
        require_evasion(None)
    checks.check_arguments(args, attacking=attacking)
    if args.gamma is not None and not (searching and (attacking or args.augmentation)):
        logger.warning("--gamma has no effect without --attack or --augmentation, or in the online and broad modes.")
    if not searching and options.min_similarity == checks.PAPER_SIMILARITY:  # The trainer sees any other value.
        checks.warn_of_unused_limits(args.adversarial_mode, ["--min-similarity"])


def _sources(args: CommandArgs, data_options: DataOptions, options: Options) -> list[Any]:
    """Return the value of every flag that may name something on the disk."""
    specs = (args.dataset, args.dataset_from_file, args.attack_from_file)
    return [
        *(str(spec).partition(ARGS_SPLIT_TOKEN)[0] for spec in specs if spec),
        args.model_name_or_path,
        args.eval_dataset_from_file,
        *(args.translation_models or ()),
        data_options.labels_from_file,
        *vars(options).values(),
    ]
