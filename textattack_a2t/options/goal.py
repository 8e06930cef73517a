"""What counts as fooling a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textattack_a2t.errors import A2TError
from textattack_a2t.options.flags import flag, flags_of, given


@dataclass(frozen=True)
class GoalOptions:
    """What counts as fooling the model."""

    evade: str | int | None = flag("LABEL", "Attack only rows with this label, until its score is under the threshold.")
    threshold: float | None = flag("SCORE", "Where a label fires. Left out: 0.5, or the likeliest class.", type=float)
    false_positive_rate: float | None = flag(
        "SHARE", "With --evade: set the threshold so that this share of the other rows fire.", type=float
    )

    def __post_init__(self) -> None:
        if not 0 < given(self.threshold, 0.5) < 1:
            raise A2TError(f"--threshold is {self.threshold}. Give a score between 0 and 1, like 0.5.")
        if (rate := self.false_positive_rate) is None:
            return
        if not 0 <= rate < 1:
            raise A2TError(f"--false-positive-rate is {rate}. Give a share under 1, like 0.01.")
        if self.evade is None or self.threshold is not None:
            raise A2TError("--false-positive-rate sets the threshold of one label. Give --evade, and no --threshold.")

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "GoalOptions":
        return cls(**{name: flags.get(name) for name in AIM})


AIM = flags_of(GoalOptions)
