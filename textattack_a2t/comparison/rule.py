"""The one rule for whether a model is better than another.

A model is better if it withstands more attacks and does no harm on clean rows. It does harm if it loses accuracy
beyond the allowance, loses a class, flags more harmless rows, or gives one answer to everything.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from textattack_a2t.comparison.statistics import LEVEL, Difference, Estimate, difference, estimate

ALLOWANCE = 2.0  # The default of --max-clean-cost, in points.
_LOST_PART = 0.2  # A class is lost if it loses this part of its recall, and chance does not explain that.
_FEWEST_ROWS = 6  # With fewer, a sound model may well give them all one answer.

Label = int | tuple[int, ...]  # A class, or for a multi-label model a 0 or 1 for each label.
Answers = Sequence[Sequence[Label]]  # For each seed of a model, its answer to each row.
HarmKind = Literal["one_answer", "accuracy", "recall", "class", "false_positives"]
Outcome = Literal["better", "trade-off", "cost-unknown", "worse", "unclear"]


@dataclass(frozen=True)
class Change:
    """A share for two models, and the second's less the first's."""

    before: Estimate
    after: Estimate
    difference: Difference


@dataclass(frozen=True)
class CleanChanges:
    """How two models differ on rows that no attack has touched."""

    accuracy: Change | None  # When evading, it is the harmful rows' recall.
    classes: Mapping[str, Change] = field(default_factory=dict)  # Each class's recall.
    false_positives: Change | None = None
    evading: bool = False
    one_answer: bool = False  # Whether the second model gives one answer to everything.
    is_matched: bool = False  # Whether `accuracy` is at another threshold than the one the second model is served at.


@dataclass(frozen=True)
class Harm:
    """One way in which a model is worse than another on clean rows."""

    kind: HarmKind
    message: str  # It follows the model's name, as in "gives one answer to everything".
    certain: bool  # False if the rows are too few to rule out chance.
    class_name: str | None = None
    change: Change | None = None


def harms_between(
    labels: Sequence[Label],
    before: Answers,
    after: Answers,
    *,
    allowance: float = ALLOWANCE,
    evading: bool = False,
    matched: Answers | None = None,
    names: Sequence[str] | None = None,
) -> list[Harm]:
    """Return the harms of going from one model's answers to another's. The arguments are those of `clean_changes`."""
    return find_harms(clean_changes(labels, before, after, evading=evading, matched=matched, names=names), allowance)


def clean_changes(
    labels: Sequence[Label],
    before: Answers,
    after: Answers,
    *,
    evading: bool = False,
    matched: Answers | None = None,
    names: Sequence[str] | None = None,
) -> CleanChanges:
    """Compare two models' answers to the same clean rows.

    Args:
        labels: The true label of each row. When evading, labels and answers are 1 for harmful and 0 for harmless.
        before, after: Each model's answers, at the threshold that it would be served at.
        evading: Judge recall and false positives, and not accuracy.
        matched: The second model's answers at the first one's false-positive rate. If given, recall is judged there.
        names: The classes' names, from class 0 up.
    """
    truth, old, new = np.array(labels), np.array(before), np.array(after)
    one_answer = any(gives_one_answer(labels, answers) for answers in after)
    if evading:
        harmful = truth == 1
        as_served = _change(old == 1, new == 1, harmful)
        recall = as_served if matched is None else _change(old == 1, np.array(matched) == 1, harmful)
        classes = {names[1] if names else "harmful": as_served} if as_served else {}
        is_matched = matched is not None and not np.array_equal(matched, new)
        return CleanChanges(recall, classes, _change(old == 1, new == 1, ~harmful), True, one_answer, is_matched)

    every_row = np.ones(len(truth), bool)
    if truth.ndim == 1:
        accuracy = _change(old == truth, new == truth, every_row)
        recalls = {int(label): _change(old == label, new == label, truth == label) for label in np.unique(truth)}
    else:
        accuracy = _change((old == truth).all(-1), (new == truth).all(-1), every_row)
        recalls = {
            label: _change(old[..., label] == 1, new[..., label] == 1, truth[:, label] == 1)
            for label in range(truth.shape[1])
        }
    classes = {names[label] if names else str(label): change for label, change in recalls.items() if change}
    return CleanChanges(accuracy, classes, one_answer=one_answer)


def gives_one_answer(labels: Sequence[Label], answers: Sequence[Label]) -> bool:
    """Return whether a model gives the same answer to all of these rows, though their labels differ."""
    return len(labels) >= _FEWEST_ROWS and len(set(answers)) == 1 and len(set(labels)) > 1


def find_harms(changes: CleanChanges, allowance: float = ALLOWANCE) -> list[Harm]:
    """Return every harm among these changes, the gravest first. `allowance` is in points."""
    limit = allowance / 100 + 1e-9
    as_served = " at its own threshold" if changes.is_matched else ""
    harms = []
    if changes.one_answer:
        harms.append(Harm("one_answer", "gives one answer to everything", True))

    flagged = changes.false_positives
    if flagged:
        gap = flagged.difference
        doubled = gap.significant and flagged.after.value >= 2 * flagged.before.value
        if gap.value > limit or doubled:
            certain = gap.low is not None and gap.low > limit
            message = f"flags more harmless rows{as_served} ({_from_to(flagged)})"
            harms.append(Harm("false_positives", message, certain, None, flagged))

    for name, recall in changes.classes.items():
        lost = -recall.difference.value
        beyond_chance = recall.difference.p < LEVEL / len(changes.classes)  # Bonferroni's correction.
        if lost > max(limit, _LOST_PART * recall.before.value) and beyond_chance:
            message = f"loses much of the class {name}{as_served} (its recall goes {_from_to(recall)})"
            harms.append(Harm("class", message, True, name, recall))

    clean = changes.accuracy
    if clean and -clean.difference.value > limit:
        kind: HarmKind = "recall" if changes.evading else "accuracy"
        certain = clean.difference.high is not None and -clean.difference.high > limit
        message = f"loses more clean {kind} than the {allowance:g} points allowed ({_from_to(clean)})"
        harms.append(Harm(kind, message, certain, None, clean))
    return harms


def outcome_of(gain: Difference | None, harms: Sequence[Harm], *, cost_is_known: bool = True) -> Outcome:
    """Decide between two models, from the change in accuracy under attack and the harms on clean rows.

    Only "better" may be called more robust. A "trade-off" gains under attack but does harm, or may do. A gain is
    "cost-unknown" if there were no unseen rows to measure the harms on.
    """
    if any(harm.kind == "one_answer" for harm in harms):
        return "worse"
    if gain and gain.significant and gain.value > 0:
        if harms:
            return "trade-off"
        return "better" if cost_is_known else "cost-unknown"
    if (gain and gain.significant) or any(harm.certain for harm in harms):
        return "worse"
    return "unclear"


def _change(before: np.ndarray, after: np.ndarray, rows: np.ndarray) -> Change | None:
    """Compare two yes-or-no arrays of [runs, rows] on some of the rows. Return None if there are none."""
    if not rows.any():
        return None
    first, second = estimate(before[:, rows]), estimate(after[:, rows])
    gap = difference(before[:, rows], after[:, rows])
    assert first and second and gap
    return Change(first, second, gap)


def _from_to(change: Change) -> str:
    return f"from {change.before.value:.1%} to {change.after.value:.1%}"
