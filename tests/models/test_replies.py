"""The shapes in which libraries answer."""

import numpy as np
import pandas as pd
import pytest
import torch

from tests.models.spam import TEXTS, assert_all_evaded, each, evade, spam_score
from textattack_a2t import A2TError


def fasttext(texts):
    ranked = [sorted([(p, "__label__spam"), (1 - p, "__label__ham")], reverse=True) for p in map(spam_score, texts)]
    return [[label for _, label in row] for row in ranked], [np.array([p for p, _ in row]) for row in ranked]


SHAPES = {
    "a row": each(lambda p: [1 - p, p]),
    "an array": lambda texts: np.array(each(lambda p: [1 - p, p])(texts)),
    "a tensor with an axis to spare": lambda texts: torch.tensor(each(lambda p: [[1 - p, p]])(texts)),
    "a generator": lambda texts: (spam_score(text) for text in texts),
    "a series": lambda texts: pd.Series(texts).map(spam_score),
    "a mapping": each(lambda p: {"spam": p, "ham": 1 - p}),
    "labels and scores": each(lambda p: [{"label": "spam", "score": p}, {"label": "ham", "score": 1 - p}]),
    "Detoxify": lambda texts: {"spam": list(map(spam_score, texts)), "ham": [0.01] * len(texts)},
    "fastText": fasttext,
    "fastText's best class": lambda texts: tuple([row[:1] for row in half] for half in fasttext(texts)),
    "zero-shot": each(lambda p: {"sequence": "...", "labels": ["spam", "ham"], "scores": [p, 1 - p]}),
    "a data frame": lambda texts: pd.DataFrame(each(lambda p: {"spam": p, "ham": 1 - p})(texts)),
    "a null score": each(lambda p: {"spam": p, "ham": 0.01, "illicit": None}),
}


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_same_scores(shape, count):
    assert_all_evaded(evade(SHAPES[shape], TEXTS[:count]))


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (lambda p: {"flagged": p > 0.5, "confidence": p}, "not a row of finite scores"),
        (lambda p: {"score": p}, "return only the score"),
        (lambda p: [p, None], "not a row of finite scores"),
        (lambda p: [p, float("nan")], "not a row of finite scores"),
        (lambda p: [{"label": "spam", "score": p}] * 2, "not a row of finite scores"),
        (lambda p: None, "not a row of finite scores"),
    ],
)
def test_fields_are_not_taken_for_classes_nor_gaps_for_scores(entry, message):
    with pytest.raises(A2TError, match=message):
        evade(each(entry))


def test_a_score_that_turns_null_is_refused():
    def model(texts):
        return [{"spam": None if "4" in text else spam_score(text), "ham": 0.01, "scam": 0.2} for text in texts]

    with pytest.raises(A2TError, match="2 scores for 3 classes"):
        evade(model)
