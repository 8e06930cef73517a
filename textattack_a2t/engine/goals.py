"""What an attack is after. Every array of logits is [texts, classes], in float64."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textattack_a2t.engine.candidates import Candidate, Label, Row
from textattack_a2t.errors import A2TError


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


def own_slope(logits: np.ndarray) -> np.ndarray:
    """`Goal.slope`, where the model's own answer stands in for the label."""
    answer = int(logits.argmax())
    return np.insert(softmax(np.delete(logits, answer)), answer, -1)


class Goal:
    """One row's. This one is untargeted: any class but the label will do."""

    maximizing = False  # Whether the best text counts as a result, though none ever reaches the goal.

    def __init__(self, row: Row) -> None:
        self.row = row

    def margin(self, logits: np.ndarray) -> np.ndarray:
        """Higher is nearer to the goal."""
        return odds_against(logits, self._label(logits))

    def reached(self, logits: np.ndarray) -> np.ndarray:
        return logits.argmax(1) != self.row.label

    def slope(self, logits: np.ndarray) -> np.ndarray:
        """The margin's gradient at one text's logits. It is the loss's, times a positive number."""
        label = self._label(logits)
        return np.insert(softmax(np.delete(logits, label)), label, -1)

    def gap(self, logits: np.ndarray) -> float:
        """How far one text's logits are from giving another answer."""
        second, first = np.sort(logits)[-2:]
        return float(first - second)

    def judge(self, candidates: Sequence[Candidate], logits: np.ndarray) -> tuple[list[float], list[bool]]:
        return self.margin(logits).tolist(), self.reached(logits).tolist()

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        self._label(logits)
        return bool(self.reached(logits)[0])

    def answer(self, logits: np.ndarray) -> tuple[np.ndarray, object, float]:
        """For one text, what users see: the probabilities, the model's answer, and the paper's score."""
        shares = softmax(logits)
        return shares, int(logits.argmax()), float(1 - shares[self._label(logits)])

    def _label(self, logits: np.ndarray) -> int:
        if not isinstance(label := self.row.label, int) or not 0 <= label < logits.shape[-1]:
            raise A2TError(
                f"{self.row.title} has the label {label!r}, and the model's labels are 0 to {logits.shape[-1] - 1}. "
                "Correct the row, or leave it out."
            )
        return label


class Targeted(Goal):
    """Words are still ranked by the label's loss, as in equation 2."""

    def __init__(self, row: Row, target: int) -> None:
        self.row, self.target = row, target

    def margin(self, logits: np.ndarray) -> np.ndarray:
        if not 0 <= self.target < logits.shape[1]:
            raise A2TError(f"The target class is {self.target}. Give one of the model's, 0 to {logits.shape[1] - 1}.")
        return -odds_against(logits, self.target)

    def reached(self, logits: np.ndarray) -> np.ndarray:
        return (logits.argmax(1) == self.target) | (self.row.label == self.target)

    def answer(self, logits: np.ndarray) -> tuple[np.ndarray, object, float]:
        shares, output, _ = super().answer(logits)
        return shares, output, float(shares[self.target])


@dataclass(frozen=True)
class Decision:
    """How a served model's logits become its answer. By default that is the likeliest class."""

    multi_label: bool = False
    threshold: float = 0.5  # A label fires at this score and above.
    evaded: int | None = None  # If given, the answer is 1 where this label fires, and else 0.

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise A2TError(f"--threshold is {self.threshold}. Give a score between 0 and 1, like 0.5.")

    def goal(self, row: Row) -> Goal:
        return (
            Evading(row, self) if self.evaded is not None else Relabelling(row, self) if self.multi_label else Goal(row)
        )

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

    def odds(self, logits: np.ndarray) -> np.ndarray:
        """[texts, labels]: the log-odds of each label that the threshold applies to."""
        if self.evaded is None:
            return logits
        return (logits[:, self.evaded] if self.multi_label else -odds_against(logits, self.evaded))[:, None]

    def excess(self, logits: np.ndarray) -> np.ndarray:
        return self.odds(logits) - math.log(self.threshold / (1 - self.threshold))


def threshold_at(odds: np.ndarray, rate: float) -> float:
    """The lowest threshold at which at most this share of harmless texts, with these log-odds, fire."""
    highest_spared = np.sort(odds)[-1 - int(rate * len(odds) + 1e-9)]
    return float(np.clip(sigmoid(highest_spared + 1e-4), 1e-300, 1 - 2**-53))  # Batches move a logit's last digits.


class Relabelling(Goal):
    """Any other set of labels will do, so the margin is that of the label which is nearest to changing."""

    def __init__(self, row: Row, decision: Decision) -> None:
        self.row, self.decision = row, decision

    def margin(self, logits: np.ndarray) -> np.ndarray:
        return (self._signs(logits) * self.decision.excess(logits)).max(1)

    def reached(self, logits: np.ndarray) -> np.ndarray:
        return ((self.decision.excess(logits) >= 0) == (self._signs(logits) > 0)).any(1)

    def slope(self, logits: np.ndarray) -> np.ndarray:
        signs = self._signs(logits)
        return signs * (np.arange(len(signs)) == (signs * self.decision.excess(logits)).argmax())

    def gap(self, logits: np.ndarray) -> float:
        return float(abs(self.decision.excess(logits[None])).min())

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        return bool(self.reached(logits)[0])

    def answer(self, logits: np.ndarray) -> tuple[np.ndarray, object, float]:
        wrong = sigmoid(self._signs(logits) * self.decision.odds(logits[None])).max()
        return self.decision.shares(logits[None])[0], self.decision.answers(logits[None])[0], float(wrong)

    def _signs(self, logits: np.ndarray) -> np.ndarray:
        """1 for a label that the attack would raise, and -1 for one that it would lower."""
        label = self.row.label
        if not isinstance(label, tuple) or len(label) != logits.shape[-1] or not {*label} <= {0, 1}:
            raise A2TError(
                f"{self.row.title} has the label {label!r}, and the model has {logits.shape[-1]} labels that may hold "
                "together. Give a 0 or 1 for each."
            )
        return 1.0 - 2 * np.array(label)


class Evading(Relabelling):
    """One label must fall under the threshold. Only rows that have it, and so the label 1, are attacked."""

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        return self.row.label != 1 or super().skips(original, logits)

    def slope(self, logits: np.ndarray) -> np.ndarray:
        evaded = self.decision.evaded or 0
        others = np.delete(logits, evaded)
        return np.insert(0 * others if self.decision.multi_label else softmax(others), evaded, -1)

    def _signs(self, logits: np.ndarray) -> np.ndarray:
        return np.array([-1.0])
