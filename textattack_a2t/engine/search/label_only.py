"""A search for a victim that gives only its label, so that no edit seems better than another."""

import random
from collections.abc import Callable

from textattack_a2t.engine.plan import Search
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.search.strong import trimmed
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Edit, Edits

ROUNDS = 16
DRAWS = 16  # The texts that are drawn in each round.


def or_label_only(search: Search, warn: Callable[[str], None], session: Session, original: Scored) -> Steps[Found]:
    """Run `search` on a row that the victim gives a score, and the label-only search on any other."""
    if not session.is_label_only:
        return search(session, original)
    warn("The model gives only labels, or scores of just 0 and 1, on some rows. Their edits are drawn at random.")
    return label_only_search(session, original)


def label_only_search(session: Session, original: Scored) -> Steps[Found]:
    """Try random texts with as many edits as the cap allows, and undo the needless edits of one that works.

    The draws are seeded by the text alone, so that a row's result depends on no other row.
    """
    places = yield from session.rank()
    edits = yield from session.swaps(places)
    if not edits or not session.separable:
        return (yield from greedy_search(session, original))
    draw = random.Random(ascii(session.row.text.columns))
    for _ in range(ROUNDS):
        drawn = dict.fromkeys(_drawn(session, edits, draw) for _ in range(DRAWS))
        allowed = yield from session.check(list(map(session.edited, drawn)))
        scored = yield from session.score(allowed)
        successes = [one for one in scored if one.fools]
        if successes:
            fewest_edits = min(successes, key=lambda one: len(one.candidate.edits))
            return "succeeded", (yield from trimmed(session, fewest_edits))
        if len(scored) < len(allowed):
            return "out_of_budget", original
    # With no scores to follow, the greedy search tries each edit on its own.
    return (yield from greedy_search(session, original))


def _drawn(session: Session, edits: list[Edit], draw: random.Random) -> Edits:
    """Draw one text's edits. Half of the texts are at the cap. The others have fewer, in case the checks refuse."""
    taken: dict[int, Edit] = {}
    editable = session.editable(session.original)
    for edit in draw.sample(edits, len(edits)):
        if edit.place in editable and edit.place not in taken:
            taken[edit.place] = edit
            editable = session.editable(session.edited(taken.values()))
    count = draw.choice([len(taken), draw.randint(1, len(taken))])
    return tuple(sorted(list(taken.values())[:count]))
