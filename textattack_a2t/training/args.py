"""TextAttack's training arguments, with the paper's defaults."""

import dataclasses
import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import textattack

from textattack_a2t.errors import A2TError, at_least, spelled

GAMMA = 0.2
CHOICES = {
    "adversarial_mode": ("paper", "online", "broad"),
    "metric_for_best_model": ("clean", "robust"),
    "mixed_precision": ("no", "bf16", "fp16"),
}


@dataclass
class TrainingArgs(textattack.TrainingArgs):
    """As `textattack.TrainingArgs`, with other defaults and more arguments.

    Args:
        gamma: Adversarial examples to find in each epoch, as a share of the training set; by default 0.2. It is the
            paper's name for a fractional `num_train_adv_examples`, so give only one of the two.
        overwrite: Replace a run that is already in `output_dir`.
        resume: Go on with the unfinished run in `output_dir`, or start afresh if there is none.
        adversarial_mode: `paper` attacks once an epoch. `online` perturbs every batch from one gradient. `broad` does
            so with every kind of edit that the attack has, and ends on a blend with the weights that it began with.
        consistency_weight: In the last two, the weight of KL(clean ‖ perturbed).
        metric_for_best_model: `clean` validation accuracy, or `robust`: that under the attack.
        num_robust_eval_examples: How many validation rows are attacked for the latter.
        mixed_precision: `no`, `bf16` or `fp16`. By default, what `accelerate launch` was told.
        gradient_checkpointing: Recompute activations in the backward pass, to save memory.
        lora_rank: Train only the head and a LoRA adapter of this rank.
        max_clean_cost: In the broad mode, the points of validation accuracy that the blend may lose.
    """

    num_epochs: int = 4
    num_warmup_steps: int | float = 0.1
    per_device_train_batch_size: int = 32
    num_train_adv_examples: int | float | None = None
    query_budget_train: int = 200
    gamma: float | None = None
    overwrite: bool = False
    resume: bool = False
    adversarial_mode: str = "paper"
    consistency_weight: float = 2.0
    metric_for_best_model: str = "clean"
    num_robust_eval_examples: int = 300
    mixed_precision: str | None = None
    gradient_checkpointing: bool = False
    lora_rank: int | None = None
    max_clean_cost: float = 2.0

    def __post_init__(self) -> None:
        if self.gamma is not None:
            check_gamma(self.gamma)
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


def completed(args: textattack.TrainingArgs) -> Any:
    """TextAttack's own class lacks our arguments, which then take their defaults."""
    defaults = {field.name: field.default for field in dataclasses.fields(TrainingArgs)}
    return SimpleNamespace(**{**defaults, **vars(args)})


def check_gamma(gamma: float) -> None:
    if not 0 <= gamma <= 1:
        raise A2TError(f"--gamma is {gamma}. Give a share from 0 to 1, like {GAMMA}.")


def check_ranges(args: Any) -> None:
    """What TextAttack lets through, to fail or to do nothing much later."""
    amounts = ("alpha", "learning_rate", "weight_decay", "consistency_weight", "max_clean_cost")
    at_least(0, **{name: getattr(args, name) for name in amounts})
    sizes = ("per_device_train_batch_size", "per_device_eval_batch_size", "num_robust_eval_examples", "lora_rank")
    at_least(1, **{name: getattr(args, name) for name in (*sizes, "query_budget_train", "logging_interval_step")})
    for name, choices in CHOICES.items():
        if (value := getattr(args, name)) not in (*choices, getattr(TrainingArgs, name)):
            raise A2TError(f"{spelled(name)} is {value!r}. Give one of {list(choices)}.")
    if not 0 <= args.random_seed < 2**32:
        raise A2TError(f"--random-seed is {args.random_seed}. Give 0 to {2**32 - 1}.")
    if args.resume and args.overwrite:
        raise A2TError("--resume goes on with a run, and --overwrite deletes it. Give only one.")


def share_of(rows: int, gamma: float) -> int:
    return math.ceil(round(gamma * rows, 9))


def examples_wanted(args: Any, rows: int) -> int:
    """γ·N. One row gives at most one example."""
    wanted = args.num_train_adv_examples
    if isinstance(wanted, float):
        return share_of(rows, wanted)
    return rows if wanted == -1 else min(wanted, rows)
