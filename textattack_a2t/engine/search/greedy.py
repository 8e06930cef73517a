"""The paper's greedy search (Algorithm 2)."""

from itertools import takewhile

from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.session import Found, Outcome, Scored, Session


def greedy_search(session: Session, original: Scored, *, leaders_only: bool = False) -> Steps[Found]:
    """Take the words by falling importance, and keep each one's best edit if it brings the goal nearer.

    The search ends at the first word with an edit that fools the victim, and returns the most similar such text.

    With three or more classes, a candidate can fool the victim and yet score below one that does not.
    `leaders_only` overlooks such a candidate, and breaks ties by the alphabet, as stock TextAttack does.
    """
    best = original
    outcome: Outcome = "not_attackable"
    for place in (yield from session.rank()):
        if not session.editable(best.candidate):
            break
        proposed = yield from session.propose(best.candidate, [place])
        if not proposed:
            continue
        outcome = "failed"
        if leaders_only:
            proposed.sort(key=lambda candidate: candidate.text.joined)
        allowed = yield from session.check(proposed)
        scored = yield from session.score(allowed)
        scored.sort(key=lambda one: -one.margin)
        improved = bool(scored) and session.improves(scored[0], best)
        if leaders_only:
            successes = list(takewhile(lambda one: one.fools, scored)) if improved else []
        else:
            successes = [one for one in scored if one.fools]
        if successes:
            return "succeeded", max(successes, key=lambda one: one.similarity)
        if improved:
            best = scored[0]
        if len(scored) < len(allowed):
            return "out_of_budget", best
    return outcome, best
