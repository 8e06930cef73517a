"""A search for evaluation: the greedy one, then a beam for what it missed, and no needless edit."""

from itertools import islice

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Edit, Edits

WORK = 1000  # Words that the victim reads at each depth, which sets the beam's width.
MIN_WIDTH = 4
CHECKS = 4  # Texts that may be checked against the constraints, for each one that is queried.
POOL = 40  # In a long text, the edits that are tried on the whole of it.


def strong_search(session: Session, original: Scored) -> Steps[Found]:
    """It succeeds wherever the greedy search does, and then with no more edits."""
    outcome, best = yield from greedy_search(session, original)
    if not session.separable:
        return outcome, best
    if outcome == "succeeded":
        best = yield from trimmed(session, best)
        fewer = len(best.candidate.edits) - 1
        if fewer and not session.is_long:
            found, shorter = yield from beam_search(session, original, best, fewer)
            best = shorter if found == "succeeded" else best
    elif outcome == "failed":
        outcome, best = yield from beam_search(session, original, best, session.length)
        if outcome == "succeeded":
            best = yield from trimmed(session, best)
    return outcome, best


def beam_search(session: Session, original: Scored, known: Scored, depth: int) -> Steps[Found]:
    """One more edit at each depth. Where a depth's texts are no more than the width, it is exhaustive.

    A text is expected to gain what its new edit gained when it was last tried, so each depth ranks them anew.
    """
    width = max(MIN_WIDTH, WORK // session.length)
    gains = dict.fromkeys((yield from _pool(session, known)), 0.0)
    beam, best = [original], known
    for level in range(depth):
        steps = _next_steps(session, beam, gains)
        allowed = yield from _first_allowed(session, list(steps), width if level else len(gains))
        beam = yield from session.score(allowed)
        if successes := [scored for scored in beam if scored.fools]:
            return "succeeded", max(successes, key=lambda scored: scored.similarity)
        best = max([best, *beam], key=lambda scored: scored.margin)
        if len(beam) < len(allowed):
            return "out_of_budget", best
        if not level:  # An edit that the constraints refuse on its own seldom passes with others.
            gains = {}
        for scored in reversed(beam):
            parent, edit = steps[scored.candidate.edits]
            gains[edit] = scored.margin - parent.margin
        if not beam:
            break
    return "failed", best


def trimmed(session: Session, best: Scored) -> Steps[Scored]:
    """Undo edits while the model stays fooled, the least useful first."""
    edits = best.candidate.edits
    alone = (yield from _without(session, edits, edits)) if len(edits) > 1 else []
    for scored in sorted(alone, key=lambda scored: -scored.margin):
        kept, undone = best.candidate.edits, set(edits) - set(scored.candidate.edits)
        if len(kept) > 1:
            best = next(iter((yield from _without(session, kept, tuple(undone)))), best)
    return best


def _pool(session: Session, known: Scored) -> Steps[list[Edit]]:
    edits = yield from session.swaps((yield from session.rank()))
    if not session.is_long:
        return edits
    ranked = sorted(zip((yield from session.screen(edits)), edits, strict=True), key=lambda pair: -pair[0])
    return [*known.candidate.edits, *(edit for _, edit in ranked[:POOL])]


def _next_steps(session: Session, beam: list[Scored], gains: dict[Edit, float]) -> dict[Edits, tuple[Scored, Edit]]:
    """Each text that is one edit past the beam, and where it comes from, the most promising first."""
    found = []
    for parent in beam:
        editable = session.editable(parent.candidate) - {edit.place for edit in parent.candidate.edits}
        found += [(parent.margin + gain, parent, edit) for edit, gain in gains.items() if edit.place in editable]
    steps: dict[Edits, tuple[Scored, Edit]] = {}
    for _, parent, edit in sorted(found, key=lambda step: -step[0]):
        steps.setdefault(tuple(sorted((*parent.candidate.edits, edit))), (parent, edit))
    return steps


def _first_allowed(session: Session, ranked: list[Edits], wanted: int) -> Steps[list[Candidate]]:
    allowed: list[Candidate] = []
    left = iter(ranked[: CHECKS * wanted])
    while batch := list(islice(left, wanted - len(allowed))):
        allowed += yield from session.check(list(map(session.edited, batch)))
    return allowed


def _without(session: Session, edits: Edits, each: Edits) -> Steps[list[Scored]]:
    """The successes among the texts that lack one of `each`."""
    texts = [session.edited(edit for edit in edits if edit != undone) for undone in each]
    return [scored for scored in (yield from session.score((yield from session.check(texts)))) if scored.fools]
