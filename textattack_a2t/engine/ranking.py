"""The order in which a search tries a row's words. Each ranking returns their indices, the most important first."""

import math
from collections.abc import Sequence

import numpy as np

from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.session import Session
from textattack_a2t.engine.text import Edit, Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.gradients import importance

ONE_BY_ONE = 16  # With more words than this, they are deleted in runs first.


def by_gradient(session: Session) -> Steps[list[int]]:
    """Rank the words by equation 2 of the paper, from one forward and backward pass."""
    tokens = session.plan.victim.read(session.row)
    words = session.editable_words()
    request = GradientRequest(session.row.text.columns, session.goal.gradient, [tokens[word] for word in words])
    return (yield from by_importance(session, words, request))


def by_frozen_gradient(session: Session) -> Steps[list[int]]:
    """Rank the words by equation 2, from the frozen context that screening needs in any case."""
    tokens = session.plan.victim.read(session.row)
    words = session.editable_words()
    context = yield from session.freeze()
    scores = importance(context.gradient, [tokens[word] for word in words])
    return [words[number] for number in np.argsort(-scores, kind="stable")]


def by_importance(session: Session, words: Sequence[int], request: GradientRequest) -> Steps[list[int]]:
    """Rank these words by the victim's answer to a request that holds the tokens of each."""
    if not words:
        return []
    [scores] = yield from ask(session.plan.victim.importance, [request])
    session.require_finite(scores, "gradients")
    return [words[number] for number in np.argsort(-scores, kind="stable")]


def by_deletion(session: Session) -> Steps[list[int]]:
    """Rank the words by the margin without each one, for a model that gives no gradients.

    Each deletion costs a query, so words that have no candidate come last, unasked. Of n words in a long text, √n runs
    are deleted whole, and then each word of the best two: about 3√n queries.
    """
    editable = session.editable_words()
    words = yield from session.offering(editable)
    rest = sorted(set(editable) - set(words))
    if len(words) > ONE_BY_ONE:
        size = math.isqrt(len(words))
        runs = [words[first : first + size] for first in range(0, len(words), size)]
        best, second, *others = yield from _by_margin_without(session, runs)
        words = best + second
        rest = [word for run in others for word in run] + rest
    ranked = yield from _by_margin_without(session, [[word] for word in words])
    return [word for [word] in ranked] + rest


def _by_margin_without(session: Session, runs: list[list[int]]) -> Steps[list[list[int]]]:
    """Sort runs of words by the margin of the text without each, on at most half of the queries that are left."""
    affordable = int(min(len(runs), (session.plan.budget - session.queries) / 2))
    if affordable < 2 or session.is_label_only:
        return runs
    texts = [session.edited(_deletion(session.row.text, word) for word in run) for run in runs[:affordable]]
    logits = yield from session.query(texts, session.victim)
    margins, _ = session.goal.judge(texts, logits)
    return [runs[number] for number in np.argsort(-np.array(margins), kind="stable")] + runs[affordable:]


def _deletion(text: Text, word: int) -> Edit:
    """Return the edit that deletes a word, with the space before it."""
    column, start, end = text.span(word)
    if text.columns[column][start - 1 : start] == " ":
        start -= 1
    return Edit(column, start, end, "", "", word)
