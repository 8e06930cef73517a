"""The broad mode's last step: average the trained weights with the original ones, and calibrate the result.

On the way back towards the original weights, clean accuracy returns much sooner than robustness leaves.
"""

import copy
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from textattack.shared import logger

from textattack_a2t.comparison.rule import ALLOWANCE, Harm, gives_one_answer, harms_between
from textattack_a2t.data.labels import classes_of
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.escapes import visible
from textattack_a2t.training import calibration
from textattack_a2t.training.calibration import Alarm
from textattack_a2t.training.objective import Example

Weights = dict[str, torch.Tensor]

SHARES = (0.8, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)  # Of the trained weights in the average, in the order tried.
UNTUNED_SHARE = 0.6  # Where there are no rows to measure the cost on.
# A larger share lowers a filter's recall slightly, and a few hundred validation rows cannot detect that loss.
FILTER_SHARE = 0.4
FILTER_SHARES = tuple(share for share in SHARES if share <= FILTER_SHARE)
UNTUNED_FILTER_SHARE = 0.2  # Where no cost can be measured. A larger share loses recall on new kinds of text.
MOST_CALIBRATION_ROWS = 2000
_ENOUGH_FALSE_POSITIVES = 10  # With fewer, where a threshold falls is mostly luck.


@dataclass(frozen=True)
class Budget:
    """What a blend may cost, and the rows that show it.

    Attributes:
        rows: The rows on which the scores are calibrated.
        unseen: Whether neither model has learnt them. Only then is the cost measured, and the share chosen, on them.
        decision: How the original model's logits become its answers where it is served.
        allowance: The points of clean accuracy, or of recall, that may be lost.
    """

    rows: Sequence[Example]
    unseen: bool
    decision: Decision
    allowance: float = ALLOWANCE


class Blend(NamedTuple):
    """The outcome of blending."""

    share: float  # Of the trained weights. It is 0 if the original weights stay.
    cost: float | None  # The points of accuracy or recall that it lost on unseen rows, if there were any.


class _Trial(NamedTuple):
    """How one blend compares with the original model on the validation rows."""

    harms: list[Harm]
    cost: float  # In points.
    figure: str  # As the log shows it.


def snapshot(model: torch.nn.Module) -> Weights:
    """Return a copy, on the CPU, of the weights that are being trained."""
    trained = ((name, weight) for name, weight in model.named_parameters() if weight.requires_grad)
    return {name: weight.detach().to("cpu", copy=True) for name, weight in trained}


def original_of(victim: TransformerVictim, anchor: Weights) -> TransformerVictim:
    """Return the model as it was when `anchor` was its snapshot. The weights that are not trained are shared."""
    replacements = {}
    for name, weight in victim.model.named_parameters():
        if name in anchor:
            replacements[id(weight)] = torch.nn.Parameter(anchor[name].to(weight.device), requires_grad=False)
        else:
            replacements[id(weight)] = weight
    original = TransformerVictim(copy.deepcopy(victim.model, replacements).eval(), victim.tokenizer)
    original.multi_label = victim.multi_label
    return original


def rows_for_budget(training: Sequence[Example], evaluation: Sequence[Example]) -> tuple[list[Example], bool]:
    """Return the rows to blend on, and whether they are unseen.

    They are the evaluation rows whose texts are not trained on, if those are most of them. Otherwise they are a sample
    of the training rows, which can calibrate the scores but cannot show a cost.
    """
    trained = {columns for columns, _ in training}
    unseen = [(columns, label) for columns, label in evaluation if columns not in trained]
    if len(unseen) > len(evaluation) / 2:
        return unseen, True
    return calibration_sample(training), False


def calibration_sample(rows: Sequence[Example]) -> list[Example]:
    """Return as many of these rows as calibration needs, and the same ones each time."""
    return random.Random(0).sample(list(rows), min(len(rows), MOST_CALIBRATION_ROWS))


def shares_for(budget: Budget) -> Sequence[float]:
    """Return the shares of the trained weights to try. If no cost can be measured, that is one cautious share.

    A model is taken for a filter if it has evaded labels, or two classes of which one is clearly the rarer.
    """
    counts = Counter(label for _, label in budget.rows)
    is_imbalanced = counts.keys() == {0, 1} and min(counts.values()) < calibration.CLEARLY_RARER * counts.total()
    is_filter = bool(budget.decision.evaded) or is_imbalanced
    if not budget.unseen:
        return [UNTUNED_FILTER_SHARE if is_filter else UNTUNED_SHARE]
    return FILTER_SHARES if is_filter else SHARES


