"""TensorBoard and Weights & Biases, under TextAttack's names for the metrics, which users' dashboards know."""

from typing import Any

from textattack_a2t.errors import writing
from textattack_a2t.training.args import TrainingArgs


class Tracker:
    """Sends a run's metrics to the dashboards that its arguments ask for. Only the main process is `enabled`."""

    def __init__(self, args: TrainingArgs, record: dict[str, Any], *, enabled: bool) -> None:
        self._board = None
        self._wandb = None
        if enabled and args.log_to_tb:
            from accelerate.tracking import TensorBoardTracker

            settings = {name: value if isinstance(value, int | float) else str(value) for name, value in record.items()}
            with writing(args.tb_log_dir, "--tb-log-dir"):
                self._board = TensorBoardTracker("", args.tb_log_dir)
                self._board.start()
                self._board.store_init_configuration(settings)
        if enabled and args.log_to_wandb:
            from accelerate.tracking import WandBTracker

            self._wandb = WandBTracker(args.wandb_project, config=record)
            self._wandb.start()

    def step(self, step: int, loss: float, learning_rate: float) -> None:
        """Log the loss and learning rate of a step."""
        for dashboard in filter(None, (self._board, self._wandb)):
            dashboard.log({"train/loss": loss, "train/learning_rate": learning_rate}, step=step)

    def epoch(self, step: int, metrics: dict[str, Any]) -> None:
        """Log the scores in an epoch's line of metrics.jsonl. `step` is the epoch's last."""
        scores = {}
        for key, value in metrics.items():
            if key.startswith(("train_", "eval_")) and key != "train_loss" and value is not None:
                scores["train/train_accuracy" if key == "train_accuracy" else key.replace("_", "/", 1)] = value
        if self._board:
            self._board.log(scores, step=metrics["epoch"])
        if self._wandb:
            self._wandb.log({**scores, "epoch": metrics["epoch"]}, step=step)

    def close(self) -> None:
        """Write out TensorBoard's files. The Weights & Biases run stays open, for the caller to log more."""
        if self._board:
            self._board.finish()
