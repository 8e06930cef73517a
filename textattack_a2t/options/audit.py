"""The settings of the constraint audit."""

import random
from dataclasses import dataclass

from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.options.flags import flag

ASSET_FLAGS = ("assets", "synonyms", "sentence_encoder", "pos_tagger")  # The attack's options that the audit takes.


@dataclass(frozen=True)
class AuditOptions:
    """How many rows the audit draws, and which thresholds it looks for."""

    num_examples: int = flag(
        "N", "How many rows to draw from each file, or -1 for all. The default is 1000.", default=1000, type=int
    )
    random_seed: int = flag("SEED", "The seed that chooses the rows and the edits.", default=765, type=int)
    let_through: float = flag(
        "SHARE",
        "Find each scorer's threshold that passes at most this share of the changed meanings. The default is 0.05.",
        default=0.05,
        type=float,
    )
    match: float = flag(
        "THRESHOLD",
        "Find the thresholds that are as strict as the first scorer is at this one. The default is 0.9.",
        default=0.9,
        type=float,
    )
    attack_rows: int = flag(
        "N", "How many of the texts A2T attacks, if there is a model. The default is 200.", default=200, type=int
    )

    def __post_init__(self) -> None:
        at_least(1, attack_rows=self.attack_rows)
        if self.num_examples != -1:
            at_least(1, num_examples=self.num_examples)
        if not 0 <= self.let_through <= 1:
            raise A2TError(f"--let-through is {self.let_through}. Give a share from 0 to 1, like 0.05.")

    def sample(self, count: int) -> list[int]:
        """Return the indices of a seeded sample of `count` rows. A smaller sample is the start of a larger one."""
        order = random.Random(self.random_seed).sample(range(count), count)
        return order if self.num_examples == -1 else order[: self.num_examples]
