"""What a run saves as it goes: its state, its best model, its checkpoints and its records."""

import dataclasses
import time
from typing import Any

from textattack.shared import logger

from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.training import blending, output, saving
from textattack_a2t.training.card import model_card
from textattack_a2t.training.job import Job
from textattack_a2t.training.objective import Objective
from textattack_a2t.training.state import Epoch, Progress, StateFolder
from textattack_a2t.training.updates import Updater

STATE_SECONDS = 120.0  # Between two saves of the state.
_WORK_PER_SAVE = 20  # A large model is saved less often, so that saving takes at most a twentieth of the time.


class Keeper:
    """Holds a run's progress, and writes it to the output folder. Only the main process touches the disk."""

    def __init__(self, job: Job, updater: Updater) -> None:
        self.progress = Progress()
        self.anchor: blending.Weights = {}  # The weights that the broad mode began with.
        self.objective: Objective | None = None  # The present epoch's, whose examples are saved too.
        self._job = job
        self._updater = updater
        self._model = job.trainer.model_wrapper.model
        self._on_main = job.workers.on_main
        self._state = StateFolder(job.folder)
        self._next_save = time.monotonic() + STATE_SECONDS

    def begin(self, state: dict[str, Any] | None) -> None:
        """Take up a saved state, or save the first one, and give every process the same weights."""
        if state:
            self._model.load_state_dict(state.pop("weights"), strict=False)
            self._updater.load_state_dict(state)
            self.anchor = state["anchor"]
            self.progress = Progress(**{**state["progress"], "epoch": Epoch(**state["progress"]["epoch"])})
            self._on_main(lambda: output.write_metrics(self._job.folder, self.progress.metrics))
        else:  # In a notebook, an interrupted run leaves the model half trained.
            self._save_state("start")
        self._job.workers.copy_from_main(self._model)

    def after_step(self, *, stop: bool, last: bool) -> None:
        """Save whatever is due, and raise `KeyboardInterrupt` if any process was asked to `stop`.

        An epoch's `last` step is always saved, so that whatever ends its evaluation costs no training.
        """
        step = self.progress.global_step
        interval = self._job.args.checkpoint_interval_steps
        stopping, overdue = self._job.workers.total([stop, time.monotonic() > self._next_save])
        checkpoint = bool(interval) and step % interval == 0
        if checkpoint:
            self._save_model(f"checkpoint-step-{step}", f"step {step}")
        if stopping or overdue or checkpoint or last:
            self._save_state()
        if stopping:
            raise KeyboardInterrupt

    def end_epoch(self, metrics: dict[str, Any], score: float | None) -> None:
        """Record a finished epoch, save its model if it is the best so far, and move on to the next."""
        job = self._job
        progress = self.progress
        epoch = progress.epoch
        progress.metrics.append(metrics)
        if self._is_best(epoch.number, score):
            metrics["best"] = True
            self._keep_best(epoch.number, score)
        if job.args.checkpoint_interval_epochs and epoch.number % job.args.checkpoint_interval_epochs == 0:
            self._save_model(f"checkpoint-epoch-{epoch.number}", f"epoch {epoch.number}")
        if self.objective or epoch.generated:
            like = job.trainer.train_dataset
            self._on_main(lambda: output.write_examples(job.folder, epoch.number, like, progress.examples))
        if self.objective:
            progress.examples = []
        progress.epoch = Epoch(epoch.number + 1)
        self._save_state()
        self._on_main(lambda: output.write_metrics(job.folder, progress.metrics))
        self._on_main(self._state.forget_rounds)

    def finish(self) -> None:
        """Write the last model and the run's card, and mark the run as finished."""
        job = self._job
        if job.args.save_last:
            self._save_model("last_model", f"epoch {len(self.progress.metrics)}")
        best = self._on_main(lambda: self._state.load("best")) if job.args.load_best_model_at_end else None
        if best:
            self._model.load_state_dict(best["weights"], strict=False)
        card = self._card(f"epoch {self.progress.best_epoch}, in best_model,")
        self._on_main(lambda: output.write_card(job.folder, card))
        self._on_main(self._state.finish)
        if not job.stage:
            folder = visible(str(job.folder / "best_model"))
            logger.info(f"The best model, of epoch {self.progress.best_epoch}, is in {folder}.")

    def diverged(self, cause: str) -> A2TError:
        """Return the error for a loss or weights that are not finite. `cause` goes before the step's number."""
        kept = f" The last good state and models are kept in {self._job.folder}." if self._state.has_work() else ""
        step = self.progress.global_step
        return A2TError(f"{cause} step {step}.{kept} Train again with a lower --learning-rate.")

    def _is_best(self, epoch: int, score: float | None) -> bool:
        """Return whether this epoch's weights are to be best_model."""
        job = self._job
        if job.args.adversarial_mode == "broad":  # Only its last epoch is blended and calibrated.
            return epoch == job.args.num_epochs
        if job.trainer.attack and not job.is_adversarial(epoch):  # It often scores best, but is not what was asked for.
            return False
        best = self.progress.best_score
        return score is None or best is None or score >= best  # Of two that tie, the later was hardened for longer.

    def _keep_best(self, epoch: int, score: float | None) -> None:
        progress = self.progress
        if score is None or score != progress.best_score:
            progress.improved_epoch = epoch
        progress.best_epoch = epoch
        progress.best_score = score
        self._save_model("best_model", f"epoch {epoch}")
        if self._job.args.load_best_model_at_end:
            self._on_main(lambda: self._state.save("best", {"weights": saving.trained_weights(self._model)}))

    def _save_state(self, name: str = "state") -> None:
        self._require_finite()
        if self.objective:
            self.progress.examples += self._job.workers.gather(self.objective.examples)
            self.objective.examples = []
        started = time.monotonic()
        state = {
            "progress": dataclasses.asdict(self.progress),
            "weights": saving.trained_weights(self._model),
            "anchor": self.anchor,
            **self._updater.state_dict(),
        }
        self._on_main(lambda: self._state.save(name, state))
        self._next_save = time.monotonic() + max(STATE_SECONDS, _WORK_PER_SAVE * (time.monotonic() - started))

    def _save_model(self, name: str, moment: str) -> None:
        self._require_finite()
        job = self._job
        card = self._card(moment)
        self._on_main(
            lambda: saving.save_model(job.folder / name, job.trainer.model_wrapper, job.adapted, job.record, card)
        )

    def _card(self, moment: str) -> str:
        job = self._job
        hardened = job.is_adversarial(self.progress.epoch.number) and bool(job.trainer.attack)
        return model_card(job.trainer.model_wrapper, job.record, self.progress.metrics, moment, hardened=hardened)

    def _require_finite(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self._model.parameters()):
            raise self.diverged("The weights are NaN or infinite after")
