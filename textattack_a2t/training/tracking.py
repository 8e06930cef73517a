"""TensorBoard and Weights & Biases, under TextAttack's names, which users' dashboards know."""

from typing import Any

from textattack_a2t.errors import writing


class Tracker:
    def __init__(self, args: Any, record: dict[str, Any], *, enabled: bool) -> None:
        self._board: Any = None
        self._wandb: Any = None
        if enabled and args.log_to_tb:
            from torch.utils.tensorboard import SummaryWriter

            with writing(args.tb_log_dir, "--tb-log-dir"):
                self._board = SummaryWriter(args.tb_log_dir)
            plain = {name: v if isinstance(v, int | float | str) else str(v) for name, v in record.items()}
            self._board.add_hparams(plain, {})
        if enabled and args.log_to_wandb:
            import wandb

            wandb.init(project=args.wandb_project, config=record)
            self._wandb = wandb

    def step(self, step: int, loss: float, learning_rate: float) -> None:
        self._log({"train/loss": loss, "train/learning_rate": learning_rate}, step, None)

    def epoch(self, step: int, metrics: dict[str, Any]) -> None:
        names = {key: key.replace("_", "/", 1) for key in metrics if key.startswith(("train_", "eval_"))}
        names["train_accuracy"] = "train/train_accuracy"
        scores = {
            name: metrics[key] for key, name in names.items() if key != "train_loss" and metrics.get(key) is not None
        }
        self._log(scores, step, metrics["epoch"])

    def close(self) -> None:
        if self._board:
            self._board.close()

    def _log(self, values: dict[str, float], step: int, epoch: int | None) -> None:
        for name, value in values.items() if self._board else ():
            self._board.add_scalar(name, value, epoch or step)
        if self._wandb:
            self._wandb.log({**values, "epoch": epoch} if epoch else values, step=step)
