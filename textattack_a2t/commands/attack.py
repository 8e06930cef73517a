"""`textattack attack` and `textattack attack-resume`."""

from argparse import Namespace
from functools import partial
from typing import Any, NamedTuple

from textattack import Attack, Attacker
from textattack.commands import attack_command, attack_resume_command
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_a2t import migrate
from textattack_a2t.assets import python_files
from textattack_a2t.attacks import thresholds
from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.attacks.shielding import as_served, open_shield
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.attacker import CommandAttacker
from textattack_a2t.bridge.loggers import JsonlLogger
from textattack_a2t.bridge.plans import decision_of
from textattack_a2t.bridge.processes import Processes
from textattack_a2t.commands import attack_checkpoints as checkpoints
from textattack_a2t.commands import attack_logs as logs
from textattack_a2t.commands import flags, inputs, parallel
from textattack_a2t.commands.attack_args import FLAGS, RunArgs
from textattack_a2t.engine.decision import Decision
from textattack_a2t.errors import A2TError, brief, writing
from textattack_a2t.keys import shown_url
from textattack_a2t.models.model import Model
from textattack_a2t.models.task import Task
from textattack_a2t.models.victims import TEXTATTACK_BATCH_SIZE, default_batch_size
from textattack_a2t.report.provenance import versions


class AttackCommand(attack_command.AttackCommand):
    """Attack a model on some rows, and log each one."""

    @parallel.in_processes
    def run(self, args: Namespace) -> None:
        """Run the command."""
        run = RunArgs.of(args)
        processes = Processes.join()
        run.check(processes.size)
        if run.interactive:
            Attacker.attack_interactive(_set_up(run).attack)
            return
        if not processes.is_main:
            logs.write_nothing(run)
        with logs.claimed(logs.name_logs(run), run):
            model, attack, dataset = _set_up(run)
            if run.checkpoint_interval:
                run.a2t_identity = checkpoints.identity(model, attack, dataset)
            attacker = CommandAttacker(attack, dataset, run, processes)
            with writing("a log", "file for it"):
                attacker.attack_log_manager = run.create_loggers_from_args(run)
            if run.own.log_to_jsonl:
                log = _jsonl_log(run, attack, **_provenance(run, model, attack))
                attacker.attack_log_manager.loggers.append(log)
            with logs.write_errors(attacker.attack_log_manager, run):
                attacker.attack_dataset()
            model.finish()

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        attack_command.AttackCommand.register_subcommand(main_parser)
        parser = flags.extend(main_parser, "attack", AttackCommand(), FLAGS | parallel.FLAG)
        parser.set_defaults(model_batch_size=None)


class AttackResumeCommand(attack_resume_command.AttackResumeCommand):
    """Go on with an attack from its checkpoint."""

    @parallel.in_processes
    def run(self, args: Namespace) -> None:
        """Run the command."""
        checkpoint = checkpoints.open_checkpoint(args.checkpoint_file)
        run = checkpoint.attack_args
        run.checkpoint_dir = args.checkpoint_dir or run.checkpoint_dir
        run.checkpoint_interval = args.checkpoint_interval or run.checkpoint_interval
        processes = Processes.join()
        run.check(processes.size)
        manager = checkpoint.attack_log_manager
        if not processes.is_main:
            logs.write_nothing(run)
            manager.loggers = []
        with logs.claimed(logs.logs_of(manager), run), logs.write_errors(manager, run):
            model, attack, dataset = _set_up(run)
            checkpoints.check_unchanged(checkpoint, model, attack, dataset)
            for position, log in enumerate(manager.loggers):
                if isinstance(log, JsonlLogger) and migrate.lacks_header(vars(log)):
                    manager.loggers[position] = _jsonl_log(run, attack)
            checkpoints.rewrite_logs(checkpoint, attack, dataset)
            attacker = CommandAttacker.from_checkpoint(attack, dataset, checkpoint)
            attacker.processes = processes
            attacker.attack_dataset()

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        attack_resume_command.AttackResumeCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "attack-resume", AttackResumeCommand(), parallel.FLAG)


