"""A search for a victim that gives only its answer, so that no edit seems better than another."""

import random
from collections.abc import Callable

from textattack_a2t.engine.plan import Search
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.search.strong import trimmed
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Edit, Edits

ROUNDS, DRAWS = 16, 16  # Texts are drawn this often, and this many at a time.


def or_label_only(search: Search, warn: Callable[[str], None], session: Session, original: Scored) -> Steps[Found]:
    if not session.is_label_only:
        return search(session, original)
    warn("The model gives only labels, or scores of just 0 and 1, on some rows. Their edits are drawn at random.")
    return blind_search(session, original)


def blind_search(session: Session, original: Scored) -> Steps[Found]:
    """Random texts with as many edits as the cap allows, from which the needless ones are then undone.

    They are drawn from the text alone, so that a row's result depends on no other row.
    """
    edits = yield from session.swaps((yield from session.rank()))
    if not edits or not session.separable:
        return (yield from greedy_search(session, original))
    draw = random.Random(ascii(session.row.text.columns))
    for _ in range(ROUNDS):
        drawn = dict.fromkeys(_drawn(session, edits, draw) for _ in range(DRAWS))
        allowed = yield from session.check(list(map(session.edited, drawn)))
        scored = yield from session.score(allowed)
        if successes := [one for one in scored if one.fools]:
            return "succeeded", (yield from trimmed(session, min(successes, key=lambda one: len(one.candidate.edits))))
        if len(scored) < len(allowed):
            return "out_of_budget", original
    return (yield from greedy_search(session, original))  # Which here tries each edit on its own.


def _drawn(session: Session, edits: list[Edit], draw: random.Random) -> Edits:
    """Half of the texts are at the cap. The others have fewer edits, since the checks may refuse so many."""
    taken: dict[int, Edit] = {}
    editable = session.editable(session.original)
    for edit in draw.sample(edits, len(edits)):
        if edit.place in editable and edit.place not in taken:
            taken[edit.place] = edit
            editable = session.editable(session.edited(taken.values()))
    return tuple(sorted([*taken.values()][: draw.choice([len(taken), draw.randint(1, len(taken))])]))
