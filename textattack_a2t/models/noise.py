"""Finding out whether a model gives the same text the same answer."""

from collections.abc import Callable

import numpy as np
from textattack.shared import logger

from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError
from textattack_a2t.models.reader import ReplyReader
from textattack_a2t.models.task import Task

PROBE_ROUNDS = 3  # How often the probes are asked at the start.
_JITTER = 0.01  # Half precision and batching can move a probability by about this much.
_STUDY_ROUNDS = 8
_STUDY_SAMPLE = 8  # Texts of the data that join the probes, once a model has shown noise.
_STEADY_CONFIRMATIONS = 1
_NOISY_CONFIRMATIONS = 5


def confirmations_needed(
    name: str, reader: ReplyReader, probed: np.ndarray, task: Task, score: Callable[[list[Input]], np.ndarray]
) -> int:
    """Return how many more times a success must be asked about, or refuse a model whose answers are mostly noise.

    `probed` holds the scores of `PROBE_ROUNDS` rounds of the probes. Even a steady model is asked once more, since one
    that samples its answer may waver only near its boundary, which is where an attack goes.
    """
    rounds = _by_round(reader, probed, PROBE_ROUNDS)
    if np.ptp(rounds, axis=0).max() <= _JITTER and not _answers_change(reader, rounds):
        return _STEADY_CONFIRMATIONS
    step = 1 + len(task.sample) // _STUDY_SAMPLE
    texts = [*task.probes, *task.sample[::step]]
    rounds = _by_round(reader, score(texts * _STUDY_ROUNDS), _STUDY_ROUNDS)
    rounds = rounds[:, np.isfinite(rounds).all(axis=(0, 2))]  # A service may have rejected some.
    within_a_text = rounds.var(axis=0, ddof=1).mean()
    overall = rounds.var(axis=(0, 1), ddof=1).mean()
    if _answers_change(reader, rounds) and within_a_text > overall / 2:
        raise A2TError(
            f"{name} answers at random: its scores for one text differ about as much as those for different texts. "
            "Turn off its dropout or sampling (a temperature of 0), or average several of its answers."
        )
    logger.warning(
        f"{name} gives one text different scores, up to {np.ptp(rounds, axis=0).max():.2f} apart. A success counts "
        f"only if it holds {_NOISY_CONFIRMATIONS} more times, and results will differ from run to run."
    )
    return _NOISY_CONFIRMATIONS


def is_noisy(confirmations: int) -> bool:
    """Return whether `confirmations_needed` gave this number for a model whose scores vary."""
    return confirmations > _STEADY_CONFIRMATIONS


def _by_round(reader: ReplyReader, scores: np.ndarray, count: int) -> np.ndarray:
    """Return the scores of several rounds as [rounds, texts, classes] probabilities."""
    return reader.scale.probabilities(scores).reshape(count, -1, scores.shape[1])


def _answers_change(reader: ReplyReader, rounds: np.ndarray) -> bool:
    answers = rounds >= 0.5 if reader.scale.multi_label else rounds.argmax(2)
    return bool((answers != answers[0]).any())
