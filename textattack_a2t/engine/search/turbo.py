"""a2t-turbo's search, and its form for models whose context cannot be frozen."""

from collections.abc import Iterator, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.frozen import frozen_search
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.session import Found, Outcome, Scored, Session
from textattack_a2t.engine.text import Edit, Edits

FIRST_WORDS = 24  # Screened in the first round. Each later one takes twice as many.
STRIDE = 2  # Edits that one query tries.


def turbo_search(session: Session, original: Scored) -> Steps[Found]:
    """Choose each word's edit on a window, and try the best on the whole text, a few at a time."""
    # A short text gets the paper's search if the model is too small to quantise, or too fickle.
    if session.plan.frozen and (session.is_long or session.victim is not session.plan.victim):
        return (yield from frozen_search(session, original))
    order = yield from session.rank()
    if not session.is_long:
        return (yield from greedy_search(session, original))
    best = original
    outcome: Outcome = "not_attackable"
    for places in _rounds(order):
        if not (editable := session.editable(best.candidate)):
            break
        edits = yield from session.swaps([place for place in places if place in editable])
        if not session.separable:
            return (yield from greedy_search(session, original))
        outcome = "failed" if any(session.offers.values()) else outcome
        queue = _best_of_each_word(edits, (yield from session.screen(edits)))
        while queue and session.editable(best.candidate):
            group, queue = queue[:STRIDE], queue[STRIDE:]
            allowed = yield from _largest_allowed(session, best.candidate.edits, group)
            if not (scored := (yield from session.score(allowed))) and allowed:
                return "out_of_budget", best
            if scored and scored[0].fools:
                return "succeeded", scored[0]
            if scored and scored[0].margin > best.margin:
                best = scored[0]
    return outcome, best


def _rounds(order: list[int]) -> Iterator[list[int]]:
    size = FIRST_WORDS
    while order:
        yield order[:size]
        order, size = order[size:], 2 * size


def _best_of_each_word(edits: Sequence[Edit], gains: Sequence[float]) -> list[Edit]:
    best: dict[int, Edit] = {}
    for gain, edit in sorted(zip(gains, edits, strict=True), key=lambda pair: -pair[0]):
        if gain > 0:
            best.setdefault(edit.place, edit)
    return list(best.values())


def _largest_allowed(session: Session, edits: Edits, group: list[Edit]) -> Steps[list[Candidate]]:
    """The text with the whole group if the constraints allow it, or else with one of its edits, or nothing."""
    for added in dict.fromkeys([tuple(group), *((edit,) for edit in group)]):
        fits = all(edit.place in session.editable(session.edited(edits + added[:n])) for n, edit in enumerate(added))
        if fits and (allowed := (yield from session.check([session.edited(edits + added)]))):
            return allowed
    return []
