"""From logits to a model's answer. Every array of logits is [texts, classes], in float64."""

import math
from dataclasses import dataclass

import numpy as np

from textattack_a2t.engine.candidates import Label


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -odds))


def odds_against(logits: np.ndarray, label: int) -> np.ndarray:
    """log((1 − P(label)) / P(label)). It orders texts as the paper's 1 − P(label) does, and never saturates."""
    if logits.shape[1] == 2:
        return logits[:, 1 - label] - logits[:, label]
    return np.logaddexp.reduce(np.delete(logits, label, 1), 1) - logits[:, label]


@dataclass(frozen=True)
class Decision:
    """How a served model's logits become its answer. By default that is the likeliest class."""

    multi_label: bool = False
    limit: float | None = None  # The log-odds at which a label fires. Scores near 1 could not be told apart.
    evaded: int | None = None  # If given, the answer is 1 where this label fires, and else 0.

    @property
    def threshold(self) -> float | None:
        """None where the likeliest class is the answer."""
        return float(sigmoid(np.array(self.limit or 0.0))) if self.multi_label or self.limit is not None else None

    def shares(self, logits: np.ndarray) -> np.ndarray:
        """The probabilities of the answers, or of each label."""
        if self.evaded is not None:
            return sigmoid(self.odds(logits) * [-1, 1])
        return sigmoid(logits) if self.multi_label else softmax(logits)

    def answers(self, logits: np.ndarray) -> list[Label]:
        if self.evaded is not None:
            return (self.excess(logits)[:, 0] >= 0).astype(int).tolist()
        fired = (self.excess(logits) >= 0).astype(int)
        return list(map(tuple, fired.tolist())) if self.multi_label else logits.argmax(1).tolist()

    def gaps(self, logits: np.ndarray) -> np.ndarray:
        """How far each text is from getting another answer."""
        if self.multi_label or self.evaded is not None:
            return abs(self.excess(logits)).min(1)
        return np.diff(np.sort(logits)[:, -2:])[:, 0]

    def odds(self, logits: np.ndarray) -> np.ndarray:
        """[texts, labels]: the log-odds of each label that the threshold applies to."""
        if self.evaded is None:
            return logits
        return (logits[:, self.evaded] if self.multi_label else -odds_against(logits, self.evaded))[:, None]

    def excess(self, logits: np.ndarray) -> np.ndarray:
        if self.evaded is None or self.threshold is not None:
            return self.odds(logits) - (self.limit or 0)
        lead = logits[:, self.evaded] - np.delete(logits, self.evaded, 1).max(1)
        return np.where((lead == 0) & (logits.argmax(1) != self.evaded), -1e-12, lead)[:, None]


def log_odds(share: float) -> float:
    return math.log(share) - math.log(1 - share)


def limit_at(odds: np.ndarray, rate: float) -> float:
    """The lowest limit at which at most this share of harmless texts, with these log-odds, fire."""
    return float(np.sort(odds.ravel())[-1 - int(rate * len(odds) + 1e-9)] + 1e-4)  # Batches move the last digits.
