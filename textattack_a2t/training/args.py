"""TextAttack's training arguments, with the paper's defaults."""

import math
from dataclasses import dataclass

import textattack

from textattack_a2t.errors import A2TError

GAMMA = 0.2


@dataclass
class TrainingArgs(textattack.TrainingArgs):
    """As `textattack.TrainingArgs`, with other defaults and two more arguments.

    Args:
        gamma: Adversarial examples to find in each epoch, as a share of the training set; by default 0.2. It is the
            paper's name for a fractional `num_train_adv_examples`, so give only one of the two.
        overwrite: Replace a model that is already in `output_dir`.
    """

    num_epochs: int = 4
    num_warmup_steps: int | float = 0.1
    per_device_train_batch_size: int = 32
    num_train_adv_examples: int | float | None = None
    query_budget_train: int = 200
    gamma: float | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.gamma is not None:
            if not 0 <= self.gamma <= 1:
                raise A2TError(f"--gamma is {self.gamma}. Give a share from 0 to 1, like {GAMMA}.")
            if self.num_train_adv_examples not in (None, self.gamma):
                raise A2TError("--gamma and --num-train-adv-examples set the same thing. Give only one.")
            self.num_train_adv_examples = float(self.gamma)
        elif self.num_train_adv_examples is None:
            self.num_train_adv_examples = GAMMA
        try:
            super().__post_init__()
        except AssertionError as error:
            raise A2TError(str(error)) from error
        check_ranges(self)


def check_ranges(args: textattack.TrainingArgs) -> None:
    """What TextAttack lets through, to fail or to do nothing much later."""
    least = {
        "alpha": 0,
        "learning_rate": 0,
        "weight_decay": 0,
        "per_device_train_batch_size": 1,
        "per_device_eval_batch_size": 1,
        "query_budget_train": 1,
        "logging_interval_step": 1,
    }
    for name, bound in least.items():
        value = getattr(args, name)
        if value is not None and not bound <= value < math.inf:
            raise A2TError(f"--{name.replace('_', '-')} is {value}. Give {bound} or more.")


def examples_wanted(args: textattack.TrainingArgs, rows: int) -> int:
    """γ·N. One row gives at most one example."""
    wanted = args.num_train_adv_examples
    if isinstance(wanted, float):
        return math.ceil(round(wanted * rows, 9))
    return rows if wanted == -1 else min(wanted, rows)
