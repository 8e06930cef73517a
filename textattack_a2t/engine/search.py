"""The greedy search: Algorithm 2 of the paper."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal, NamedTuple, Protocol

from textattack_a2t.engine.scheduler import Steps

Outcome = Literal["succeeded", "failed", "out_of_budget", "skipped", "not_attackable"]


class Scored(NamedTuple):
    """A text that the victim has been asked about."""

    candidate: Any
    score: float
    fools: bool
    similarity: float


class Problem(Protocol):
    """One row under attack. Each step may yield to the scheduler."""

    def rank(self) -> Steps[list[int]]:
        """Editable words by falling importance."""

    def propose(self, current: Scored, index: int) -> Steps[list[Any]]:
        """T(x*, i): the texts with word `index` replaced."""

    def check(self, current: Scored, candidates: list[Any]) -> Steps[list[Any]]:
        """The candidates that meet every constraint."""

    def score(self, candidates: Sequence[Any]) -> Steps[list[Scored]]:
        """1 − P(y|x) for as many candidates as the query budget allows."""


def greedy_search(problem: Problem, original: Scored, *, leaders_only: bool = False) -> Steps[tuple[Outcome, Scored]]:
    """With three or more classes, a candidate can fool the model and yet score below one that does not.

    `leaders_only` overlooks such a candidate, as stock TextAttack does.
    """
    best = original
    outcome: Outcome = "not_attackable"
    for index in (yield from problem.rank()):
        proposed = yield from problem.propose(best, index)
        if not proposed:
            continue
        outcome = "failed"
        allowed = yield from problem.check(best, proposed)
        scored = sorted((yield from problem.score(allowed)), key=lambda s: -s.score)
        if leaders_only:
            successes = list(takewhile(lambda s: s.fools, scored)) if scored and scored[0].score > best.score else []
        else:
            successes = [s for s in scored if s.fools]
        if successes:
            return "succeeded", max(successes, key=lambda s: s.similarity)
        if scored and scored[0].score > best.score:
            best = scored[0]
        if len(scored) < len(allowed):
            return "out_of_budget", best
    return outcome, best
