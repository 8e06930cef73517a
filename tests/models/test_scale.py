"""Probabilities, percentages and logits are told apart, or the user is asked."""

import math

import numpy as np
import pytest
from textattack.models.wrappers import ModelWrapper

from tests.models.spam import TEXTS, assert_all_evaded, each, evade, is_spam, spam_score
from textattack_a2t import A2TError


def logit(p):
    return math.log(p / (1 - p))


@pytest.mark.parametrize(
    "entry",
    [lambda p: [100 - 100 * p, 100 * p], lambda p: {"ham": 100 - 100 * p, "spam": 100 * p}, lambda p: [0, logit(p)]],
    ids=["percentages", "named percentages", "logits"],
)
def test_a_scale_that_shows_is_read(entry):
    assert_all_evaded(evade(each(entry)))


@pytest.mark.parametrize(
    ("entry", "scale"),
    [
        (lambda p: 100 * p, "percentages"),
        (lambda p: round(100 * p), "percentages"),
        (lambda p: {"spam": 100 * p, "ham": 1.5}, "percentages"),
        (lambda p: {"label": "spam", "score": 90} if p > 0.5 else {"label": "ham", "score": 95}, "percentages"),
        (logit, "logits"),
        (lambda p: {"ham": 5, "spam": 5 + logit(p)}, "logits"),
    ],
)
def test_a_scale_in_doubt_is_refused_until_it_is_stated(entry, scale):
    with pytest.raises(A2TError, match=f"`scores` {scale}"):
        evade(each(entry))
    assert_all_evaded(evade(each(entry), scores=scale))


def test_a_probability_just_over_one_is_still_one():
    def model(texts):
        return [{"spam": is_spam(text) + 1e-5, "ham": 1 - is_spam(text) + 1e-5} for text in texts]

    assert_all_evaded(evade(model, threshold=0.9), before=1, after=0)


def test_a_stock_attack_gives_rounded_probabilities_no_second_softmax():
    found = evade(each(lambda p: [1 - p + 1e-5, p + 1e-5]), recipe="deepwordbug", evade=None)
    assert found[0].original_result.raw_output.tolist() == pytest.approx([0.1, 0.9], abs=1e-3)


def test_scores_that_leave_their_scale_are_refused():
    def model(texts):
        return [[0, 3] if "today" in text else [1 - spam_score(text), spam_score(text)] for text in texts]

    with pytest.raises(A2TError, match="some lie outside 0 to 1"):
        evade(model)


class Wrapper(ModelWrapper):
    def __init__(self, row):
        self.model = None
        self._row = row

    def __call__(self, texts):
        return np.array(list(map(self._row, texts)))


@pytest.mark.parametrize("whole", [1.00002, 100])
def test_a_wrappers_scores_go_through_the_same_reader(whole):
    assert_all_evaded(evade(Wrapper(lambda text: [whole * (1 - spam_score(text)), whole * spam_score(text)])))


def test_a_wrappers_scale_does_not_change_during_a_run():
    wrapper = Wrapper(lambda text: [0, 1] if text in TEXTS else [2, -1])
    with pytest.raises(A2TError, match="`outputs` attribute"):
        evade(wrapper)
    assert evade(wrapper, scores="logits")[0].original_result.raw_output[1] == pytest.approx(1 / (1 + math.exp(-1)))
