"""Adversarial training, as a TextAttack trainer."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import Any

import textattack
import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_a2t import __version__
from textattack_a2t.attacks import catalog
from textattack_a2t.bridge import fingerprints
from textattack_a2t.training import adapters, folder, output
from textattack_a2t.training.args import TrainingArgs, completed
from textattack_a2t.training.checks import check_trainer
from textattack_a2t.training.identity import check_agreement, identity_of, name_of
from textattack_a2t.training.job import Job, Stage
from textattack_a2t.training.run import Run
from textattack_a2t.training.steps import FastSteps
from textattack_a2t.training.tracking import Tracker
from textattack_a2t.training.updates import reseed
from textattack_a2t.training.workers import Workers


class Trainer(FastSteps):
    """Trains for some clean epochs, and then for adversarial ones. With no attack, all are clean.

    It takes the arguments of `textattack.Trainer`, and calls the same public methods for a subclass to override.
    """

    def __init__(
        self,
        model_wrapper: ModelWrapper,
        task_type: str = "classification",
        attack: textattack.Attack | None = None,
        train_dataset: Dataset | None = None,
        eval_dataset: Dataset | None = None,
        training_args: textattack.TrainingArgs | None = None,
    ) -> None:
        super().__init__(model_wrapper, task_type, attack, train_dataset, eval_dataset, training_args or TrainingArgs())

    def train(self) -> None:
        """Train the model in place, and save it in the output folder."""
        train(self)


def train(trainer: FastSteps, stage: Stage | None = None) -> None:
    """Check a trainer, take its output folder, and run it to the end, alone or as a stage of `harden`."""
    args = completed(trainer.training_args)
    args.mixed_precision = args.mixed_precision or os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
    workers = Workers.join()
    workers.warn_if_alone()
    check_trainer(trainer, args, workers.size)
    if not trainer.eval_dataset and not stage:
        logger.warning("There is no evaluation set, so best_model will be the last epoch's.")
    identity = identity_of(trainer, args, workers.size, stage.identity if stage else {})
    check_agreement(workers.gather([identity]))
    job = Job(trainer, args, workers, _record(trainer, args, stage), stage=stage)
    sources = [job.record["base_model"], *job.record["assets"].values()]
    workers.on_main(lambda: folder.check_inputs(folder.run_files(job.folder), sources))

    model = trainer.model_wrapper.model
    with ExitStack() as stack:
        workers.on_main(lambda: stack.enter_context(folder.claimed(job.folder)))
        state = workers.on_main(lambda: folder.open_run(job, identity))
        stack.enter_context(output.logging_to(job.folder, is_main=workers.is_main))
        _move_to(workers.device, trainer)
        reseed(args.random_seed, "adapter")
        adapted = stack.enter_context(adapters.lora(model, args.lora_rank))
        stack.enter_context(_checkpointing(model, wanted=args.gradient_checkpointing))
        stack.enter_context(trainer.keeping_victims())
        stack.callback(_tidy, trainer)
        tracker = stack.enter_context(closing(Tracker(args, job.record, enabled=workers.is_main)))
        Run(replace(job, adapted=adapted), tracker).run(state)


def _record(trainer: FastSteps, args: TrainingArgs, stage: Stage | None) -> dict[str, Any]:
    """Return what training_args.json and the model's cards say of the run."""
    model = trainer.model_wrapper.model
    record = {
        **vars(args),
        "task_type": trainer.task_type,
        "attack": None,
        "assets": {},
        "word_lists_sha256": None,
        "base_model": name_of(model) or type(model).__name__,
        "training_rows": len(trainer.train_dataset),
        "textattack_a2t": __version__,
    }
    if trainer.attack:
        given = trainer.training_args
        typed = given.attack if isinstance(given, textattack.CommandLineTrainingArgs) else None
        record["attack"] = typed or catalog.name_of(trainer.attack)
        record["assets"] = fingerprints.assets_of(trainer.attack)
        record["word_lists_sha256"] = fingerprints.of_word_lists(trainer.attack)
    return {**record, **stage.record} if stage else record


def _move_to(device: torch.device, trainer: FastSteps) -> None:
    """Move the model, and the attack's own models, to the device. A model that is spread over devices stays so."""
    model = trainer.model_wrapper.model
    if len(getattr(model, "hf_device_map", ())) <= 1:
        model.to(device)
        if trainer.attack and device.type == "cuda":
            trainer.attack.cuda_()


def _tidy(trainer: FastSteps) -> None:
    """Leave the model ready to be used, and the attack with no answers of the earlier weights."""
    trainer.objective = None
    trainer.model_wrapper.model.eval().zero_grad()
    if trainer.attack:
        trainer.attack.clear_cache()


@contextmanager
def _checkpointing(model: Any, *, wanted: bool) -> Iterator[None]:
    """Turn gradient checkpointing on for the block, if it is wanted and is not on already."""
    if not wanted or model.is_gradient_checkpointing:
        yield
        return
    model.gradient_checkpointing_enable({"use_reentrant": False})  # The other kind gives no gradients at the inputs.
    try:
        yield
    finally:
        model.gradient_checkpointing_disable()
