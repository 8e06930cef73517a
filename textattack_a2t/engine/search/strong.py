"""a2t-strong's search, for evaluation: the greedy search, then a beam for what it missed, and no needless edit."""

from itertools import islice
from typing import NamedTuple

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Edit, Edits

WORDS_A_DEPTH = 1000  # That the victim reads. The beam's width is this over the text's length.
MIN_WIDTH = 4
CHECKS_A_QUERY = 4  # Texts that may be checked against the constraints, for each one that is queried.
LONG_TEXT_EDITS = 40  # In a long text, only this many of the best screened edits are tried on the whole of it.


class _Step(NamedTuple):
    """A text in the beam, and an edit to add to it."""

    parent: Scored
    edit: Edit


def strong_search(session: Session, original: Scored) -> Steps[Found]:
    """Search one row. This succeeds wherever the greedy search does, and then with no more edits."""
    outcome, best = yield from greedy_search(session, original)
    if not session.separable:
        return outcome, best
    if outcome == "succeeded":
        best = yield from trimmed(session, best)
        fewer = len(best.candidate.edits) - 1
        if fewer and not session.is_long:
            beam_outcome, shorter = yield from beam_search(session, original, best, fewer)
            if beam_outcome == "succeeded":
                best = shorter
    elif outcome == "failed":
        outcome, best = yield from beam_search(session, original, best, session.length)
        if outcome == "succeeded":
            best = yield from trimmed(session, best)
    return outcome, best


def beam_search(session: Session, original: Scored, known: Scored, depth: int) -> Steps[Found]:
    """Try texts with one edit, then two, up to `depth`. `known` is the best text so far.

    A text is expected to gain what its new edit gained when that was last tried, and each depth queries the most
    promising. Where a depth has no more texts than the beam's width, it is exhaustive.
    """
    width = max(MIN_WIDTH, WORDS_A_DEPTH // session.length)
    edits = yield from _edits_to_try(session, known)
    gains = dict.fromkeys(edits, 0.0)
    beam = [original]
    best = known
    for level in range(depth):
        is_first = level == 0
        steps = _next_steps(session, beam, gains)
        allowed = yield from _first_allowed(session, list(steps), len(gains) if is_first else width)
        beam = yield from session.score(allowed)
        successes = [scored for scored in beam if scored.fools]
        if successes:
            return "succeeded", max(successes, key=lambda scored: scored.similarity)
        best = max([best, *beam], key=lambda scored: scored.margin)
        if len(beam) < len(allowed):
            return "out_of_budget", best
        if not beam:
            break
        if is_first:  # Forget the edits that the constraints refuse on their own, which seldom pass with others.
            gains = {}
        for scored in reversed(beam):  # The most promising text has the last word on an edit's gain.
            parent, edit = steps[scored.candidate.edits]
            gains[edit] = scored.margin - parent.margin
    return "failed", best


def trimmed(session: Session, success: Scored) -> Steps[Scored]:
    """Undo a success's edits while the model stays fooled, the least useful first."""
    edits = success.candidate.edits
    if len(edits) <= 1:
        return success
    without_one = yield from _successes_without(session, edits, edits)
    best = success
    for scored in sorted(without_one, key=lambda scored: -scored.margin):
        if len(best.candidate.edits) == 1:
            break
        needless = tuple(set(edits) - set(scored.candidate.edits))
        shorter = yield from _successes_without(session, best.candidate.edits, needless)
        if shorter:
            best = shorter[0]
    return best


def _edits_to_try(session: Session, known: Scored) -> Steps[list[Edit]]:
    """Return every edit of a short text. Of a long one, return those of `known` and the best by screening."""
    order = yield from session.rank()
    edits = yield from session.swaps(order)
    if not session.is_long:
        return edits
    gains = yield from session.screen(edits)
    ranked = sorted(zip(gains, edits, strict=True), key=lambda pair: -pair[0])
    return [*known.candidate.edits, *(edit for _, edit in ranked[:LONG_TEXT_EDITS])]


def _next_steps(session: Session, beam: list[Scored], gains: dict[Edit, float]) -> dict[Edits, _Step]:
    """Return the edits of each text that is one edit past the beam, with the step to it, the most promising first."""
    steps = []
    for parent in beam:
        free = session.editable(parent.candidate) - {edit.place for edit in parent.candidate.edits}
        steps += [_Step(parent, edit) for edit in gains if edit.place in free]
    steps.sort(key=lambda step: -(step.parent.margin + gains[step.edit]))
    by_edits: dict[Edits, _Step] = {}
    for step in steps:
        by_edits.setdefault(tuple(sorted((*step.parent.candidate.edits, step.edit))), step)
    return by_edits


def _first_allowed(session: Session, ranked: list[Edits], wanted: int) -> Steps[list[Candidate]]:
    """Return the first `wanted` of these texts that pass the checks, checking no more of them than it takes."""
    allowed: list[Candidate] = []
    left = iter(ranked[: CHECKS_A_QUERY * wanted])
    while batch := list(islice(left, wanted - len(allowed))):
        allowed += yield from session.check(list(map(session.edited, batch)))
    return allowed


def _successes_without(session: Session, edits: Edits, each: Edits) -> Steps[list[Scored]]:
    """Try `edits` without one of `each` at a time, and return the texts that still fool the model."""
    texts = [session.edited(edit for edit in edits if edit != undone) for undone in each]
    allowed = yield from session.check(texts)
    scored = yield from session.score(allowed)
    return [one for one in scored if one.fools]
