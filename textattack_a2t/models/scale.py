"""What a model's numbers mean: probabilities, percentages or logits. Nothing else in the package decides that."""

import numpy as np

from textattack_a2t.engine.decision import Decision
from textattack_a2t.errors import A2TError
from textattack_a2t.options.serving import SCALES

_OVERSHOOT = 1e-3  # How far a probability may lie outside 0 to 1. fastText adds 1e-5 to each.
_LARGEST_PLAIN_LOGIT = 20  # Unnamed scores past this, with none below 0, look more like percentages.


class Scale:
    """The scale of one model's scores. The user states it or the first scores settle it, and later ones must fit."""

    def __init__(self, name: str, stated: str | None, *, multi_label: bool = False) -> None:
        if stated not in (None, *SCALES):
            raise A2TError(f"The `outputs` of {name} is {stated!r}. Give one of {', '.join(SCALES)}, or None.")
        self._name = name
        self.kind = stated
        self.multi_label = multi_label

    @property
    def gives_probabilities(self) -> bool:
        """Whether `read` returns probabilities. If not, it returns logits."""
        return self.kind != "logits"

    @property
    def whole(self) -> float:
        """The score that stands for certainty."""
        return 100.0 if self.kind == "percentages" else 1.0

    def settle_for_wrapper(self, scores: np.ndarray) -> None:
        """Decide from a wrapper's first scores, which by TextAttack's rule are logits unless they are probabilities."""
        if self.kind:
            return
        if are_probabilities(scores) or (self.multi_label and are_in_range(scores)):
            self.kind = "probabilities"
        elif are_probabilities(scores / 100):
            self.kind = "percentages"
        else:
            self.kind = "logits"

    def settle(self, shown: str | None, scores: list[float]) -> None:
        """Take the scale that a function's or a service's first scores have shown, or refuse them if they show none."""
        self.kind = self.kind or shown
        if not self.kind:
            raise A2TError(
                f"{self._name} gives scores such as {max(scores, key=abs):g}, which could be logits, percentages or "
                "neither. State which with --scores logits or --scores percentages, or make it give probabilities."
            )

    def read(self, scores: np.ndarray) -> np.ndarray:
        """Return [texts, classes] scores as probabilities or logits, and refuse any that do not fit the scale."""
        if not self.gives_probabilities:
            return scores
        scores = scores / self.whole
        finite = scores[np.isfinite(scores).all(1)]  # The engine reports the others, and can name their rows.
        if not are_in_range(finite):
            raise A2TError(
                f"The scores of {self._name} were taken for {self.kind}, but some lie outside 0 to {self.whole:g}. "
                "State what they are with --scores, or in the model's `outputs` attribute."
            )
        if not self.multi_label and not are_probabilities(finite):
            raise A2TError(
                f"The scores of {self._name} do not always add up to {self.whole:g}. If several labels may hold, give "
                "--multi-label. If they are logits, say so with --scores, or in the model's `outputs` attribute."
            )
        return scores.clip(0, 1)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Return what `read` gave as probabilities."""
        if self.gives_probabilities:
            return scores
        return Decision(self.multi_label).probabilities(scores)


def scale_shown_by(rows: list[list[float]], *, named: bool) -> str | None:
    """Return the scale of some texts' scores, or None if they leave a doubt. `named` scores came with class names."""
    scores = np.array([score for row in rows for score in row])
    if are_in_range(scores):
        return "probabilities"
    if any(len(row) == 1 for row in rows):
        return None
    if all(are_probabilities(np.array([row]) / 100) for row in rows):
        return "percentages"
    if scores.min() < -_OVERSHOOT or (not named and scores.max() <= _LARGEST_PLAIN_LOGIT):
        return "logits"
    return None


def are_in_range(scores: np.ndarray) -> bool:
    """Return whether every score lies from 0 to 1."""
    return bool(((scores >= -_OVERSHOOT) & (scores <= 1 + _OVERSHOOT)).all())


def are_probabilities(scores: np.ndarray) -> bool:
    """Return whether each row lies from 0 to 1 and adds up to 1.

    Half precision moves the sum by up to a hundredth, and rounding by half a last digit for each class.
    """
    digits = next((digits for digits in (1, 2, 3) if np.allclose(scores, scores.round(digits), rtol=0, atol=1e-6)), 9)
    rounding = scores.shape[1] * 0.501 * 10.0**-digits
    slack = min(0.25, max(0.01, rounding))
    return are_in_range(scores) and bool((abs(scores.sum(1) - 1) <= slack).all())
