"""a2t-fluent's check that people would accept each new word in its sentence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.english import Swap, swaps_in
from textattack_a2t.engine.checks.reader import FEATURES, Reader
from textattack_a2t.engine.decision import sigmoid

# A word that fits so much better than the new one, in log-probability, is taken for part of a fixed phrase.
_FIXED = 6.0
_TOGETHER = 1.5  # Several swaps must together reach this many times the least acceptance.
_NEVER = -99  # The log-odds of a swap that is refused outright.


@dataclass(eq=False)
class Fits(Check):
    """Estimates with a logistic model whether raters would accept a swap, and requires a probability of `least`."""

    reader: Reader
    weights: Mapping[str, float]
    least: float
    batched = True
    on_words = True

    def acceptance(self, swaps: Sequence[Swap]) -> np.ndarray:
        """Return the probability that each swap is accepted. It is 0 for unrelated words and in a fixed phrase."""
        features = self.reader.features(swaps)
        odds = features @ [self.weights[name] for name in FEATURES]
        return sigmoid(np.where(features[:, FEATURES.index("masked_loss")] <= _FIXED, odds, _NEVER))

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether a reader would accept all of each candidate's swaps, so each further one has to be better."""
        swaps = [swaps_in(candidate, candidate.edits) for candidate in candidates]
        probabilities = iter(self.acceptance([swap for its_swaps in swaps for swap in its_swaps]))
        verdicts = []
        for its_swaps in swaps:
            together = math.prod(islice(probabilities, len(its_swaps)))
            least = self.least * _TOGETHER if len(its_swaps) > 1 else self.least
            verdicts.append(together >= least)
        return verdicts

    def forget(self) -> None:
        """Empty the reader's caches."""
        self.reader.forget()
