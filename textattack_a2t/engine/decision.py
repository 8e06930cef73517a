"""From logits to a model's answer. Every array of logits is [texts, classes], in float64.

SciPy has the first three functions, but importing it would slow the start of every attack.
"""

import math
from dataclasses import dataclass

import numpy as np

from textattack_a2t.engine.candidates import Label

_TIE_BREAK = 1e-12
_BATCH_NOISE = 1e-4  # Batches move the last digits of a text's log-odds.


def softmax(logits: np.ndarray) -> np.ndarray:
    """Return the probabilities of rival classes."""
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def sigmoid(odds: np.ndarray) -> np.ndarray:
    """Return the probabilities that have these log-odds."""
    return np.exp(-np.logaddexp(0, -odds))


def log_odds(probability: float) -> float:
    """Return log(p / (1 − p))."""
    return math.log(probability) - math.log(1 - probability)


def odds_against(logits: np.ndarray, label: int) -> np.ndarray:
    """Return log((1 − P(label)) / P(label)). It orders texts as the paper's 1 − P(label) does, and never saturates."""
    if logits.shape[1] == 2:
        return logits[:, 1 - label] - logits[:, label]
    return np.logaddexp.reduce(np.delete(logits, label, 1), 1) - logits[:, label]


@dataclass(frozen=True, init=False)
class Decision:
    """How a served model's logits become its answer. By default that is the likeliest class.

    Args:
        multi_label: Whether each label fires on its own.
        limit: The log-odds at which a label fires. As probabilities, thresholds near 1 could not be told apart.
        evaded: The harmful labels. If there are any, the answer is 1 where one of them fires, and else 0.
    """

    multi_label: bool
    limit: float | None
    evaded: tuple[int, ...] | None

    def __init__(
        self, multi_label: bool = False, limit: float | None = None, evaded: int | tuple[int, ...] | None = None
    ) -> None:
        labels = (evaded,) if isinstance(evaded, int) else tuple(sorted(evaded or ()))
        object.__setattr__(self, "multi_label", multi_label)
        object.__setattr__(self, "limit", limit)
        object.__setattr__(self, "evaded", labels or None)

    @property
    def threshold(self) -> float | None:
        """The probability at which a label fires, or None where the likeliest class is the answer."""
        if self.limit is None:
            return 0.5 if self.multi_label else None
        return float(sigmoid(np.array(self.limit)))

    @property
    def stored_key(self) -> str:
        """The decision as progress files name it. One evaded label is written as a bare number."""
        evaded = self.evaded[0] if self.evaded and len(self.evaded) == 1 else self.evaded
        return str([self.multi_label, evaded, self.limit and round(self.limit, 4)])

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """Return each class's or label's probability. Under evasion they are 1 − p and p, for the top harmful one."""
        if self.evaded:
            return sigmoid(self.odds(logits) * [-1, 1])
        return sigmoid(logits) if self.multi_label else softmax(logits)

    def answers(self, logits: np.ndarray) -> list[Label]:
        """Return the model's answer to each text."""
        if not self.evaded and not self.multi_label:
            return logits.argmax(1).tolist()
        fired = (self.excess(logits) >= 0).astype(int)
        return fired[:, 0].tolist() if self.evaded else list(map(tuple, fired.tolist()))

    def gaps(self, logits: np.ndarray) -> np.ndarray:
        """Return how far each text is from getting another answer, in log-odds."""
        if self.multi_label or self.evaded:
            return abs(self.excess(logits)).min(1)
        return np.diff(np.sort(logits)[:, -2:])[:, 0]

    def odds(self, logits: np.ndarray) -> np.ndarray:
        """Return the log-odds that the threshold applies to: each label's, or under evasion the top harmful one's."""
        if not self.evaded:
            return logits
        if self.multi_label:
            return logits[:, self.evaded].max(1, keepdims=True)
        return np.max([-odds_against(logits, label) for label in self.evaded], 0)[:, None]

    def excess(self, logits: np.ndarray) -> np.ndarray:
        """Return how far each of `odds` is past the point where it fires. It fires at 0 and above."""
        if not self.evaded or self.threshold is not None:
            return self.odds(logits) - (self.limit or 0)
        lead = logits[:, self.evaded].max(1) - np.delete(logits, self.evaded, 1).max(1)
        loses_a_tie = (lead == 0) & ~np.isin(logits.argmax(1), self.evaded)
        return np.where(loses_a_tie, -_TIE_BREAK, lead)[:, None]


def limit_at(odds: np.ndarray, rate: float) -> float:
    """Return the lowest limit at which at most this share of harmless texts, with these log-odds, fire."""
    allowed = int(rate * len(odds) + 1e-9)
    return float(np.sort(odds.ravel())[-1 - allowed] + _BATCH_NOISE)
