"""The settings of `harden`. Each is a flag of the command and a keyword of the function."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textattack_a2t.errors import at_least
from textattack_a2t.options.flags import FlagTable, flag, flags_of, switch
from textattack_a2t.training.args import TrainingArgs

_AS_IN_TRAIN = ("max_clean_cost", "mixed_precision", "lora_rank", "overwrite", "resume")


@dataclass(frozen=True)
class HardenOptions:
    """How a model is hardened and reported on. A training setting that is None is chosen for the model and rows."""

    no_training: bool = switch("Leave the model as it is, and make only the shield.", default=False)
    attacks: Sequence[str] | None = flag(
        "RECIPE", "The attacks of the report, as in robustness. The default has one for each threat.", nargs="+"
    )
    num_examples: int = flag(
        "N", "Attack this many rows for the report, or all with -1. The default is 200.", default=200, type=int
    )
    model_max_length: int | None = flag(
        "TOKENS", "Cut texts at this length, in the saved model too. The default is the model's own.", type=int
    )
    num_epochs: int | None = flag("N", "The epochs of each stage. The default is 2, or more for few rows.", type=int)
    learning_rate: float | None = flag(
        "RATE", "The peak learning rate. The default follows the model's width, and is 5e-5 for BERT-base.", type=float
    )
    per_device_train_batch_size: int | None = flag(
        "N", "The rows in a batch. The default is 32, or 8 with under 1,000 rows.", type=int
    )
    random_seed: int | None = flag("SEED", "The seed of the training.", type=int)
    max_clean_cost: float = TrainingArgs.max_clean_cost
    mixed_precision: str | None = None
    lora_rank: int | None = None
    overwrite: bool = False
    resume: bool = False  # It changes nothing, since the same command always goes on.

    def __post_init__(self) -> None:
        if self.num_examples != -1:
            at_least(1, num_examples=self.num_examples)
        TrainingArgs(**self.training, overwrite=self.overwrite, resume=self.resume)  # This checks their ranges.

    @property
    def training(self) -> dict[str, Any]:
        """Those of `TrainingArgs` that the user has given."""
        settings = {
            "num_epochs": self.num_epochs,
            "learning_rate": self.learning_rate,
            "per_device_train_batch_size": self.per_device_train_batch_size,
            "random_seed": self.random_seed,
            "max_clean_cost": self.max_clean_cost,
            "mixed_precision": self.mixed_precision,
            "lora_rank": self.lora_rank,
        }
        return {name: value for name, value in settings.items() if value is not None}


def harden_flags() -> FlagTable:
    """Return the flags of `HardenOptions`, with those that it shares with `train`."""
    shared = flags_of(TrainingArgs)
    return {**flags_of(HardenOptions), **{name: shared[name] for name in _AS_IN_TRAIN}}
