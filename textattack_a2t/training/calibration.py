"""Bringing a trained model's scores back to the original's scale, so that a threshold keeps its false-positive rate.

Every array of logits is [rows, classes].
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim

_FEWEST_RANKS = 5  # On each side of a threshold, over which the two models' scores are compared.
CLEARLY_RARER = 0.4  # Of two classes, the second is taken for the harmful one unless the first is as rare as this.
_TOP_SHARE = 0.3
_FEWEST_TOP_ROWS = 20
_RIDGE = 1e-3


@dataclass(frozen=True)
class Alarm:
    """Labels that fire at a threshold, and whose false-positive rate is to be kept."""

    decision: Decision
    positive: np.ndarray  # For each row, whether it truly has one of the labels.

    def scores(self, logits: np.ndarray) -> np.ndarray:
        """Return how far each row is above the threshold, in log-odds."""
        return self.decision.excess(logits)[:, 0]


class Calibration(NamedTuple):
    """The map from a model's logits to `scale * logits + shift`."""

    scale: float
    shift: np.ndarray

    def applied(self, logits: np.ndarray) -> np.ndarray:
        """Return the calibrated logits."""
        return self.scale * logits + self.shift


def alarms_of(decision: Decision, labels: np.ndarray, classes: int) -> list[Alarm]:
    """Return what fires in a model that is served under this decision.

    That is the evaded labels, if any were named. Otherwise it is each label of a multi-label model, or the rarer of
    two classes. A model that picks one of many classes has none.
    """
    if decision.evaded:
        groups = [tuple(decision.evaded)]
    elif decision.multi_label:
        groups = [(label,) for label in range(classes)]
    elif classes == 2:
        groups = [(0,) if np.mean(labels == 0) < CLEARLY_RARER else (1,)]
    else:
        groups = []
    alarms = []
    for group in groups:
        positive = labels[:, list(group)].any(1) if decision.multi_label else np.isin(labels, group)
        if not positive.all():
            alarms.append(Alarm(Decision(decision.multi_label, decision.limit, group), np.asarray(positive)))
    return alarms


def fit(before: np.ndarray, after: np.ndarray, alarms: Sequence[Alarm], *, multi_label: bool) -> Calibration:
    """Return the calibration that makes `after`, one model's logits, look most like `before`, another's.

    The spread and each class's mean are matched first, which serves any threshold roughly. Then each alarm's labels
    are shifted until about as many of the other rows fire as before.
    """
    if not multi_label:  # A softmax ignores what a row's logits have in common.
        before = before - before.mean(1, keepdims=True)
        after = after - after.mean(1, keepdims=True)
    spread = after.var(0).sum()
    scale = math.sqrt(before.var(0).sum() / spread) if spread > 0 else 1.0
    if len(alarms) == 1:
        scale = _scale_of_top(alarms[0], before, after) or scale
    shift = before.mean(0) - scale * after.mean(0)
    for alarm in alarms:
        old = np.sort(alarm.scores(before)[~alarm.positive])[::-1]
        new = np.sort(alarm.scores(scale * after + shift)[~alarm.positive])[::-1]
        near = ranks_near(int((old >= 0).sum()), len(old))
        shift[list(alarm.decision.evaded or ())] += np.mean(old[near] - new[near])
    return Calibration(scale, shift)


def _scale_of_top(alarm: Alarm, before: np.ndarray, after: np.ndarray) -> float | None:
    """Return the scale that matches the spread of the highest harmless scores, among which a threshold falls.

    Return None if there are too few of them.
    """
    count = round(_TOP_SHARE * np.sum(~alarm.positive))
    if count < _FEWEST_TOP_ROWS:
        return None
    old, new = (np.sort(alarm.decision.odds(logits)[~alarm.positive, 0])[-count:].std() for logits in (before, after))
    return float(old / new) if old > 0 and new > 0 else None


def ranks_near(rank: int, count: int) -> range:
    """Return the ranks, among `count` sorted rows, that chance could as well have put at this one."""
    reach = max(_FEWEST_RANKS, round(math.sqrt(rank)))
    return range(max(0, rank - reach), min(count, rank + reach))


@torch.no_grad()
def build_in(calibration: Calibration, victim: TransformerVictim, rows: Sequence[Columns]) -> bool:
    """Write a calibration into the model's last layer. Return False if it has no such layer that is being trained.

    A layer with no bias gets its shift along the direction in which its inputs for these rows are most nearly constant.
    """
    model = victim.model
    layers = (module for module in model.modules() if isinstance(module, torch.nn.Linear))
    heads = [layer for layer in layers if layer.out_features == model.config.num_labels and layer.weight.requires_grad]
    if not heads:
        return False
    head = heads[-1]
    shift = torch.from_numpy(calibration.shift)
    if head.out_features == 1:  # One logit is that of class 1 against class 0.
        shift = shift[1:] - shift[:1]
    head.weight.mul_(calibration.scale)
    if head.bias is not None:
        head.bias.mul_(calibration.scale).add_(shift.to(head.bias))
        return True
    inputs = torch.stack(victim.pooled([victim.clip(row) for row in rows])).cpu().double()
    if inputs.shape[1] == head.in_features:
        covariance = inputs.T @ inputs / len(inputs)
        ridge = _RIDGE * covariance.diagonal().mean() * torch.eye(len(covariance))
        constant_direction = torch.linalg.solve(covariance + ridge, inputs.mean(0))
        head.weight.add_(torch.outer(shift, constant_direction).to(head.weight))
    return True