def blend(victim: TransformerVictim, anchor: Weights, budget: Budget, shares: Sequence[float]) -> Blend:
    """Give the model the first of these shares of its trained weights that keeps the budget, and calibrate it.

    If none does, the model gets the anchor's weights back, and the share is 0. If the budget's rows cannot show a
    cost, the first share is taken.
    """
    trained = snapshot(victim.model)
    texts = [columns for columns, _ in budget.rows]
    titles = ["A validation row"] * len(texts)
    labels = np.array([label for _, label in budget.rows])
    before = original_of(victim, anchor).logits_of(texts, titles)
    alarms = calibration.alarms_of(budget.decision, labels, before.shape[1])
    names = classes_of(victim.model).known_as()

    for share in shares:
        _move(victim.model, anchor, trained, share)
        raw = victim.logits_of(texts, titles)
        fitted = calibration.fit(before, raw, alarms, multi_label=victim.multi_label)
        after = fitted.applied(raw) if calibration.build_in(fitted, victim, texts) else raw
        if not budget.unseen:
            return Blend(share, None)
        trial = _judge(budget, alarms, labels, before, after, names)
        verdict = f"too costly: the model {trial.harms[0].message}" if trial.harms else "within --max-clean-cost"
        logger.info(visible(f"With {share:.0%} of the trained weights, {trial.figure}. That is {verdict}."))
        if not trial.harms:
            return Blend(share, trial.cost)

    victim.model.load_state_dict(anchor, strict=False)
    logger.warning(
        f"No blend kept the clean cost within {budget.allowance:g} points, so the original weights stay. "
        "More training rows or a higher --max-clean-cost may help."
    )
    return Blend(0.0, 0.0)


@torch.no_grad()
def _move(model: torch.nn.Module, anchor: Weights, trained: Weights, share: float) -> None:
    """Set the model's weights to `share` of the way from the anchor to the trained ones."""
    for name, weight in model.named_parameters():
        # A new adapter's product lies on that line only if one of its two factors stays as it was trained.
        if name in trained and not _is_first_factor_of_new_adapter(name, anchor):
            weight.copy_(anchor[name].lerp(trained[name], share))


def _is_first_factor_of_new_adapter(name: str, anchor: Weights) -> bool:
    """Return whether this is LoRA's first factor, and the second began at zero."""
    second = anchor.get(name.replace(".lora_A.", ".lora_B."))
    return ".lora_A." in name and second is not None and not second.any()


def _judge(
    budget: Budget, alarms: list[Alarm], labels: np.ndarray, before: np.ndarray, after: np.ndarray, names: list[str]
) -> _Trial:
    """Compare two models' logits for the budget's rows, under the one rule for whether a model does harm."""
    decision = budget.decision
    harms = []
    losses = [0.0]
    by_class = Decision(decision.multi_label, decision.limit if decision.multi_label else None)
    truth = [label for _, label in budget.rows]
    old = by_class.answers(before)
    new = by_class.answers(after)
    figure = f"validation accuracy goes from {_accuracy(truth, old):.1%} to {_accuracy(truth, new):.1%}"
    if not decision.evaded or before.shape[1] > 2:  # Of two classes, the evaded one's alarm tells all.
        harms += harms_between(truth, [old], [new], allowance=budget.allowance, names=names)
        losses.append(_accuracy(truth, old) - _accuracy(truth, new))
    if gives_one_answer(truth, old):  # The original flags nothing at this threshold, and a blend may do likewise.
        harms = [harm for harm in harms if harm.kind != "one_answer"]

    if len(alarms) == 1 and alarms[0].positive.any():
        [alarm] = alarms
        positive = alarm.positive.astype(int).tolist()
        flagged_before, flagged_after = _flagged_at_equal_rates(alarm, before, after)
        at_equal_rates = harms_between(
            positive, flagged_before.tolist(), flagged_after.tolist(), allowance=budget.allowance, evading=True
        )
        harms += [harm for harm in at_equal_rates if harm.kind != "one_answer"]
        recall_before = flagged_before[:, alarm.positive].mean()
        recall_after = flagged_after[:, alarm.positive].mean()
        figure += f", and recall at equal false positives from {recall_before:.1%} to {recall_after:.1%}"
        losses.append(float(recall_before - recall_after))
    return _Trial(harms, 100 * max(losses), figure)


def _flagged_at_equal_rates(alarm: Alarm, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each model, [rates, rows]: 1 where it fires at each false-positive rate near the original's.

    Recall at any one rate hangs on the score of one harmless row, so the mean over several is steadier.
    """
    harmless = ~alarm.positive
    false_positives = int((alarm.scores(before)[harmless] >= 0).sum())
    rank = max(false_positives, min(_ENOUGH_FALSE_POSITIVES, int(harmless.sum()) // 10))
    ranks = calibration.ranks_near(rank, int(harmless.sum()))

    def flagged(logits: np.ndarray) -> np.ndarray:
        scores = alarm.scores(logits)
        thresholds = np.sort(scores[harmless])[::-1][ranks]
        return (scores[None] > thresholds[:, None]).astype(int)

    return flagged(before), flagged(after)


def _accuracy(truth: Sequence[object], answers: Sequence[object]) -> float:
    return float(np.mean([label == answer for label, answer in zip(truth, answers, strict=True)]))
