"""Opening TextAttack's checkpoints, and going on from one only with the same inputs and each row once."""

import random
from pathlib import Path
from typing import Any

from textattack import Attack
from textattack.datasets import Dataset
from textattack.loggers import FileLogger
from textattack.shared import AttackCheckpoint, logger

from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.loggers import JsonlLogger, prepare_loggers
from textattack_a2t.bridge.results import record_of
from textattack_a2t.bridge.running import row_index
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.storage import hash_of


def open_checkpoint(name: str) -> AttackCheckpoint:
    """`latest` is a folder's newest whole one: a run that died while saving left half of the last."""
    path, older = Path(name), []
    if path.name.lower() == "latest":
        if not (found := sorted(path.parent.glob("[0-9]*.ta.chkpt"), reverse=True)):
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


def weights_of(attack: Attack) -> str | None:
    return fingerprints.of_weights(getattr(attack.goal_function.model, "model", None))


def identity(attack: Attack, dataset: Dataset) -> dict[str, Any]:
    return {
        "the data": fingerprints.of_dataset(dataset),
        "the model's weights": weights_of(attack),
        "the attack or its limits": hash_of([fingerprints.described(attack)]),
        "the synonyms or stop words": fingerprints.of_word_lists(attack),
        "the weights of the attack's models": fingerprints.of_models(attack),
    }


def check_unchanged(checkpoint: AttackCheckpoint, attack: Attack, dataset: Dataset) -> None:
    """A checkpoint of release 0.1.0 has no hashes, and knows only how many rows there were."""
    options, now = checkpoint.attack_args, identity(attack, dataset)
    changed = {part for part, then in getattr(options, "a2t_identity", {}).items() if now[part] != then}
    rows = checkpoint.results_count + len(checkpoint.worklist) + len(checkpoint.worklist_candidates)
    if options.num_examples_offset + rows != len(dataset):
        changed.add("the data")
    if changed:
        raise A2TError(
            f"Since this checkpoint, {' and '.join(sorted(changed))} changed, so the results would be a mixture. "
            "Restore what the run began with, or start again with `textattack attack`."
        )
    options.a2t_identity = now


def rewrite_logs(checkpoint: AttackCheckpoint, attack: Attack, dataset: Dataset) -> None:
    """The files may have gone past the checkpoint or fallen short of it, so they are made again from its results."""
    options, manager = checkpoint.attack_args, checkpoint.attack_log_manager
    # A result does not know its row. This is the order in which TextAttack drew them.
    order = list(range(options.num_examples_offset, len(dataset)))
    if options.shuffle:
        random.Random(options.random_seed).shuffle(order)
    for log in manager.loggers:
        if isinstance(log, JsonlLogger):
            log.start()
            for index, result in zip(order, manager.results, strict=False):
                log.write(record_of(row_index(dataset, index), result, log.query_budget))
        elif isinstance(log, FileLogger) and not log.stdout:
            log.close()
            log.__init__(log.filename, color_method=log.color_method)
            prepare_loggers([log], assets_of(attack), resumed=False)
            for result in manager.results:
                log.log_attack_result(result)
