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

_ENOUGH_FIRING = 10  # Harmless rows above a threshold, with fewer of which it is mostly luck.


class Decided(NamedTuple):
    decision: Decision
    false_positives: np.ndarray  # For each harmless row.
    warnings: list[str]


def harmless_rows(dataset: Dataset, aim: GoalOptions) -> list[Columns]:
    if aim.evade is None:
        return []
    rows = [tuple(texts.values()) for texts, label in map(dataset.__getitem__, range(len(dataset))) if label == 0]
    if aim.false_positive_rate is not None and not rows:
        raise A2TError(
            f"--false-positive-rate needs rows that are not {aim.evade!r}, and there are none. Add some, or give "
            "--threshold."
        )
    return rows


def decide(victim: Victim, aim: GoalOptions, evaded: int | None, harmless: Sequence[Columns]) -> Decided:
    if aim.threshold is not None and evaded is None and not victim.multi_label:
        raise A2TError("--threshold needs a label to apply to. Name it with --evade, or leave the flag out.")
    decision = Decision(victim.multi_label, None if aim.threshold is None else log_odds(aim.threshold), evaded)
    if not harmless:
        return Decided(decision, np.zeros(0, bool), [])
    logits, warnings = victim.logits_of(harmless, ["A harmless row"] * len(harmless)), []
    if (rate := aim.false_positive_rate) is not None:
        if all(map(victim.gives_no_scores, logits)):
            raise A2TError(
                "The model gives only labels, so it has no threshold to set. Leave out --false-positive-rate."
            )
        decision = Decision(
            victim.multi_label, limit_at(Decision(victim.multi_label, 0, evaded).odds(logits), rate), evaded
        )
        if rate * len(harmless) < _ENOUGH_FIRING:
            enough = f"Give {math.ceil(_ENOUGH_FIRING / rate):,} or more, or" if rate else "Give"
            warnings.append(
                f"{len(harmless)} harmless rows are too few to set a false-positive rate of {100 * rate:g}%, so the "
                f"threshold may be far off on other text. {enough} a higher rate."
            )
    return Decided(decision, np.array(decision.answers(logits), bool), warnings)


def described(decided: Decided, label: str) -> str:
    threshold, fired = decided.decision.threshold, decided.false_positives
    where = "where it is the likeliest class" if threshold is None else f"at a score of {threshold:.6g} and above"
    rate = f", which flags {fired.mean():.1%} of the {len(fired)} other rows" if len(fired) else ""
    return f"Only rows that are {label!r} are attacked, so accuracy here is recall. That label fires {where}{rate}."
