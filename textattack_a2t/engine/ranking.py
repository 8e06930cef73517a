"""The order in which a search takes a row's places."""

import math
from collections.abc import Sequence

import numpy as np

from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.session import Session
from textattack_a2t.engine.text import Edit, Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.gradients import importance

ONE_BY_ONE = 16  # Words, past which they are deleted in runs first.


def by_gradient(session: Session) -> Steps[list[int]]:
    """Equation 2, from one forward and backward pass."""
    row, tokens = session.row, session.plan.victim.read(session.row)
    places = session.editable_words()
    question = GradientRequest(row.text.columns, session.goal.gradient, [tokens[place] for place in places])
    return (yield from by_importance(session, places, question))


def by_frozen_gradient(session: Session) -> Steps[list[int]]:
    """The same, from the pass that screening needs in any case."""
    tokens, places = session.plan.victim.read(session.row), session.editable_words()
    scores = importance((yield from session.freeze()).gradient, [tokens[place] for place in places])
    return [places[number] for number in np.argsort(-scores, kind="stable")]


def by_importance(session: Session, places: Sequence[int], question: GradientRequest) -> Steps[list[int]]:
    if not places:
        return []
    [scores] = yield from ask(session.plan.victim.importance, [question])
    session.require_finite(scores, "gradients")
    return [places[number] for number in np.argsort(-scores, kind="stable")]


def by_deletion(session: Session) -> Steps[list[int]]:
    """By the margin without each word, which costs a query, so words that have no candidate come last unasked.

    Of n words in a long text, √n runs are deleted whole, and then each word of the best two: about 3√n queries.
    """
    words = session.editable_words()
    places = yield from session.offering(words)
    rest = sorted({*words} - {*places})
    if len(places) > ONE_BY_ONE:
        size = math.isqrt(len(places))
        runs = yield from _by_margin(session, [places[first : first + size] for first in range(0, len(places), size)])
        places, rest = [*runs[0], *runs[1]], [*(place for run in runs[2:] for place in run), *rest]
    return [*(place for [place] in (yield from _by_margin(session, [[place] for place in places]))), *rest]


def _by_margin(session: Session, runs: list[list[int]]) -> Steps[list[list[int]]]:
    """At most half of the queries that are left go on this."""
    asked = runs[: int(min(len(runs), (session.plan.budget - session.queries) / 2))]
    if len(asked) < 2 or session.is_label_only:
        return runs
    texts = [session.edited(_deletion(session.row.text, place) for place in run) for run in asked]
    margins, _ = session.goal.judge(texts, (yield from session.query(texts, session.victim)))
    return [*(runs[number] for number in np.argsort(-np.array(margins), kind="stable")), *runs[len(asked) :]]


def _deletion(text: Text, place: int) -> Edit:
    column, start, end = text.span(place)
    return Edit(column, start - (text.columns[column][start - 1 : start] == " "), end, "", "", place)
