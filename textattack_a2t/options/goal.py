"""What counts as fooling a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textattack_a2t.errors import A2TError
from textattack_a2t.options.flags import flag


@dataclass(frozen=True)
class GoalOptions:
    """What counts as fooling the model. `evade` may be given as one label, and is then held as a tuple."""

    evade: tuple[str | int, ...] | None = flag(
        "LABEL",
        "The harmful labels. Only rows with one of them are attacked, and a success gets under all of them.",
        nargs="+",
        action="extend",
    )
    threshold: float | None = flag(
        "SCORE",
        "The score at which a label fires. By default the likeliest class does, or in a multi-label model 0.5.",
        type=float,
    )
    false_positive_rate: float | None = flag(
        "SHARE", "With --evade, set the threshold so that this share of the harmless rows is flagged.", type=float
    )

    def __post_init__(self) -> None:
        if self.evade is not None:
            object.__setattr__(self, "evade", _labels(self.evade))
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise A2TError(f"--threshold is {self.threshold}. Give a score between 0 and 1, like 0.5.")
        if self.false_positive_rate is None:
            return
        if not 0 <= self.false_positive_rate < 1:
            raise A2TError(f"--false-positive-rate is {self.false_positive_rate}. Give a share under 1, like 0.01.")
        if self.evade is None or self.threshold is not None:
            raise A2TError(
                "--false-positive-rate sets the threshold of the harmful labels. Give --evade, and no --threshold."
            )

    @property
    def stored_evade(self) -> str | int | list[str | int] | None:
        """`evade` as files hold it: one label bare, and several as a list."""
        if self.evade is None:
            return None
        return self.evade[0] if len(self.evade) == 1 else list(self.evade)


def _labels(evade: Any) -> tuple[str | int, ...]:
    is_one = isinstance(evade, str) or not isinstance(evade, Sequence | set | frozenset)
    labels = tuple(dict.fromkeys([evade] if is_one else evade))
    if not labels:
        raise A2TError("--evade is empty. Give the harmful labels, or leave the flag out.")
    return labels
