"""A search on estimates from a frozen context, in a few passes over the whole text."""

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Edit

QUERIES = 4, 5  # For a long and for a short text.
SCREENED = 250  # Edits, of the most important words.
FIRST_STEP = 0.03  # Of a long text's words, edited for the first query. Each gain doubles it.
REFUSALS = 3, 6  # By the checks, after which a query of a long or a short text goes ahead with what it has.


def frozen_search(session: Session, original: Scored) -> Steps[Found]:
    """Estimates fall short where the model is sure of itself, so each query takes only a step towards the boundary."""
    order, edits = (yield from session.rank()), list[Edit]()
    while order and len(edits) < SCREENED:
        places, order = order[:8], order[8:]
        edits += yield from session.swaps(places)
    if not session.separable:
        return (yield from greedy_search(session, original))
    screened = zip(edits, (yield from session.screen(edits)), strict=True)
    gains = {edit: gain for edit, gain in sorted(screened, key=lambda pair: -pair[1]) if gain > 0}
    best, step = original, max(1, round(FIRST_STEP * session.length))
    for _ in range(QUERIES[not session.is_long]):
        candidate: Candidate | None = yield from _extended(session, best, gains, step)
        if candidate is best.candidate:
            candidate = yield from _rival(session, best, gains)
        if not candidate:
            break
        if not (scored := (yield from session.score([candidate]))):
            return "out_of_budget", best
        if scored[0].fools:
            return "succeeded", scored[0]
        if scored[0].margin > best.margin:
            best, step = scored[0], step * (2 if session.is_long else 1)
    return "failed" if any(session.offers.values()) else "not_attackable", best


def _extended(session: Session, best: Scored, gains: dict[Edit, float], most: int) -> Steps[Candidate]:
    """With the best edits that the checks allow, until they should be enough. Those it tries leave `gains`."""
    current, needed, refusals, size = best.candidate, -best.margin, 0, most
    while most and refusals < REFUSALS[not session.is_long] and (needed > 0 or current is best.candidate):
        trial, group, left = current, list[Edit](), needed
        for edit, gain in gains.items():
            if len(group) == min(size, most) or (group and left <= 0):
                break
            if edit.place in session.editable(trial) and all(edit.place != other.place for other in trial.edits):
                trial, left = trial.plus(edit), left - gain
                group.append(edit)
        if not group:
            break
        allowed = yield from session.check([current.plus(*group)])
        if not allowed and len(group) > 1:
            size = len(group) // 2
            continue
        for edit in group:
            del gains[edit]
        if allowed:
            current, needed, most = allowed[0], left, most - len(group)
        refusals += not allowed
    return current


def _rival(session: Session, best: Scored, gains: dict[Edit, float]) -> Steps[Candidate | None]:
    """With another edit of a word that is already edited."""
    for edit in [edit for edit in gains if any(edit.place == other.place for other in best.candidate.edits)][:3]:
        del gains[edit]
        if allowed := (yield from session.check([best.candidate.plus(edit)])):
            return allowed[0]
    return None
