"""The steps of one epoch, each seeded from its place in the run, so that a resumed run takes the very same ones."""

import math
import time
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from typing import Any

import torch
from textattack.datasets import Dataset
from textattack.shared import logger
from tqdm.auto import tqdm

from textattack_a2t.bridge.loggers import assets_in_words
from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.training import adapters, interrupts
from textattack_a2t.training.job import Job
from textattack_a2t.training.keeper import Keeper
from textattack_a2t.training.objective import Objective, stop_dropout
from textattack_a2t.training.state import Epoch
from textattack_a2t.training.tracking import Tracker
from textattack_a2t.training.updates import Sums, Updater, reseed


class EpochTrainer:
    """Holds a run's optimizer and schedule. `wanted` is how many examples join the rows in an adversarial epoch."""

    def __init__(self, job: Job, tracker: Tracker, wanted: int) -> None:
        self._job = job
        self._tracker = tracker
        args = job.args
        model = adapters.base_of(job.trainer.model_wrapper.model)
        self._batch_size = args.per_device_train_batch_size
        if args.parallel and torch.cuda.device_count() > 1:
            model = torch.nn.DataParallel(model)
            self._batch_size *= torch.cuda.device_count()
        self._batches_a_step = args.gradient_accumulation_steps * job.workers.size
        rows_a_step = self._batch_size * self._batches_a_step

        rows = len(job.trainer.train_dataset)
        self._planned_steps = []  # Of each epoch.
        for epoch in range(1, args.num_epochs + 1):
            size = rows + wanted if job.is_adversarial(epoch) else rows
            self._planned_steps.append(math.ceil(size / rows_a_step))
        steps = sum(self._planned_steps)
        if args.num_warmup_steps >= (1 if isinstance(args.num_warmup_steps, float) else steps):
            logger.warning(f"The warm-up lasts all of the run's {steps} steps. Try --num-warmup-steps 0.1.")
        optimizer, scheduler = job.trainer.get_optimizer_and_scheduler(model, steps)
        self.updater = Updater(model, optimizer, scheduler, job.workers, args.mixed_precision)
        if not job.stage:
            logger.info(
                f"Training on {rows:,} rows. Epochs: {args.num_epochs}, of which clean: {job.clean_epochs}. "
                f"Steps: {steps:,}, of {rows_a_step} rows each."
            )
            if job.record["assets"]:
                logger.info(f"Assets: {assets_in_words(job.record['assets'])}")

    def train(self, keeper: Keeper, adversarial: Dataset | None, objective: Objective | None) -> None:
        """Take the steps of the keeper's present epoch that have not been taken yet."""
        trainer = self._job.trainer
        args = self._job.args
        workers = self._job.workers
        epoch = keeper.progress.epoch
        trainer.objective = objective
        keeper.objective = objective

        reseed(args.random_seed, "order", epoch.number)
        loader = trainer.get_train_dataloader(trainer.train_dataset, adversarial, self._batch_size)
        batches = iter(loader)
        steps = math.ceil(len(loader) / self._batches_a_step)
        trainer.model_wrapper.model.train()
        if objective:
            stop_dropout(trainer.model_wrapper.model)

        since_logged = Sums()
        bar = tqdm(total=steps, initial=epoch.steps, desc=self._title(epoch), disable=not workers.is_main)
        with interrupts.deferred() as signals, bar:
            for step in range(steps):
                # Every process draws the same batches, the finished ones too, and takes its share.
                reseed(args.random_seed, "batches", epoch.number, step)
                group = list(islice(batches, self._batches_a_step))
                if step < epoch.steps:
                    continue
                reseed(args.random_seed, "step", epoch.number, step, workers.rank)
                since_logged = since_logged.plus(self._step(keeper, workers.share(group), objective, steps))
                so_far = Sums(*epoch.sums)
                bar.set_postfix_str(f"loss {so_far.loss / so_far.rows:.4f}", refresh=False)
                bar.update()
                if keeper.progress.global_step % args.logging_interval_step == 0:
                    loss = since_logged.loss / since_logged.rows
                    self._tracker.step(keeper.progress.global_step, loss, self.updater.learning_rate)
                    since_logged = Sums()
                keeper.after_step(stop=bool(signals), last=step == steps - 1)

    def _title(self, epoch: Epoch) -> str:
        count = f"{epoch.number} of {self._job.args.num_epochs}"
        return f"{self._job.stage.title}, epoch {count}" if self._job.stage else f"Epoch {count}"

    def _step(self, keeper: Keeper, batches: Sequence[Any], objective: Objective | None, steps: int) -> Sums:
        """Update the weights from these batches, in an epoch of `steps` steps, and count the step as done."""
        trainer = self._job.trainer
        progress = keeper.progress
        started = time.perf_counter()
        clean_steps = sum(self._planned_steps[: self._job.clean_epochs])
        done = (progress.global_step + 1 - clean_steps) / max(1, sum(self._planned_steps) - clean_steps)
        boosting = objective.step(done, self._job.args.learning_rate) if objective else nullcontext()
        with boosting, keeping_settings(trainer.model_wrapper.tokenizer):  # A subclass's step may call the tokenizer.
            sums = self.updater.update(
                batches,
                lambda batch: trainer.training_step(self.updater.model, trainer.model_wrapper.tokenizer, batch),
                self._batch_size,
            )
        progress.global_step += 1
        trainer._global_step = progress.global_step  # TextAttack's subclasses read it.
        if not math.isfinite(sums.loss):
            raise keeper.diverged(f"The loss is {sums.loss} at")

        epoch = progress.epoch
        self._advance_schedule(epoch, steps)
        epoch.steps += 1
        epoch.sums = list(Sums(*epoch.sums).plus(sums))
        epoch.training_seconds += time.perf_counter() - started
        return sums

    def _advance_schedule(self, epoch: Epoch, steps: int) -> None:
        """Move the learning rate on. An epoch that found fewer examples than planned still covers its whole part."""
        if not self.updater.scheduler:
            return
        planned = self._planned_steps[epoch.number - 1]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Detected call of")  # Under fp16 the first updates may be skipped.
            for _ in range(epoch.steps * planned // steps, (epoch.steps + 1) * planned // steps):
                self.updater.scheduler.step()
