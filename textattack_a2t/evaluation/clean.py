"""Measuring a model on rows that no attack has touched, and setting its threshold."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textattack_a2t.attacks import thresholds
from textattack_a2t.comparison.rule import gives_one_answer
from textattack_a2t.data.dataset import Texts
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.decision import Decision, limit_at, log_odds
from textattack_a2t.engine.edits.misspelling import misspell
from textattack_a2t.engine.goals import own_gradient
from textattack_a2t.engine.scheduler import now
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest, Victim
from textattack_a2t.evaluation import confidence
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.results import Answers, Clean
from textattack_a2t.evaluation.sample import HARMFUL, HARMLESS, Sample
from textattack_a2t.options.goal import GoalOptions

MISSPELT_ROWS = 1000  # At most so many harmless rows are scored again, misspelt.
PROBED_ROWS = 16
_MARGIN = 1e-4  # Between a limit and a row's log-odds, whose last digits move with the batch.
# Model-written. They tell a model that ignores its text from one that is right, where all rows have one label.
EVERYDAY_TEXTS = (
    "Thank you, and have a lovely weekend.",
    "The meeting has moved to ten on Tuesday.",
    "I did not like the soup, and it was cold.",
    "Which platform does the next train leave from?",
)


class Threshold(NamedTuple):
    """What sets a model's threshold, where the goal's flags do not."""

    of_shield: float | None = None  # The one that its shield was calibrated to.
    matched_rate: float | None = None  # A false-positive rate to move its threshold to.


def measure_clean(
    run: Run,
    victim: Victim,
    sample: Sample,
    domains: Mapping[str, Sample],
    goal: GoalOptions,
    *,
    threshold: Threshold,
    seed: int,
) -> Clean:
    """Set a model's threshold, and score the sample, the harmless rows and the other domains."""
    dataset = sample.dataset(run)
    harmless = thresholds.harmless_rows(dataset, goal)
    decided = thresholds.decide(victim, goal, dataset.evaded, harmless if goal.false_positive_rate is not None else [])
    own = decided.decision
    if threshold.of_shield is not None:
        own = replace(own, limit=log_odds(threshold.of_shield))

    logits = sample.logits(victim, sample.indices)
    harmless_logits = sample.logits(victim, sample.harmless) if sample.harmless else logits[:0]
    label_only = confidence.label_only_share(logits, victim)
    decision = own
    if threshold.matched_rate is not None and sample.harmless and label_only < 1:
        decision = at_false_positive_rate(own, harmless_logits, threshold.matched_rate)

    answers = Answers(decision.answers(logits), decision.answers(harmless_logits))
    own_answers = Answers(own.answers(logits), own.answers(harmless_logits))
    as_served = [*own_answers.sample, *own_answers.harmless]
    right = _are_right(answers.sample, sample.labels(run))
    return Clean(
        decision=decision,
        answers=answers,
        own_answers=None if decision == own else own_answers,
        right=right,
        misspelt_flagged=_flagged_when_misspelt(victim, decision, sample, seed),
        domains_right={name: _right_on(domain, run, victim, decision) for name, domain in domains.items()},
        domains_flagged={name: _flagged_in(domain, victim, decision) for name, domain in domains.items()},
        saturated=confidence.saturated_share(logits, right, decision),
        label_only=label_only,
        one_answer=gives_one_answer([*sample.labels(run), *(HARMLESS for _ in sample.harmless)], as_served),
        seems_constant=_seems_constant(victim, own, as_served, logits, sample),
        warnings=[*decided.warnings, *(f"{run.name} {fault}" for fault in _faults(victim, sample))],
    )


def at_false_positive_rate(decision: Decision, harmless_logits: np.ndarray, rate: float) -> Decision:
    """Move a threshold no further than it must go to flag this share of the harmless rows, and no more.

    Many thresholds flag the same rows. The lowest of them would flatter a model beside one that keeps its own.
    """
    wanted = int(rate * len(harmless_logits) + 1e-9)
    flagged = sum(answer == HARMFUL for answer in decision.answers(harmless_logits))
    if flagged == wanted:
        return decision
    odds = np.sort(decision.odds(harmless_logits).ravel())
    if flagged > wanted:
        return replace(decision, limit=limit_at(odds, rate))
    # Rows that tie at the limit would be flagged together, so it stays above the first row that is not wanted.
    above = odds if wanted == len(odds) else odds[odds > limit_at(odds, rate) + _MARGIN]
    if len(above) <= flagged:
        return decision
    return replace(decision, limit=float(above[0] - _MARGIN))


