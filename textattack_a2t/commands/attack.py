"""`textattack attack` and `textattack attack-resume`."""

from argparse import Namespace
from typing import Any

import torch
from textattack import Attack, Attacker, CommandLineAttackArgs
from textattack.commands import attack_command, attack_resume_command
from textattack.datasets import Dataset
from textattack.shared import logger

from textattack_a2t.assets import python_files
from textattack_a2t.attacks import catalog, thresholds
from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.attacker import CommandAttacker
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.loggers import JsonlLogger
from textattack_a2t.bridge.plans import keep_windows
from textattack_a2t.commands import attack_checkpoints as checkpoints
from textattack_a2t.commands import attack_logs as logs
from textattack_a2t.commands import flags, inputs
from textattack_a2t.data.labels import classes_of
from textattack_a2t.errors import A2TError, at_least, brief, spelled, writing
from textattack_a2t.keys import shown_url
from textattack_a2t.models import wrappers
from textattack_a2t.models.victims import TEXTATTACK_BATCH_SIZE, default_batch_size, victim_of
from textattack_a2t.options.attack import Options
from textattack_a2t.options.goal import GoalOptions

_OWN = {
    "model_from_url": {"metavar": "URL", "help": "A classifier behind HTTP."},
    **flags.VICTIM,
    "log_to_jsonl": {"metavar": "FILE", "help": "Write a JSON line for each row as it finishes."},
}


