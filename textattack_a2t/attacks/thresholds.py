"""Where a model is taken to fire, from --evade, --threshold and --false-positive-rate."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from textattack.datasets import Dataset

from textattack_a2t.engine.decision import Decision, limit_at, log_odds
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.options.goal import GoalOptions

_ENOUGH_FALSE_POSITIVES = 10  # The fewest that give a stable threshold.


class Decided(NamedTuple):
    """How a model's answers are read, and what that does to the harmless rows."""

    decision: Decision
    false_positives: np.ndarray  # For each harmless row, whether it is flagged.
    warnings: list[str]


def harmless_rows(dataset: Dataset, goal: GoalOptions) -> list[Columns]:
    """Return the texts that have none of the evaded labels. There are none unless a label is evaded."""
    if goal.evade is None:
        return []
    examples = (dataset[index] for index in range(len(dataset)))
    rows = [tuple(texts.values()) for texts, label in examples if label == 0]
    if goal.false_positive_rate is not None and not rows:
        harmful = " or ".join(map(repr, goal.evade))
        raise A2TError(
            f"--false-positive-rate needs rows that are not {harmful}, and there are none. Add some, or give "
            "--threshold."
        )
    return rows


def decide(
    victim: Victim, goal: GoalOptions, evaded: int | tuple[int, ...] | None, harmless: Sequence[Columns]
) -> Decided:
    """Set the threshold for the `evaded` classes, and find which of the harmless rows it flags."""
    limit = None if goal.threshold is None else log_odds(goal.threshold)
    decision = Decision(victim.multi_label, limit, evaded)
    if limit is not None and not decision.evaded and not victim.multi_label:
        raise A2TError("--threshold needs a label to apply to. Name it with --evade, or leave the flag out.")
    if not harmless:
        return Decided(decision, np.zeros(0, bool), [])
    logits = victim.logits_of(harmless, ["A harmless row"] * len(harmless))
    rate = goal.false_positive_rate
    warnings = []
    if rate is not None:
        if all(map(victim.gives_no_scores, logits)):
            raise A2TError(
                "The model gives only labels, so it has no threshold to set. Leave out --false-positive-rate."
            )
        decision = Decision(victim.multi_label, limit_at(decision.odds(logits), rate), evaded)
        if rate * len(harmless) < _ENOUGH_FALSE_POSITIVES:
            warnings.append(_too_few(len(harmless), rate))
    return Decided(decision, np.array(decision.answers(logits), bool), warnings)


def described(decided: Decided, label: str) -> str:
    """Say in two sentences which rows are attacked, and where the harmful `label` fires."""
    threshold = decided.decision.threshold
    flagged = decided.false_positives
    subject = "That label" if len(decided.decision.evaded or ()) < 2 else "Each of those labels"
    where = "where it is the likeliest class" if threshold is None else f"at a score of {threshold:.6g} and above"
    rate = f", which flags {flagged.mean():.1%} of the {len(flagged)} other rows" if len(flagged) else ""
    return f"Only rows that are {label!r} are attacked, so accuracy here is recall. {subject} fires {where}{rate}."


def _too_few(rows: int, rate: float) -> str:
    advice = "Give a higher rate."
    if rate:
        advice = f"Give {math.ceil(_ENOUGH_FALSE_POSITIVES / rate):,} or more, or a higher rate."
    return (
        f"{rows} harmless rows are too few to set a false-positive rate of {100 * rate:g}%, so the threshold may be "
        f"far off on other text. {advice}"
    )