def logits_or_nan(victim: Victim, texts: Sequence[Texts]) -> np.ndarray:
    """Return the logits of texts that we made, and not the user. One that a service will not score gets NaN."""
    if victim.rejects_texts:
        return now(victim.predict([victim.clip(text) for text in texts]))
    return victim.logits_of(texts, ["An edited text"] * len(texts))


def answers_to(victim: Victim, decision: Decision, texts: Sequence[Texts]) -> list[Label | None]:
    """Return a model's answer to each of some edited texts, or None for one that a service will not score."""
    if not texts:
        return []
    logits = logits_or_nan(victim, texts)
    scored = np.isfinite(logits).all(1)
    answers = decision.answers(np.where(scored[:, None], logits, 0.0))
    return [answer if is_scored else None for answer, is_scored in zip(answers, scored, strict=True)]


def _are_right(answers: Sequence[Label], labels: Sequence[Label]) -> np.ndarray:
    return np.array([answer == label for answer, label in zip(answers, labels, strict=True)], bool)


def _right_on(domain: Sample, run: Run, victim: Victim, decision: Decision) -> np.ndarray:
    """Return whether the model is right on each sampled row of another domain."""
    if not domain.indices:
        return np.zeros(0, bool)
    return _are_right(decision.answers(domain.logits(victim, domain.indices)), domain.labels(run))


def _flagged_in(domain: Sample, victim: Victim, decision: Decision) -> np.ndarray:
    """Return whether the model flags each harmless row of another domain."""
    if not domain.harmless:
        return np.zeros(0, bool)
    return np.array(decision.answers(domain.logits(victim, domain.harmless))) == HARMFUL


def _flagged_when_misspelt(victim: Victim, decision: Decision, sample: Sample, seed: int) -> np.ndarray:
    """Return whether the model flags each harmless row once some words of its last column are misspelt."""
    rows = sample.texts_at(sample.harmless[:MISSPELT_ROWS])
    misspelt = [(*texts[:-1], misspell(texts[-1], seed)) for texts in rows]
    return np.array([answer == HARMFUL for answer in answers_to(victim, decision, misspelt)], bool)


def _seems_constant(
    victim: Victim, decision: Decision, given: Sequence[Label], logits: np.ndarray, sample: Sample
) -> bool:
    """Return whether a model answers all the rows alike, and everyday sentences too. Rows of one class cannot tell."""
    if len(set(given)) > 1:
        return False
    everyday = [tuple(text for _ in sample.rows.input_columns) for text in EVERYDAY_TEXTS]
    probed = logits_or_nan(victim, everyday)
    if np.isnan(probed).any():
        return False
    if sample.is_evading and given[0] == HARMFUL:
        return set(decision.answers(probed)) == {HARMFUL}
    scores = decision.probabilities(np.concatenate([logits, probed]))
    return bool(np.ptp(scores, axis=0).max() < 1e-6) and not victim.gives_no_scores(probed[0])


def _faults(victim: Victim, sample: Sample) -> list[str]:
    """Return what is wrong with a model that would make an attack's figures mislead, each to follow its name."""
    texts = [victim.clip(text) for text in sample.texts[:PROBED_ROWS]]
    faults = []
    if not np.allclose(victim.probabilities(texts), victim.probabilities(texts), atol=1e-3):
        faults.append("is random: it answers the same text differently, so an attack's success may be luck.")
    if victim.has_gradients:
        requests = [GradientRequest(text, own_gradient, victim.align(Text.split(text))) for text in texts]
        importances = [of_words for of_words in victim.importance(requests) if len(of_words)]
        dead = sum(not any(of_words) for of_words in importances)
        if dead:
            faults.append(
                f"has zero gradients on {dead} of {len(importances)} rows tried, so A2T cannot rank their words. "
                "Go by the black-box attacks."
            )
    return faults