class AttackCommand(attack_command.AttackCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        ours = flags.take(args, flags.DATA, flags.ATTACK, _OWN)
        ours.update(model_batch_size=args.model_batch_size, trust_remote_code=Options.of().trust_remote_code)
        options = flags.parsed(CommandLineAttackArgs, args)
        options.a2t_flags = ours  # Checkpoints store the options, so a resumed run finds these too.
        _refuse_ignored_parts(options)
        if options.interactive:
            Attacker.attack_interactive(_build(options)[0])
            return
        with logs.claimed(logs.name_logs(options), options):
            attack, dataset = _build(options)
            if options.checkpoint_interval:
                options.a2t_identity = checkpoints.identity(attack, dataset)
            attacker = CommandAttacker(attack, dataset, options)
            with writing("a log", "file for it"):
                attacker.attack_log_manager = manager = options.create_loggers_from_args(options)
            if ours["log_to_jsonl"]:
                manager.loggers.append(_jsonl_log(options, attack, **_provenance(options, attack)))
            with logs.write_errors(manager, options):
                attacker.attack_dataset()
            wrappers.finish(attack.goal_function.model)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        attack_command.AttackCommand.register_subcommand(main_parser)
        parser = flags.extend(main_parser, "attack", AttackCommand(), {**flags.DATA, **flags.ATTACK, **_OWN})
        parser.set_defaults(model_batch_size=None)


class AttackResumeCommand(attack_resume_command.AttackResumeCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        checkpoint = checkpoints.open_checkpoint(args.checkpoint_file)
        options = checkpoint.attack_args
        if not isinstance(options, CommandLineAttackArgs):
            raise A2TError("This checkpoint was made from Python. Resume it there, with Attacker.from_checkpoint.")
        options.parallel = args.parallel
        options.checkpoint_dir = args.checkpoint_dir or options.checkpoint_dir
        options.checkpoint_interval = args.checkpoint_interval or options.checkpoint_interval
        manager = checkpoint.attack_log_manager
        with logs.claimed(logs.logs_of(manager), options), logs.write_errors(manager, options):
            attack, dataset = _build(options)
            checkpoints.check_unchanged(checkpoint, attack, dataset)
            if not hasattr(options, "a2t_identity"):
                keep_windows(attack)
            for place, log in enumerate(manager.loggers):
                if isinstance(log, JsonlLogger) and not hasattr(log, "header"):  # Release 0.1.0 kept none.
                    manager.loggers[place] = _jsonl_log(options, attack)
            checkpoints.rewrite_logs(checkpoint, attack, dataset)
            CommandAttacker.from_checkpoint(attack, dataset, checkpoint).attack_dataset()

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        attack_resume_command.AttackResumeCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "attack-resume", AttackResumeCommand(), {})


def _build(options: CommandLineAttackArgs) -> tuple[Attack, Dataset | None]:
    ours = dict.fromkeys([*flags.DATA, *flags.ATTACK, *_OWN, "model_batch_size"]) | getattr(options, "a2t_flags", {})
    _check(options, ours)
    is_ours = options.attack_recipe in catalog.OURS or options.search_method.startswith("gradient-ranked")
    aim = GoalOptions.among(ours)
    data = None if options.interactive else inputs.read_data(options, ours, check_hub=is_ours)
    with Options.among(ours).as_defaults():
        wrapper = inputs.load_model(options, ours, data.task if data else wrappers.Task(names=ours["label_names"]))
    dataset = data.matched(wrapper) if data else None
    harmless = thresholds.harmless_rows(dataset, aim)
    if dataset and aim.evade is not None:
        dataset.filter_by_labels_([1])
    if dataset and not 0 <= options.num_examples_offset < len(dataset):
        raise A2TError(f"--num-examples-offset is {options.num_examples_offset}. Give 0 to {len(dataset) - 1}.")
    if ours["model_batch_size"] is None:
        options.model_batch_size = default_batch_size(wrapper) if is_ours else TEXTATTACK_BATCH_SIZE
    attack: Any = inputs.build_attack(lambda: _create(options, wrapper), ours, dataset)
    if dataset:
        rows = len(dataset) if options.num_examples in (-1, None) else min(options.num_examples, len(dataset))
        wrappers.announce_cost(wrapper, rows * attack.goal_function.query_budget + len(harmless))
    if aim != GoalOptions() or classes_of(wrapper).multi_label:
        decided = thresholds.decide(victim_of(wrapper), aim, getattr(dataset, "evaded", None), harmless)
        aimed(attack, decided.decision)
        if dataset and aim.evade is not None:
            logger.info(thresholds.described(decided, dataset.label_names[1]))
        for warning in decided.warnings:
            logger.warning(warning)
    return attack, dataset


def _create(options: CommandLineAttackArgs, wrapper: Any) -> Attack:
    if options.attack_from_file and not options.attack_recipe:
        return python_files.attack_from_file(options.attack_from_file, wrapper)
    try:
        return options._create_attack_from_args(options, wrapper)
    except A2TError:
        raise
    except (ValueError, TypeError, SyntaxError, NameError, OSError, LookupError) as error:  # It evaluates its flags.
        raise A2TError(f"Cannot build the attack: {brief(error)}. `textattack list` shows the valid names.") from error


def _check(options: CommandLineAttackArgs, ours: flags.Flags) -> None:
    at_least(1, query_budget=options.query_budget, model_batch_size=options.model_batch_size)
    if options.checkpoint_interval and options.num_successful_examples:
        raise A2TError("TextAttack cannot save checkpoints under --num-successful-examples. Use -n, or no checkpoints.")
    if ours["model_from_url"] and (options.checkpoint_interval or options.parallel):
        raise A2TError(
            "--model-from-url takes neither checkpoints, which would hold its keys, nor --parallel. Leave that out: "
            "the same command goes on from where it stopped."
        )
    if options.interactive and ours["evade"] is not None:
        raise A2TError("--evade needs rows to attack. Leave out it or --interactive.")
    if options.parallel and not torch.cuda.device_count():
        raise A2TError("--parallel needs a GPU, and there is none. Leave it out.")
    if options.parallel and ours["log_to_jsonl"]:
        raise A2TError("--log-to-jsonl does not work with --parallel. Leave out one of them.")


def _refuse_ignored_parts(options: CommandLineAttackArgs) -> None:
    defaults = CommandLineAttackArgs()
    for part in ("goal_function", "constraints", "transformation"):
        if getattr(options, part) != getattr(defaults, part):
            if options.attack_recipe in catalog.OURS:
                raise A2TError(
                    f"--recipe {options.attack_recipe} brings its own parts, and would ignore {spelled(part)}. Leave "
                    "that out, or give every part: --search-method gradient-ranked --transformation synonym-swap "
                    "--constraints ..."
                )
            if options.attack_recipe or options.attack_from_file:
                logger.warning(f"{spelled(part)} has no effect: the recipe brings its own.")


def _jsonl_log(options: CommandLineAttackArgs, attack: Attack, **more: Any) -> JsonlLogger:
    model = options.model_from_huggingface or options.model_from_file or options.model
    model = model or shown_url(options.a2t_flags.get("model_from_url") or "")
    data = options.dataset_from_file or options.dataset_from_huggingface
    header = {"attack": options.attack_recipe, "model": model, "data": data, "assets": assets_of(attack), **more}
    if decision := getattr(attack.goal_function, "decision", None):
        header.update(evade=GoalOptions.among(options.a2t_flags).stored_evade, threshold=decision.threshold)
    budget = options.query_budget or attack.goal_function.query_budget
    return JsonlLogger(options.a2t_flags["log_to_jsonl"], budget, **header)


def _provenance(options: CommandLineAttackArgs, attack: Attack) -> dict[str, Any]:
    from textattack_a2t.report.output import versions  # Every command imports this module.

    return {
        "seed": options.random_seed,
        "parts": fingerprints.described(attack),
        "word_lists_sha256": fingerprints.of_word_lists(attack),
        "weights_sha256": checkpoints.weights_of(attack),
        "packages": versions(),
    }
