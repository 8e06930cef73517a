"""TextAttack's training arguments, with the paper's defaults and our additions."""

import math
from dataclasses import dataclass

import textattack

from textattack_a2t.comparison.rule import ALLOWANCE
from textattack_a2t.errors import A2TError, at_least, spelled
from textattack_a2t.options.flags import flag, switch

GAMMA = 0.2
_MODES = ("paper", "online", "broad")
_METRICS = ("clean", "robust")
_PRECISIONS = ("no", "bf16", "fp16")


@dataclass
class TrainingArgs(textattack.TrainingArgs):
    """As `textattack.TrainingArgs`, with the paper's defaults and more arguments.

    Each added argument is also a flag of `textattack train`, and the text beside it here is that flag's help.
    `gamma` is the paper's name for a fractional `num_train_adv_examples`, so give only one of the two.
    """

    num_epochs: int = 4
    num_warmup_steps: int | float = 0.1
    per_device_train_batch_size: int = 32
    num_train_adv_examples: int | float | None = None
    query_budget_train: int = 200
    gamma: float | None = flag(
        "SHARE",
        f"Find adversarial examples for this share of the rows in each epoch. The default is {GAMMA}.",
        type=float,
    )
    overwrite: bool = switch("Replace a run that is already in the output folder.", default=False)
    resume: bool = switch("Go on with the run in the output folder, or start one if there is none.", default=False)
    adversarial_mode: str = flag(
        None,
        "The paper's mode, the default, attacks once an epoch. The online mode swaps synonyms in every batch. The "
        "broad mode misspells too, and ends on a blend with the weights that it began with.",
        default="paper",
        choices=_MODES,
    )
    consistency_weight: float = flag(
        "WEIGHT",
        "In the online and broad modes, the weight of giving clean and edited texts one answer. The default is 2.",
        default=2.0,
        type=float,
    )
    metric_for_best_model: str = flag(
        None,
        "Choose the best epoch by clean validation accuracy, the default, or by accuracy under the attack.",
        default="clean",
        choices=_METRICS,
    )
    num_robust_eval_examples: int = flag(
        "N", "Attack this many validation rows for the robust metric. The default is 300.", default=300, type=int
    )
    mixed_precision: str | None = flag(
        None, "Train in this precision. The default is what `accelerate launch` was told.", choices=_PRECISIONS
    )
    gradient_checkpointing: bool = switch("Recompute activations in the backward pass, to save memory.", default=False)
    lora_rank: int | None = flag("RANK", "Train only the head and a LoRA adapter of this rank.", type=int)
    max_clean_cost: float = flag(
        "POINTS",
        f"The clean accuracy, or recall, that hardening may lose on validation rows. The default is {ALLOWANCE:g}.",
        default=ALLOWANCE,
        type=float,
    )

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


def completed(given: textattack.TrainingArgs) -> TrainingArgs:
    """Return a copy of any training arguments, in which those that TextAttack's class lacks have their defaults."""
    args = TrainingArgs()
    for name, value in vars(given).items():
        setattr(args, name, value)
    return args


def check_gamma(gamma: float) -> None:
    """Refuse a γ that is not a share."""
    if not 0 <= gamma <= 1:
        raise A2TError(f"--gamma is {gamma}. Give a share from 0 to 1, like {GAMMA}.")


def check_ranges(args: TrainingArgs) -> None:
    """Refuse values that TextAttack lets through, and that would fail or do nothing much later."""
    at_least(
        0,
        alpha=args.alpha,
        learning_rate=args.learning_rate,
        weight_decay=args.weight_decay,
        consistency_weight=args.consistency_weight,
        max_clean_cost=args.max_clean_cost,
    )
    at_least(
        1,
        per_device_train_batch_size=args.per_device_train_batch_size,
        per_device_eval_batch_size=args.per_device_eval_batch_size,
        num_robust_eval_examples=args.num_robust_eval_examples,
        lora_rank=args.lora_rank,
        query_budget_train=args.query_budget_train,
        logging_interval_step=args.logging_interval_step,
    )
    for name, value, choices in (
        ("adversarial_mode", args.adversarial_mode, _MODES),
        ("metric_for_best_model", args.metric_for_best_model, _METRICS),
        ("mixed_precision", args.mixed_precision or "no", _PRECISIONS),
    ):
        if value not in choices:
            raise A2TError(f"{spelled(name)} is {value!r}. Give one of {list(choices)}.")
    if not 0 <= args.random_seed < 2**32:
        raise A2TError(f"--random-seed is {args.random_seed}. Give 0 to {2**32 - 1}.")
    if args.resume and args.overwrite:
        raise A2TError("--resume goes on with a run, and --overwrite deletes it. Give only one.")


def share_of(rows: int, gamma: float) -> int:
    """Return γ·N, rounded up."""
    return math.ceil(round(gamma * rows, 9))


def examples_wanted(args: TrainingArgs, rows: int) -> int:
    """Return how many adversarial examples an epoch looks for. One row gives at most one."""
    wanted = args.num_train_adv_examples
    if isinstance(wanted, float):
        return share_of(rows, wanted)
    if wanted is None or wanted == -1:
        return rows
    return min(wanted, rows)
