"""One training run: Algorithm 1 of the paper, from wherever its saved state left off."""

import dataclasses
import math
import time
import warnings
from contextlib import closing, nullcontext
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from textattack.shared import logger
from tqdm.auto import tqdm

from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.training import adapters, blending, interrupts, output, saving
from textattack_a2t.training.args import examples_wanted
from textattack_a2t.training.generation import Generator, as_dataset
from textattack_a2t.training.modes import mode_of
from textattack_a2t.training.state import FIRST_REVISION, Epoch, Progress, Saved
from textattack_a2t.training.tracking import Tracker
from textattack_a2t.training.updates import Sums, Updater, reseed
from textattack_a2t.training.workers import Workers

STATE_SECONDS = 120.0
_WORK_PER_SAVE = 20  # A large model is saved less often, so that saving takes at most a twentieth of the time.


class Run:
    def __init__(self, trainer: Any, args: Any, workers: Workers, record: dict[str, Any], adapted: Any) -> None:
        self._trainer, self._args, self._workers, self._record, self._adapted = trainer, args, workers, record, adapted
        self._folder, self._saved = Path(args.output_dir), Saved(Path(args.output_dir))
        self._weights, self._progress = trainer.model_wrapper.model, Progress()
        self._next_save = time.monotonic() + STATE_SECONDS
        attack, rows, model = trainer.attack, len(trainer.train_dataset), adapters.base_of(self._weights)
        self._batch_size = args.per_device_train_batch_size
        if args.parallel and torch.cuda.device_count() > 1:
            model, self._batch_size = torch.nn.DataParallel(model), self._batch_size * torch.cuda.device_count()
        self._clean_epochs = args.num_clean_epochs if attack else args.num_epochs
        self._mode, self._blends = mode_of(trainer, args), args.adversarial_mode == "broad"
        self._anchor: blending.Weights = {}  # What the broad mode began with.
        if attack:
            self._generator = Generator(
                attack, workers, self._folder, budget=args.query_budget_train, seed=args.random_seed
            )
        self._wanted = 0 if self._mode else examples_wanted(args, rows)
        self._batches_a_step = args.gradient_accumulation_steps * workers.size
        sizes = [rows + self._wanted * (epoch >= self._clean_epochs) for epoch in range(args.num_epochs)]
        self._planned = [math.ceil(size / (self._batch_size * self._batches_a_step)) for size in sizes]
        steps = sum(self._planned)
        if args.num_warmup_steps >= (1 if isinstance(args.num_warmup_steps, float) else steps):
            logger.warning(f"The warm-up lasts all of the run's {steps} steps. Try --num-warmup-steps 0.1.")
        optimizer, scheduler = trainer.get_optimizer_and_scheduler(model, steps)
        self._updater = Updater(model, optimizer, scheduler, workers, args.mixed_precision)
        trainer._print_training_args(steps, self._batch_size * workers.size, self._clean_epochs)
        if record["assets"]:
            logger.info(f"  Assets = {record['assets']}")

    def run(self, state: dict[str, Any] | None) -> None:
        if state:
            self._restore(state)
        else:  # In a notebook, an interrupted run leaves the model half trained.
            self._save_state("start")
        self._workers.copy_from_main(self._weights)
        with closing(Tracker(self._args, self._record, enabled=self._workers.is_main)) as self._tracker:
            while self._progress.epoch.number <= self._args.num_epochs and not self._stalled():
                epoch = self._progress.epoch
                if self._generates(epoch.number) and not epoch.generated:
                    self._generate(epoch)
                self._train(epoch)
                self._close(epoch)
        if not self._trainer.eval_dataset:
            self._workers.on_main(self._trainer._try_training_rows)
        with interrupts.deferred():
            self._finish()

    def _generates(self, number: int) -> bool:
        since_clean = number - self._clean_epochs - 1
        return not self._mode and since_clean >= 0 and since_clean % (self._args.attack_epoch_interval or 1) == 0

    def _stalled(self) -> bool:
        patience, best = self._args.early_stopping_epochs, self._progress.improved_epoch
        if stalled := bool(patience and best and len(self._progress.metrics) - best > patience):
            logger.info(f"Stopping early: epoch {best} has not been beaten.")
        return stalled

    def _generate(self, epoch: Epoch) -> None:
        generated = self._generator.generate(self._trainer.train_dataset, self._wanted, epoch.number)
        self._progress.examples, epoch.outcomes, epoch.generation_seconds = generated
        epoch.generated = True
        if len(generated.examples) < self._wanted and self._args.num_train_adv_examples != -1:
            logger.warning(
                f"The data ended at {len(generated.examples)} of {self._wanted} adversarial examples, with the "
                f"outcomes {generated.outcomes}. Training goes on with those."
            )

    def _train(self, epoch: Epoch) -> None:
        trainer, seed, workers = self._trainer, self._args.random_seed, self._workers
        mode = trainer._mode = self._mode if epoch.number > self._clean_epochs else None
        if mode and self._blends and not self._anchor:
            self._anchor = blending.snapshot(self._weights)
        adversarial = None if self._mode else as_dataset(self._progress.examples, trainer.train_dataset)
        reseed(seed, "order", epoch.number)
        loader = trainer.get_train_dataloader(trainer.train_dataset, adversarial, self._batch_size)
        batches, steps = iter(loader), math.ceil(len(loader) / self._batches_a_step)
        self._weights.train()
        recent, bar = (
            Sums(),
            tqdm(total=steps, initial=epoch.steps, desc=f"Epoch {epoch.number}", disable=not workers.is_main),
        )
        with mode.epoch() if mode else nullcontext(), interrupts.deferred() as signals, bar:
            for step in range(steps):
                # Every process draws the same batches, the finished ones too, and takes its share.
                reseed(seed, "batches", epoch.number, step)
                group = list(islice(batches, self._batches_a_step))
                if step < epoch.steps:
                    continue
                reseed(seed, "step", epoch.number, step, workers.rank)
                recent = recent.plus(self._step(epoch, workers.share(group), steps))
                bar.set_postfix_str(f"loss {epoch.sums[1] / epoch.sums[0]:.4f}", refresh=False)
                bar.update()
                if self._progress.global_step % self._args.logging_interval_step == 0:
                    self._tracker.step(
                        self._progress.global_step, recent.loss / recent.rows, self._updater.learning_rate
                    )
                    recent = Sums()
                self._after_step(stop=bool(signals), last=step == steps - 1)

    def _step(self, epoch: Epoch, batches: Any, steps: int) -> Sums:
        trainer, progress, started = self._trainer, self._progress, time.perf_counter()
        clean_steps = sum(self._planned[: self._clean_epochs])
        share = (progress.global_step + 1 - clean_steps) / max(1, sum(self._planned) - clean_steps)
        with trainer._mode.step(share, self._args.learning_rate) if trainer._mode else nullcontext():
            sums = self._updater.update(
                batches,
                lambda batch: trainer.training_step(self._updater.model, trainer.model_wrapper.tokenizer, batch),
                self._batch_size,
            )
        trainer._global_step = progress.global_step = progress.global_step + 1
        if not math.isfinite(sums.loss):
            raise self._diverged(f"The loss is {sums.loss} at")
        # An epoch with fewer examples than planned still covers its share of the schedule.
        planned, scheduler = self._planned[epoch.number - 1], self._updater.scheduler
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Detected call of")  # Under fp16 the first updates may be skipped.
            for _ in range((epoch.steps + 1) * planned // steps - epoch.steps * planned // steps if scheduler else 0):
                scheduler.step()
        epoch.steps, epoch.sums = epoch.steps + 1, list(Sums(*epoch.sums).plus(sums))
        epoch.training_seconds += time.perf_counter() - started
        return sums

    def _after_step(self, *, stop: bool, last: bool) -> None:
        """An epoch's `last` step is saved, so that whatever ends its evaluation costs no training."""
        step, interval = self._progress.global_step, self._args.checkpoint_interval_steps
        stopping, due = self._workers.total([stop, time.monotonic() > self._next_save])
        if checkpoint := bool(interval and step % interval == 0):
            self._save_model(f"checkpoint-step-{step}", f"step {step}")
        if stopping or due or checkpoint or last:
            self._save_state()
        if stopping:
            raise KeyboardInterrupt

    def _close(self, epoch: Epoch) -> None:
        trainer, args, on_main = self._trainer, self._args, self._workers.on_main
        reseed(args.random_seed, "evaluation", epoch.number)
        evaluate = (lambda: on_main(lambda: float(trainer.evaluate()))) if trainer.eval_dataset else None
        blended = {}
        if self._blends and epoch.number == args.num_epochs:
            blended["hardened_share"] = blending.blend(self._weights, self._anchor, evaluate, args.max_clean_cost / 100)
        score = evaluate() if evaluate else None
        metrics = {**self._metrics(epoch, score), **blended}
        if score is not None and math.isnan(score):  # The correlation of constant predictions.
            score = -math.inf
        if args.metric_for_best_model == "robust":
            score = self._generator.accuracy(trainer.eval_dataset, args.num_robust_eval_examples)
            metrics["eval_robust_accuracy"] = score
        with interrupts.deferred():
            self._keep(epoch, metrics, score)

    def _keep(self, epoch: Epoch, metrics: dict[str, Any], score: float | None) -> None:
        trainer, args, progress, on_main = self._trainer, self._args, self._progress, self._workers.on_main
        hardened = epoch.number > self._clean_epochs
        progress.metrics.append(metrics)
        better = self._blends or score is None or progress.best_score is None or score > progress.best_score
        # Of two epochs that tie, the later has been hardened for longer.
        tied = score == progress.best_score and trainer._revision > FIRST_REVISION
        # A clean epoch often scores best, but it is not the hardened model that was asked for.
        if (better or tied) and (hardened or not trainer.attack):
            metrics["best"], progress.best_epoch, progress.best_score = True, epoch.number, score
            progress.improved_epoch = epoch.number if better else progress.improved_epoch
            self._save_model("best_model", f"epoch {epoch.number}")
            if args.load_best_model_at_end:
                on_main(lambda: self._saved.save("best", {"weights": saving.trained_weights(self._weights)}))
        if args.checkpoint_interval_epochs and epoch.number % args.checkpoint_interval_epochs == 0:
            self._save_model(f"checkpoint-epoch-{epoch.number}", f"epoch {epoch.number}")
        if hardened and (self._mode or epoch.generated):
            on_main(lambda: output.write_examples(self._folder, epoch.number, trainer.train_dataset, progress.examples))
        progress.epoch, progress.examples = Epoch(epoch.number + 1), [] if self._mode else progress.examples
        self._save_state()
        on_main(lambda: output.write_metrics(self._folder, progress.metrics))
        on_main(self._saved.forget_rounds)
        output.announce(metrics)
        self._tracker.epoch(progress.global_step, metrics)

    def _metrics(self, epoch: Epoch, eval_score: float | None) -> dict[str, Any]:
        sums, name, used = Sums(*epoch.sums), self._trainer._metric_name, len(self._progress.examples)
        online = self._mode and epoch.number > self._clean_epochs
        return {
            "epoch": epoch.number,
            "adversarial": epoch.number > self._clean_epochs,
            "examples_found": used if online else epoch.outcomes.get("succeeded", 0),
            "examples_used": used,
            "rows_attacked": int(sums.rows) if online else sum(epoch.outcomes.values()),
            "outcomes": epoch.outcomes,
            "generation_seconds": round(epoch.generation_seconds, 3),
            "training_seconds": round(epoch.training_seconds, 3),
            "train_loss": sums.loss / sums.rows,
            f"train_{name}": sums.right / sums.rows if name == "accuracy" else sums.correlation(),
            f"eval_{name}": eval_score,
            "learning_rate": self._updater.learning_rate,
            "best": False,
            "assets": self._record["assets"],
        }

    def _finish(self) -> None:
        args, progress, on_main = self._args, self._progress, self._workers.on_main
        if args.save_last:
            self._save_model("last_model", f"epoch {len(progress.metrics)}")
        if args.load_best_model_at_end and (best := on_main(lambda: self._saved.load("best"))):
            self._weights.load_state_dict(best["weights"], strict=False)
        card = self._card(f"epoch {progress.best_epoch}, in best_model,")
        on_main(lambda: output.write_card(self._folder, card))
        on_main(self._saved.finish)
        logger.info(f"The best model, of epoch {progress.best_epoch}, is in {visible(str(self._folder))}/best_model.")

    def _collect(self) -> None:
        if self._mode:
            self._progress.examples += self._workers.gather(self._mode.examples)
            self._mode.examples = []

    def _save_state(self, name: str = "state") -> None:
        self._require_finite()
        self._collect()
        started = time.monotonic()
        state = {"progress": dataclasses.asdict(self._progress), "weights": saving.trained_weights(self._weights)}
        self._workers.on_main(
            lambda: self._saved.save(name, {**state, "anchor": self._anchor, **self._updater.state_dict()})
        )
        self._next_save = time.monotonic() + max(STATE_SECONDS, _WORK_PER_SAVE * (time.monotonic() - started))

    def _restore(self, state: dict[str, Any]) -> None:
        self._weights.load_state_dict(state.pop("weights"), strict=False)
        self._updater.load_state_dict(state)
        self._anchor = state.get("anchor", {})
        self._progress = Progress(**{**state["progress"], "epoch": Epoch(**state["progress"]["epoch"])})
        self._progress.improved_epoch = self._progress.improved_epoch or self._progress.best_epoch
        self._workers.on_main(lambda: output.write_metrics(self._folder, self._progress.metrics))

    def _save_model(self, name: str, moment: str) -> None:
        self._require_finite()
        wrapper, card = self._trainer.model_wrapper, self._card(moment)
        self._workers.on_main(
            lambda: saving.save_model(self._folder / name, wrapper, self._adapted, self._record, card)
        )

    def _card(self, moment: str) -> str:
        hardened = bool(self._trainer.attack) and self._progress.epoch.number > self._clean_epochs
        return saving.model_card(self._record, self._progress.metrics, moment, hardened=hardened)

    def _require_finite(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self._weights.parameters()):
            raise self._diverged("The weights are NaN or infinite after")

    def _diverged(self, cause: str) -> A2TError:
        kept = f" The last good state and models are kept in {self._folder}." * self._saved.has_work()
        return A2TError(f"{cause} step {self._progress.global_step}.{kept} Train again with a lower --learning-rate.")
