"""Opening TextAttack's checkpoints, and going on from one only with the same inputs and each row once."""

import random
from dataclasses import fields
from pathlib import Path
from typing import Any

from textattack import Attack, CommandLineAttackArgs
from textattack.datasets import Dataset
from textattack.loggers import FileLogger
from textattack.shared import AttackCheckpoint, logger

from textattack_a2t import migrate
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.loggers import JsonlLogger, prepare_loggers
from textattack_a2t.bridge.results import record_of
from textattack_a2t.commands.attack_args import RunArgs
from textattack_a2t.data.dataset import source_index
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.model import Model
from textattack_a2t.storage import hash_of


def open_checkpoint(name: str) -> AttackCheckpoint:
    """Open a checkpoint that the command line wrote, in any release. Its arguments are then a `RunArgs`."""
    checkpoint = _load(name)
    stored = checkpoint.attack_args
    if not isinstance(stored, CommandLineAttackArgs):
        raise A2TError("This checkpoint was made from Python. Resume it there, with Attacker.from_checkpoint.")
    if not isinstance(stored, RunArgs):
        values = migrate.upgraded_arguments(vars(stored))
        ours = values["a2t_flags"]
        ours["edits"] = migrate.edits_of_release(stored.attack_recipe, ours.get("edits"))
        ours["second_opinion"] = migrate.second_opinion_of_release(stored.attack_recipe)
        checkpoint.attack_args = RunArgs(
            **{one.name: values[one.name] for one in fields(RunArgs) if one.name in values}
        )
    return checkpoint


def _load(name: str) -> AttackCheckpoint:
    """Load a checkpoint. `latest` is a folder's newest whole one: a run that died while saving left half of one."""
    path = Path(name)
    older: list[Path] = []
    if path.name.lower() == "latest":
        found = sorted(path.parent.glob("[0-9]*.ta.chkpt"), reverse=True)
        if not found:
            raise A2TError(f"Cannot read {name}: its folder has no checkpoint. Give -f a .ta.chkpt file.")
        path, *older = found
    while True:
        try:
            return AttackCheckpoint.load(path)
        except Exception as error:  # A damaged pickle can raise anything.
            if isinstance(error, OSError) or not older:
                raise A2TError(f"Cannot read {path}: {brief(error)}. Give -f a whole .ta.chkpt file.") from error
            logger.warning(f"Cannot read {path}: {brief(error)}. Going on from the checkpoint before it.")
            path, *older = older


def identity(model: Model, attack: Attack, dataset: Dataset) -> dict[str, Any]:
    """Return a hash of each input of a run. The keys are stored, and name the input in an error."""
    return {
        "the data": fingerprints.of_dataset(dataset),
        "the model": model.identity.digest,
        "the attack or its limits": hash_of([fingerprints.described(attack)]),
        "the synonyms or stop words": fingerprints.of_word_lists(attack),
        "the weights of the attack's models": fingerprints.of_models(attack),
    }


def check_unchanged(checkpoint: AttackCheckpoint, model: Model, attack: Attack, dataset: Dataset) -> None:
    """Refuse to go on with inputs that differ from a checkpoint's, by its hashes and its number of rows."""
    run = checkpoint.attack_args
    now = identity(model, attack, dataset)
    comparable = migrate.with_earlier_hashes(now, model.identity.weights)
    changed = {part for part, then in run.a2t_identity.items() if comparable[part] != then}
    rows = checkpoint.results_count + len(checkpoint.worklist) + len(checkpoint.worklist_candidates)
    if run.num_examples_offset + rows != len(dataset):
        changed.add("the data")
    if changed:
        raise A2TError(
            f"Since this checkpoint, {' and '.join(sorted(changed))} changed, so the results would be a mixture. "
            "Restore what the run began with, or start again with `textattack attack`."
        )
    run.a2t_identity = now


def rewrite_logs(checkpoint: AttackCheckpoint, attack: Attack, dataset: Dataset) -> None:
    """Make the logs again from a checkpoint's results. The files may have gone past it, or fallen short of it."""
    run = checkpoint.attack_args
    manager = checkpoint.attack_log_manager
    # A result does not know its row. This is the order in which TextAttack drew them.
    order = list(range(run.num_examples_offset, len(dataset)))
    if run.shuffle:
        random.Random(run.random_seed).shuffle(order)
    for log in manager.loggers:
        if isinstance(log, JsonlLogger):
            log.start()
            for index, result in zip(order, manager.results, strict=False):
                log.write(record_of(source_index(dataset, index), result, log.query_budget))
        elif isinstance(log, FileLogger) and not log.stdout:
            log.close()
            log.__init__(log.filename, color_method=log.color_method)  # It empties the file.
            prepare_loggers([log], fingerprints.assets_of(attack), resumed=False)
            for result in manager.results:
                log.log_attack_result(result)
