"""What an attack is after. Every array of logits is [texts, classes], in float64."""

from collections.abc import Sequence

import numpy as np

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.decision import Decision, odds_against, sigmoid, softmax
from textattack_a2t.errors import A2TError


def _gradient_against(logits: np.ndarray, label: int) -> np.ndarray:
    """Return the gradient of `odds_against` at one text's logits."""
    return np.insert(softmax(np.delete(logits, label)), label, -1)


def own_gradient(logits: np.ndarray) -> np.ndarray:
    """Return `Goal.gradient`, where the model's own answer stands in for the label."""
    return _gradient_against(logits, int(logits.argmax()))


class Goal:
    """What the attack on one row is after. This one is untargeted: any class but the label will do."""

    maximizing = False  # Whether the best text counts as a result, though none ever reaches the goal.
    decision = Decision()

    def __init__(self, row: Row) -> None:
        self.row = row

    def margin(self, logits: np.ndarray) -> np.ndarray:
        """Return how near each text is to the goal. Higher is nearer."""
        return odds_against(logits, self._label(logits))

    def reached(self, logits: np.ndarray) -> np.ndarray:
        """Tell for each text whether it reaches the goal."""
        return logits.argmax(1) != self.row.label

    def gradient(self, logits: np.ndarray) -> np.ndarray:
        """Return the gradient that ranks words, at one text's logits. It is the loss's, times a positive number."""
        return _gradient_against(logits, self._label(logits))

    def margin_gradient(self, logits: np.ndarray) -> np.ndarray:
        """Return the margin's gradient at one text's logits."""
        return self.gradient(logits)

    def gap(self, logits: np.ndarray) -> float:
        """Return how far one text's logits are from giving another answer."""
        return float(self.decision.gaps(logits[None])[0])

    def judge(self, candidates: Sequence[Candidate], logits: np.ndarray) -> tuple[list[float], list[bool]]:
        """Return each candidate's margin, and whether it reaches the goal."""
        return self.margin(logits).tolist(), self.reached(logits).tolist()

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        """Tell whether the original text needs no attack. Refuse a label that the model lacks."""
        self._label(logits)
        return bool(self.reached(logits)[0])

    def answer(self, logits: np.ndarray) -> tuple[np.ndarray, object, float]:
        """Return what users see of one text: the probabilities, the model's answer, and the paper's score."""
        probabilities = softmax(logits)
        return probabilities, int(logits.argmax()), float(1 - probabilities[self._label(logits)])

    def _label(self, logits: np.ndarray) -> int:
        label = self.row.label
        if not isinstance(label, int) or not 0 <= label < logits.shape[-1]:
            raise A2TError(
                f"{self.row.title} has the label {label!r}, and the model's labels are 0 to {logits.shape[-1] - 1}. "
                "Correct the row, or leave it out."
            )
        return label


class Targeted(Goal):
    """Make the model answer one given class. Words are still ranked by the label's loss, as in equation 2."""

    def __init__(self, row: Row, target: int) -> None:
        self.row = row
        self.target = target

    def margin(self, logits: np.ndarray) -> np.ndarray:
        """Return each text's log-odds of the target class. Refuse a target that the model lacks."""
        if not 0 <= self.target < logits.shape[1]:
            raise A2TError(f"The target class is {self.target}. Give one of the model's, 0 to {logits.shape[1] - 1}.")
        return -odds_against(logits, self.target)

    def margin_gradient(self, logits: np.ndarray) -> np.ndarray:
        """Return the gradient of the target class's log-odds at one text's logits."""
        return -_gradient_against(logits, self.target)

    def reached(self, logits: np.ndarray) -> np.ndarray:
        """Tell for each text whether the model answers the target. A row labelled as the target always counts."""
        return (logits.argmax(1) == self.target) | (self.row.label == self.target)

    def answer(self, logits: np.ndarray) -> tuple[np.ndarray, object, float]:
        """Return one text's probabilities, the model's answer, and the target's probability as the score."""
        probabilities, output, _ = super().answer(logits)
        return probabilities, output, float(probabilities[self.target])


class Relabelling(Goal):
    """Change any label of a multi-label model. The margin is that of the label which is nearest to changing."""

    def __init__(self, row: Row, decision: Decision) -> None:
        self.row = row
        self.decision = decision

    def margin(self, logits: np.ndarray) -> np.ndarray:
        """Return how far each text's most nearly wrong label is past its threshold. Negative means not yet."""
        return (self._signs(logits) * self.decision.excess(logits)).max(1)

    def reached(self, logits: np.ndarray) -> np.ndarray:
        """Tell for each text whether the model gets any label wrong."""
        return ((self.decision.excess(logits) >= 0) == (self._signs(logits) > 0)).any(1)

    def gradient(self, logits: np.ndarray) -> np.ndarray:
        """Return the margin's gradient at one text's logits: 1 or -1 for the label nearest to changing, else 0."""
        signs = self._signs(logits)
        nearest = (signs * self.decision.excess(logits)).argmax()
        return signs * (np.arange(len(signs)) == nearest)

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        """Tell whether the model already gets a label of the original text wrong."""
        return bool(self.reached(logits)[0])

    def answer(self, logits: np.ndarray) -> tuple[np.ndarray, object, float]:
        """Return one text's probabilities, the model's answer, and the highest probability of a wrong label."""
        wrong = sigmoid(self._signs(logits) * self.decision.odds(logits[None])).max()
        return self.decision.probabilities(logits[None])[0], self.decision.answers(logits[None])[0], float(wrong)

    def _signs(self, logits: np.ndarray) -> np.ndarray:
        """Return 1 for a label that the attack would raise, and -1 for one that it would lower."""
        label = self.row.label
        if not isinstance(label, tuple) or len(label) != logits.shape[-1] or not {*label} <= {0, 1}:
            raise A2TError(
                f"{self.row.title} has the label {label!r}, and the model has {logits.shape[-1]} labels that may hold "
                "together. Give a 0 or 1 for each."
            )
        return 1.0 - 2 * np.array(label)


class Evading(Relabelling):
    """Get every harmful label under the threshold. Only harmful rows, which have the label 1, are attacked."""

    def skips(self, original: Candidate, logits: np.ndarray) -> bool:
        """Tell whether the row needs no attack, because it is harmless or the model already lets it through."""
        return self.row.label != 1 or super().skips(original, logits)

    def gradient(self, logits: np.ndarray) -> np.ndarray:
        """Return the gradient, at one text's logits, of the log-odds that the text is harmless."""
        harmful = np.isin(np.arange(len(logits)), self.decision.evaded or ())
        gradient = np.zeros(len(logits))
        if self.decision.multi_label:
            gradient[np.where(harmful, logits, -np.inf).argmax()] = -1
        else:
            gradient[harmful] = -softmax(logits[harmful])
            gradient[~harmful] = softmax(logits[~harmful])
        return gradient

    def _signs(self, logits: np.ndarray) -> np.ndarray:
        return np.array([-1.0])


def goal_of(decision: Decision, row: Row) -> Goal:
    """Return the goal of changing this decision on a row."""
    if decision.evaded:
        return Evading(row, decision)
    return Relabelling(row, decision) if decision.multi_label else Goal(row)
