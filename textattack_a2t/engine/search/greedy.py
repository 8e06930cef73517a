"""Algorithm 2 of the paper."""

from itertools import takewhile

from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.session import Found, Outcome, Scored, Session


def greedy_search(session: Session, original: Scored, *, leaders_only: bool = False) -> Steps[Found]:
    """With three or more classes, a candidate can fool the model and yet score below one that does not.

    `leaders_only` overlooks such a candidate, and breaks ties by the alphabet, as stock TextAttack does.
    """
    best = original
    outcome: Outcome = "not_attackable"
    for place in (yield from session.rank()):
        if not session.editable(best.candidate):
            break
        if not (proposed := (yield from session.propose(best.candidate, [place]))):
            continue
        outcome = "failed"
        allowed = yield from session.check(sorted(proposed, key=lambda c: c.text.joined) if leaders_only else proposed)
        scored = sorted((yield from session.score(allowed)), key=lambda s: -s.margin)
        improved = bool(scored) and scored[0].margin > best.margin
        leaders = takewhile(lambda s: s.fools, scored if improved else []) if leaders_only else scored
        if successes := [s for s in leaders if s.fools]:
            return "succeeded", max(successes, key=lambda s: s.similarity)
        if improved:
            best = scored[0]
        if len(scored) < len(allowed):
            return "out_of_budget", best
    return outcome, best
