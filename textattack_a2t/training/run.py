"""One training run: Algorithm 1 of the paper, from wherever its saved state left off."""

import math
from typing import Any

from textattack.shared import logger

from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.training import blending, interrupts, modes, output
from textattack_a2t.training.args import examples_wanted
from textattack_a2t.training.epochs import EpochTrainer
from textattack_a2t.training.generation import Generator, as_dataset
from textattack_a2t.training.job import Job
from textattack_a2t.training.keeper import Keeper
from textattack_a2t.training.objective import Objective
from textattack_a2t.training.state import Epoch
from textattack_a2t.training.tracking import Tracker
from textattack_a2t.training.updates import Sums, reseed


class Run:
    """Decides what each epoch does. `EpochTrainer` takes the steps, and `Keeper` saves what they come to."""

    def __init__(self, job: Job, tracker: Tracker) -> None:
        self._job = job
        self._args = job.args
        self._trainer = job.trainer
        self._tracker = tracker
        self._searches = bool(job.trainer.attack) and job.args.adversarial_mode == "paper"
        self._wanted = examples_wanted(job.args, len(job.trainer.train_dataset)) if self._searches else 0
        self._epochs = EpochTrainer(job, tracker, self._wanted)
        self._keeper = Keeper(job, self._epochs.updater)
        self._objective: Objective | None = None
        if job.trainer.attack:
            self._generator = Generator(job)

    def run(self, state: dict[str, Any] | None) -> None:
        """Train to the end, from a saved state or from the start."""
        self._keeper.begin(state)
        self.algorithm_1()
        if not self._trainer.eval_dataset:
            self._job.workers.on_main(self._trainer.check_training_answers)
        with interrupts.deferred():
            self._keeper.finish()

    def algorithm_1(self) -> None:
        """Train on the clean rows for some epochs, and then in each on those and on fresh adversarial examples."""
        progress = self._keeper.progress
        while progress.epoch.number <= self._args.num_epochs and not self._has_stalled():
            epoch = progress.epoch
            if self._attacks_before(epoch.number) and not epoch.generated:
                self._generate(epoch)
            adversarial = as_dataset(progress.examples, self._trainer.train_dataset) if self._searches else None
            self._epochs.train(self._keeper, adversarial, self._objective_for(epoch.number))
            self._evaluate(epoch)

    def _attacks_before(self, epoch: int) -> bool:
        """Return whether this epoch starts by generating examples. Others keep those of the one before."""
        if not (self._searches and self._job.is_adversarial(epoch)):
            return False
        adversarial_epochs_before = epoch - self._job.clean_epochs - 1
        return adversarial_epochs_before % (self._args.attack_epoch_interval or 1) == 0

    def _has_stalled(self) -> bool:
        """Return whether `--early-stopping-epochs` have passed since the best score, and say so if they have."""
        progress = self._keeper.progress
        patience = self._args.early_stopping_epochs
        if not (patience and progress.improved_epoch) or len(progress.metrics) - progress.improved_epoch <= patience:
            return False
        logger.info(f"Stopping early: epoch {progress.improved_epoch} has not been beaten.")
        return True

    def _generate(self, epoch: Epoch) -> None:
        """Attack the training rows until γ·N have fooled the model, or the rows end."""
        generated = self._generator.generate(self._trainer.train_dataset, self._wanted, epoch.number)
        self._keeper.progress.examples = generated.examples
        epoch.outcomes = generated.outcomes
        epoch.generation_seconds = generated.seconds
        epoch.generated = True
        if len(generated.examples) < self._wanted and self._args.num_train_adv_examples != -1:
            outcomes = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in generated.outcomes.items())
            logger.warning(
                f"Attacking every training row gave only {len(generated.examples)} of the {self._wanted} adversarial "
                f"examples wanted ({outcomes}). Training goes on with those."
            )

    def _objective_for(self, epoch: int) -> Objective | None:
        """Return the online or broad mode's objective, or None for an epoch that has the paper's plain loss."""
        if self._searches or not self._job.is_adversarial(epoch):
            return None
        if self._objective is None and self._args.adversarial_mode == "online":
            self._objective = modes.online_objective(self._job)
        elif self._objective is None:
            self._keeper.anchor = self._keeper.anchor or blending.snapshot(self._trainer.model_wrapper.model)
            self._objective = modes.broad_objective(self._job, self._keeper.anchor)
        return self._objective

    def _evaluate(self, epoch: Epoch) -> None:
        """Score a finished epoch, and hand it to the keeper. The broad mode's last epoch is blended first."""
        args = self._args
        workers = self._job.workers
        reseed(args.random_seed, "evaluation", epoch.number)
        metrics = self._training_metrics(epoch)
        if args.adversarial_mode == "broad" and epoch.number == args.num_epochs:
            blend = workers.on_main(lambda: modes.blend(self._job, self._keeper.anchor))
            metrics.update(hardened_share=blend.share, clean_cost=blend.cost)
            workers.copy_from_main(self._trainer.model_wrapper.model)

        score = None
        if self._trainer.eval_dataset:
            with keeping_settings(self._trainer.model_wrapper.tokenizer):
                score = workers.on_main(lambda: float(self._trainer.evaluate()))
        metrics[f"eval_{self._trainer.metric_name}"] = score
        if score is not None and math.isnan(score):  # The correlation of constant predictions.
            score = -math.inf
        if args.metric_for_best_model == "robust":
            score = self._generator.accuracy(self._trainer.eval_dataset, args.num_robust_eval_examples)
            metrics["eval_robust_accuracy"] = score

        with interrupts.deferred():
            self._keeper.end_epoch(metrics, score)
            logger.info(output.epoch_line(metrics, searched=epoch.generated))
            self._tracker.epoch(self._keeper.progress.global_step, metrics)

    def _training_metrics(self, epoch: Epoch) -> dict[str, Any]:
        """Return the epoch's line of metrics.jsonl, less its evaluation."""
        sums = Sums(*epoch.sums)
        metric = self._trainer.metric_name
        adversarial = self._job.is_adversarial(epoch.number)
        used = len(self._keeper.progress.examples)
        edits_every_row = adversarial and not self._searches
        return {
            "epoch": epoch.number,
            "adversarial": adversarial,
            "examples_found": used if edits_every_row else epoch.outcomes.get("succeeded", 0),
            "examples_used": used,
            "rows_attacked": int(sums.rows) if edits_every_row else sum(epoch.outcomes.values()),
            "outcomes": epoch.outcomes,
            "generation_seconds": round(epoch.generation_seconds, 3),
            "training_seconds": round(epoch.training_seconds, 3),
            "train_loss": sums.loss / sums.rows,
            f"train_{metric}": sums.right / sums.rows if metric == "accuracy" else sums.correlation(),
            "learning_rate": self._epochs.updater.learning_rate,
            "best": False,
            "assets": self._job.record["assets"],
        }
