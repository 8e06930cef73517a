"""a2t-turbo's search, which chooses the cheapest way to screen a row's edits."""

from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.frozen import frozen_search
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.search.windows import window_search
from textattack_a2t.engine.session import Found, Scored, Session


def turbo_search(session: Session, original: Scored) -> Steps[Found]:
    """Search one row on a frozen context if the model has one, and else on windows.

    A short text gets the paper's search if the model has no frozen context, or does not run in low precision, as when
    it is too small to quantise or the row is too near the boundary.
    """
    is_low_precision = session.victim is not session.plan.victim
    if session.plan.frozen and (session.is_long or is_low_precision):
        return (yield from frozen_search(session, original))
    yield from session.rank()  # This finds out how much of the text the model reads.
    search = window_search if session.is_long else greedy_search
    return (yield from search(session, original))
