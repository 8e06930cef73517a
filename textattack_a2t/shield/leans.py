"""Finding the words that move a model, by asking it about them. A shield leans towards these when it mends."""

import random
from collections.abc import Callable, Sequence

import numpy as np

from textattack_a2t.engine.decision import Decision
from textattack_a2t.shield.standalone import GRAMMATICAL
from textattack_a2t.shield.vocabulary import Vocabulary

Logits = Callable[[Sequence[str]], np.ndarray]  # From texts to [texts, classes].

_FROM_ROWS = 2000  # The rows' commonest words are asked about one by one.
_FROM_LANGUAGE = 30_000  # For a filter, the language's commonest are asked about in groups.
_GROUP = 10
_FOLLOWED_UP = 0.06  # The share of the groups whose words are then asked about one by one.
_MOST_LEANS = 600
_LEAST_EFFECT = 0.25  # As a share of the effect of the words that move the model most.
_WEAKEST_LEAN = 0.5
_STRONGEST_LEAN = 2.0


def most_questions(decision: Decision) -> int:
    """Return how many texts a model is sent at most, to find the words that move it."""
    groups = _FROM_LANGUAGE // _GROUP if decision.evaded else 0
    return 1 + _FROM_ROWS + groups + _GROUP * round(_FOLLOWED_UP * groups)


def find_leans(logits_of: Logits, vocabulary: Vocabulary, decision: Decision) -> dict[str, float]:
    """Return the words that move the model most, each with the Zipf units by which it is to be favoured.

    For a filter these are the words that raise the harmful score. For another model, they move any class.
    """
    words, groups = _questions(vocabulary, decision)
    if groups:
        harm = decision.odds(logits_of([" ".join(group) for group in groups])).max(1)
        worst = np.argsort(-harm, kind="stable")[: round(_FOLLOWED_UP * len(groups))]
        words += [word for number in worst for word in groups[number]]
    if not words:
        return {}

    logits = logits_of(words)
    if decision.evaded is None:
        probabilities = decision.probabilities(logits)
        effects = abs(probabilities - np.median(probabilities, 0)).max(1)
    else:
        harm = decision.odds(logits).max(1)
        effects = harm - np.quantile(harm, 0.25)

    order = np.argsort(-effects, kind="stable")[:_MOST_LEANS]
    moving = effects[order][effects[order] > 1e-6]
    if not len(moving):
        return {}
    strong = max(np.quantile(moving, 0.9), moving.max() / 2)  # A filter may react to only a handful of words.
    strength = np.minimum(1, effects / strong)
    leans = np.interp(strength, [_LEAST_EFFECT, 1], [_WEAKEST_LEAN, _STRONGEST_LEAN])
    return {words[number]: round(float(leans[number]), 2) for number in order if strength[number] >= _LEAST_EFFECT}


def _questions(vocabulary: Vocabulary, decision: Decision) -> tuple[list[str], list[list[str]]]:
    """Return the words to ask about alone, and the groups of words to ask about."""
    frequency = vocabulary.frequency

    def may_matter(word: str) -> bool:
        return len(word) > 2 and word.isalpha() and frequency[word] < GRAMMATICAL + 0.5

    from_rows = list(filter(may_matter, vocabulary.in_rows))[:_FROM_ROWS]
    commonest = sorted(filter(may_matter, frequency.keys() - set(from_rows)), key=lambda w: (-frequency[w], w))
    if decision.evaded is None:
        return from_rows + commonest[: _FROM_ROWS - len(from_rows)], []
    others = commonest[:_FROM_LANGUAGE]
    random.Random(0).shuffle(others)
    return from_rows, [others[first : first + _GROUP] for first in range(0, len(others), _GROUP)]
