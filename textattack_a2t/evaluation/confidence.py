"""Scores so near to 0 and 1 that a search learns nothing from them, which passes for robustness."""

from collections.abc import Sequence

import numpy as np

from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims import Victim
from textattack_a2t.evaluation.progress import STOCK
from textattack_a2t.evaluation.results import Clean
from textattack_a2t.report.summary import AttackSummary

FAIR_SHARE = 0.05  # With so many rows affected, an attack's figures no longer compare two models.
_COARSE = 2**-18  # Below this, float32 leaves 1 − P(y) no more than 64 values, and so candidates tie.


def saturated_share(logits: np.ndarray, right: np.ndarray, decision: Decision) -> float:
    """Return the share of a model's right rows on which 1 − P(y) is too coarse for a stock search to rank by."""
    if not right.any() or decision != Decision():  # Our own goals give every search float64.
        return 0.0
    probabilities = decision.probabilities(logits[right])
    return float(np.mean(np.minimum(probabilities, 1 - probabilities).max(1) < _COARSE))


def label_only_share(logits: np.ndarray, victim: Victim) -> float:
    """Return the share of rows on which a model returns just 0 and 1, and no scores."""
    return float(np.mean([victim.gives_no_scores(row) for row in logits]))


def hinders(clean: Clean, attack: AttackSummary) -> bool:
    """Return whether a model's scores hide it from an attack's search.

    Our searches go by log-odds, which need only that there are scores. The others go by 1 − P(y).
    """
    return clean.label_only >= FAIR_SHARE or (clean.saturated >= FAIR_SHARE and attack.search == STOCK)


def is_fair(attack: AttackSummary, models: Sequence[Clean]) -> bool:
    """Return whether an attack's figures compare these models. Those that all give only labels are on equal terms."""
    return all(clean.label_only == 1 for clean in models) or not any(hinders(clean, attack) for clean in models)