class _SetUp(NamedTuple):
    """The model, attack and data set that the command loads before it starts attacking."""

    model: Model
    attack: Attack
    dataset: Dataset  # Under --evade, only the harmful rows. It is None under --interactive.


def _set_up(run: RunArgs) -> _SetUp:
    """Read the data, load the model and prepare the attack. The quicker checks come first."""
    goal = run.goal
    options = run.attack_options
    shield = open_shield(run.own.shield, options.trust_remote_code)
    data = None
    task = Task(names=run.data_options.label_names)
    if not run.interactive:
        data = inputs.read_data(run, run.data_options, evade=goal.evade, check_hub=run.names_our_search)
        data.check_attack_columns(options.attack_columns)
        task = data.task
    with options.as_defaults():  # A model's own file may construct our parts too.
        model = inputs.load_named_model(run, run.model_options, task, url=run.own.model_from_url)
    dataset = data.matched(model.classes) if data else None
    model, goal = as_served(model, shield, goal, dataset)
    rows = _rows_to_attack(run, dataset) if dataset else 0
    if run.own.model_batch_size is None:
        run.model_batch_size = default_batch_size(model.wrapper) if run.names_our_search else TEXTATTACK_BATCH_SIZE

    def announce(budget: float, other_texts: int) -> None:
        if rows:
            model.announce_cost(rows * budget + other_texts)

    attack, decided = prepare_attack(
        partial(_create, run),
        model.wrapper,
        options,
        dataset=dataset,
        goal=goal,
        query_budget=run.query_budget,
        seed=run.random_seed,
        announce=announce,
    )
    if dataset and goal.evade:
        logger.info(thresholds.described(decided, dataset.label_names[1]))
        dataset.filter_by_labels_([1])
    return _SetUp(model, attack, dataset)


def _rows_to_attack(run: RunArgs, dataset: Dataset) -> int:
    """Count the rows that may be attacked, and refuse an offset past the last."""
    available = len(dataset)
    if run.goal.evade:
        available = sum(dataset[index][1] == 1 for index in range(available))
    if not 0 <= run.num_examples_offset < available:
        raise A2TError(f"--num-examples-offset is {run.num_examples_offset}. Give 0 to {available - 1}.")
    return available if run.num_examples in (-1, None) else min(run.num_examples, available)


def _create(run: RunArgs, wrapper: ModelWrapper) -> Attack:
    """Build the attack that TextAttack's flags name."""
    if run.attack_from_file and not run.attack_recipe:
        return python_files.attack_from_file(run.attack_from_file, wrapper)
    try:
        return run._create_attack_from_args(run, wrapper)
    except A2TError:
        raise
    except (ValueError, TypeError, SyntaxError, NameError, OSError, LookupError) as error:  # It evaluates its flags.
        raise A2TError(f"Cannot build the attack: {brief(error)}. `textattack list` shows the valid names.") from error


def _jsonl_log(run: RunArgs, attack: Attack, **more: Any) -> JsonlLogger:
    """Start the JSON Lines log, with a header that names the run's inputs."""
    model = run.model_from_huggingface or run.model_from_file or run.model or shown_url(run.own.model_from_url or "")
    data = run.dataset_from_file or run.dataset_from_huggingface
    header = {"attack": run.attack_recipe, "model": model, "data": data, "assets": fingerprints.assets_of(attack)}
    if run.own.shield:
        header["shield"] = run.own.shield
    decision = decision_of(attack)
    if decision != Decision():
        header.update(evade=run.goal.stored_evade, threshold=decision.threshold)
    return JsonlLogger(str(run.own.log_to_jsonl), attack.goal_function.query_budget, **header, **more)


def _provenance(run: RunArgs, model: Model, attack: Attack) -> dict[str, Any]:
    """Return the keys of a log's header that tell two runs apart."""
    return {
        "seed": run.random_seed,
        "parts": fingerprints.described(attack),
        "word_lists_sha256": fingerprints.of_word_lists(attack),
        "weights_sha256": model.identity.weights,
        "model_sha256": model.identity.digest,
        "packages": versions(),
    }
