"""Adversarial training: Algorithm 1 of the paper, on Accelerate."""

import math
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import textattack
import torch
from accelerate import Accelerator
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger, utils
from tqdm.auto import tqdm

from textattack_a2t.components.running import assets_of
from textattack_a2t.errors import A2TError
from textattack_a2t.training import output
from textattack_a2t.training.args import TrainingArgs, examples_wanted
from textattack_a2t.training.checks import check_trainer
from textattack_a2t.training.generation import Generated, generate
from textattack_a2t.training.steps import FastSteps


class Trainer(FastSteps):
    """Clean epochs, then epochs on the clean rows and fresh adversarial examples. With no attack, all are clean.

    Takes the arguments of `textattack.Trainer`, and calls the same methods for a subclass to override.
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
        args = training_args or TrainingArgs()
        super().__init__(model_wrapper, task_type, attack, train_dataset, eval_dataset, args)

    def train(self) -> None:
        check_trainer(self)
        self._accelerator = Accelerator(cpu=utils.device.type == "cpu", device_placement=False)
        if self._accelerator.num_processes > 1:
            raise A2TError("Training runs in one process. Start it without `accelerate launch` or `torchrun`.")
        with output.run_folder(self.training_args) as folder:
            self._set_up()
            try:
                self._run_epochs(folder)
            finally:
                self._accelerator.unwrap_model(self._model, keep_fp32_wrapper=False).eval().zero_grad()
                self._accelerator.free_memory()
            self._finish()

    def _run_epochs(self, folder: Path) -> None:
        args, adversarial = self.training_args, None
        for epoch in range(1, args.num_epochs + 1):
            since_clean = epoch - self._clean_epochs - 1
            started, outcomes = time.perf_counter(), Counter[str]()
            if since_clean >= 0 and since_clean % (args.attack_epoch_interval or 1) == 0:
                adversarial, outcomes = self._generate(epoch, folder)
            generated = time.perf_counter()
            loss, train_score = self._train_epoch(epoch, adversarial)
            trained = time.perf_counter()
            eval_score = float(self.evaluate()) if self.eval_dataset else None
            # A clean epoch often scores best, but it is not the hardened model that was asked for.
            best = (self.attack is None or since_clean >= 0) and self._keep_if_best(epoch, eval_score)
            scores = {f"train_{self._metric_name}": train_score, f"eval_{self._metric_name}": eval_score}
            metrics = {
                "epoch": epoch,
                "adversarial": since_clean >= 0,
                "examples_found": outcomes["succeeded"],
                "examples_used": len(adversarial or ()),
                "rows_attacked": outcomes.total(),
                "outcomes": dict(outcomes),
                "generation_seconds": round(generated - started, 3),
                "training_seconds": round(trained - generated, 3),
                "train_loss": loss,
                **scores,
                "learning_rate": self._optimizer.param_groups[0]["lr"],
                "best": best,
                "assets": assets_of(self.attack) if self.attack else {},
            }
            output.record_epoch(folder, metrics)
            self._track_epoch(epoch, train_score, eval_score)
            if args.checkpoint_interval_epochs and epoch % args.checkpoint_interval_epochs == 0:
                self._save(epoch=epoch)
            if (
                args.early_stopping_epochs
                and self._best_epoch
                and epoch - self._best_epoch > args.early_stopping_epochs
            ):
                logger.info(f"Stopping early: epoch {self._best_epoch} has not been beaten.")
                break

    def _set_up(self) -> None:
        args, rows = self.training_args, len(self.train_dataset)
        utils.set_seed(args.random_seed)
        model, self._batch_size = self.model_wrapper.model.to(utils.device), args.per_device_train_batch_size
        if self.attack and utils.device.type == "cuda":
            self.attack.cuda_()
        if args.parallel and torch.cuda.device_count() > 1:
            model, self._batch_size = torch.nn.DataParallel(model), self._batch_size * torch.cuda.device_count()
        self._clean_epochs = args.num_clean_epochs if self.attack else args.num_epochs
        self._wanted = examples_wanted(args, rows)
        sizes = [rows + self._wanted * (epoch >= self._clean_epochs) for epoch in range(args.num_epochs)]
        self._planned = [math.ceil(size / (self._batch_size * args.gradient_accumulation_steps)) for size in sizes]
        steps = sum(self._planned)
        if args.num_warmup_steps >= (1 if isinstance(args.num_warmup_steps, float) else steps):
            logger.warning(f"The warm-up lasts all of the run's {steps} steps. Try --num-warmup-steps 0.1.")
        optimizer, self._scheduler = self.get_optimizer_and_scheduler(model, steps)
        self._model, self._optimizer = self._accelerator.prepare(model, optimizer)
        self._global_step = self._best_epoch = 0
        self._best_score: float | None = None
        self._print_training_args(steps, self._batch_size, self._clean_epochs)
        if self.attack and (assets := assets_of(self.attack)):
            logger.info(f"  Assets = {assets}")

    def _generate(self, epoch: int, folder: Path) -> Generated:
        args = self.training_args
        self._model.eval()
        generated = generate(
            self.attack,
            self.train_dataset,
            self._wanted,
            budget=args.query_budget_train,
            seed=f"{args.random_seed}-{epoch}",
            log=folder / f"attack-train-{epoch}.jsonl",
        )
        if len(generated.dataset) < self._wanted and args.num_train_adv_examples != -1:
            logger.warning(
                f"The data ended at {len(generated.dataset)} of {self._wanted} adversarial examples, with the "
                f"outcomes {dict(generated.outcomes)}. Training goes on with those."
            )
        return generated

    def _train_epoch(self, epoch: int, adversarial: Dataset | None) -> tuple[float, float]:
        args, planned = self.training_args, self._planned[epoch - 1]
        loader = self.get_train_dataloader(self.train_dataset, adversarial or None, self._batch_size)
        batches, steps = iter(loader), math.ceil(len(loader) / args.gradient_accumulation_steps)
        self._model.train()
        losses, seen = [], []
        for step in (progress := tqdm(range(steps), desc=f"Epoch {epoch}", dynamic_ncols=True)):
            loss, outputs = self._update(list(islice(batches, args.gradient_accumulation_steps)))
            losses.append(loss)
            seen += outputs
            # An epoch with fewer examples than planned still covers its share of the schedule.
            for _ in range((step + 1) * planned // steps - step * planned // steps if self._scheduler else 0):
                self._scheduler.step()
            progress.set_postfix_str(f"loss {sum(losses) / len(losses):.4f}", refresh=False)
            if self._global_step % args.logging_interval_step == 0:
                recent = float(np.mean(losses[-args.logging_interval_step :]))
                self._track({"train/loss": recent, "train/learning_rate": self._optimizer.param_groups[0]["lr"]})
            if args.checkpoint_interval_steps and self._global_step % args.checkpoint_interval_steps == 0:
                self._save(step=self._global_step)
        predictions, targets = (torch.cat(parts).flatten().double().numpy() for parts in zip(*seen, strict=True))
        regression = self.task_type == "regression"
        score = np.corrcoef(predictions, targets)[0, 1] if regression else np.mean(predictions == targets)
        return float(np.mean(losses)), float(score)

    def _update(self, batches: list[Any]) -> tuple[float, list[tuple[torch.Tensor, torch.Tensor]]]:
        """One optimizer step, in which every row of `batches` counts alike."""
        self._optimizer.zero_grad()  # First, since stock gradient attacks leave their own behind.
        total, rows, outputs = 0.0, 0, []
        for batch in batches:
            loss, predictions, targets = self.training_step(self._model, self.model_wrapper.tokenizer, batch)
            weight = len(targets) if len(batches) > 1 else 1
            self._accelerator.backward(loss.mean() * weight)
            total, rows = total + loss.mean().item() * weight, rows + weight
            outputs.append((predictions.detach().cpu(), targets.cpu()))
        self._global_step += 1
        if not math.isfinite(total):
            raise A2TError(f"The loss is {total} at step {self._global_step}. Lower --learning-rate.")
        for parameter in self._model.parameters() if rows > 1 else ():
            if parameter.grad is not None:
                parameter.grad.div_(rows)
        self._optimizer.step()
        return total / rows, outputs

    def _keep_if_best(self, epoch: int, score: float | None) -> bool:
        if score is not None and self._best_score is not None and score <= self._best_score:
            return False
        self._save(best=True)
        self._best_epoch, self._best_score = epoch, score
        if self.training_args.load_best_model_at_end:
            self._best_weights = {k: v.to("cpu", copy=True) for k, v in self.model_wrapper.model.state_dict().items()}
        return True

    def _save(self, **which: Any) -> None:
        model = self.model_wrapper.model
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise A2TError(f"The weights are NaN or infinite after step {self._global_step}. Lower --learning-rate.")
        self._save_model_checkpoint(model, self.model_wrapper.tokenizer, **which)

    def _track_epoch(self, epoch: int, train_score: float, eval_score: float | None) -> None:
        """Under TextAttack's names, which users' dashboards know."""
        name = self._metric_name
        scores = {"train/train_accuracy" if name == "accuracy" else f"train/{name}": train_score}
        self._track(scores if eval_score is None else {**scores, f"eval/{name}": eval_score}, epoch)

    def _track(self, values: dict[str, float], epoch: int | None = None) -> None:
        if self.training_args.log_to_tb:
            self._tb_log(values, epoch or self._global_step)
        if self.training_args.log_to_wandb:
            self._wandb_log({**values, "epoch": epoch} if epoch else values, self._global_step)

    def _finish(self) -> None:
        args = self.training_args
        if args.save_last:
            self._save(last=True)
        if args.load_best_model_at_end:
            self.model_wrapper.model.load_state_dict(self._best_weights)
            self._best_weights.clear()
        if self.attack:
            self.attack.clear_cache()
        if args.log_to_tb:
            self._tb_writer.flush()
        self._write_readme(self._best_score, self._best_epoch, self._batch_size)
        logger.info(f"The best model, of epoch {self._best_epoch}, is in {Path(args.output_dir, 'best_model')}.")
