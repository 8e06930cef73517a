"""a2t-turbo's search of a long text, for a model whose context cannot be frozen."""

from collections.abc import Iterator, Sequence

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.session import Found, Outcome, Scored, Session
from textattack_a2t.engine.text import Edit, Edits

FIRST_WORDS = 24  # Screened in the first round. Each later round takes twice as many.
EDITS_A_QUERY = 2


def window_search(session: Session, original: Scored) -> Steps[Found]:
    """Choose each word's edit by scoring only the words around it, and try the best few at a time on the text."""
    order = yield from session.rank()
    best = original
    outcome: Outcome = "not_attackable"
    for words in _rounds(order):
        editable = session.editable(best.candidate)
        if not editable:
            break
        edits = yield from session.swaps([word for word in words if word in editable])
        if not session.separable:
            return (yield from greedy_search(session, original))
        if any(session.offers.values()):
            outcome = "failed"
        gains = yield from session.screen(edits)
        promising = _best_of_each_word(edits, gains)
        for first in range(0, len(promising), EDITS_A_QUERY):
            if not session.editable(best.candidate):
                break
            group = promising[first : first + EDITS_A_QUERY]
            candidate = yield from _largest_allowed(session, best.candidate.edits, group)
            if candidate is None:
                continue
            answers = yield from session.score([candidate])
            if not answers:
                return "out_of_budget", best
            [scored] = answers
            if scored.fools:
                return "succeeded", scored
            if session.improves(scored, best):
                best = scored
    return outcome, best


def _rounds(order: list[int]) -> Iterator[list[int]]:
    """Yield the ranked words in groups that double in size."""
    first = 0
    size = FIRST_WORDS
    while first < len(order):
        yield order[first : first + size]
        first += size
        size *= 2


def _best_of_each_word(edits: Sequence[Edit], gains: Sequence[float]) -> list[Edit]:
    """Return each word's edit with the largest gain, if that is above zero, the largest first."""
    best: dict[int, Edit] = {}
    for gain, edit in sorted(zip(gains, edits, strict=True), key=lambda pair: -pair[0]):
        if gain > 0:
            best.setdefault(edit.place, edit)
    return list(best.values())


def _largest_allowed(session: Session, edits: Edits, group: list[Edit]) -> Steps[Candidate | None]:
    """Return the text with the whole group added if the constraints allow that, or else with one of its edits."""
    choices = dict.fromkeys([tuple(group), *((edit,) for edit in group)])
    for added in choices:
        if _can_add(session, edits, added):
            allowed = yield from session.check([session.edited(edits + added)])
            if allowed:
                return allowed[0]
    return None


def _can_add(session: Session, edits: Edits, added: Edits) -> bool:
    """Whether the guards, such as the edit cap, let these edits be added one after another."""
    return all(edit.place in session.editable(session.edited(edits + added[:n])) for n, edit in enumerate(added))
