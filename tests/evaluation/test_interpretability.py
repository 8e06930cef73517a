"""LIME and AOPC, against values that are worked out by hand."""

import numpy as np
import pytest
import torch

from textattack_a2t.engine.text import Text
from textattack_a2t.evaluation.interpretability import aopc, lime


def test_lime_finds_a_linear_models_weights():
    weights = np.array([0.3, -0.2, 0.0, 0.1])
    assert lime(lambda masks: 0.4 + masks @ weights, 4, np.random.default_rng(0)) == pytest.approx(weights, abs=0.005)


@pytest.mark.parametrize("target", [0, 1])
def test_aopc_of_an_additive_model(target):
    worth = {"best": 0.2, "good": 0.1, "nice": 0.05, "dull": -0.04}
    calls = []

    def predict(rows):
        calls.append(len(rows))
        sure = torch.tensor([0.6 + sum(worth.get(word, 0) for word in set(" ".join(row).split())) for row in rows])
        return torch.stack([sure, 1 - sure][:: -1 if target else 1], 1)

    words = "a b best c d good e f g nice h i j dull good"
    # The drops are 0.2, 0.3, and then 0.35 eight times: "dull" comes last, after ten words that are worth nothing.
    assert aopc(predict, Text.split([words]), np.random.default_rng(0)) == pytest.approx(3.3 / 11, abs=1e-6)
    assert len(calls) == 3
    assert 500 < calls[1] <= 1000
    # With two words, both are gone from the second step on.
    assert aopc(predict, Text.split(["best", "dull"]), np.random.default_rng(0)) == pytest.approx((0.2 + 9 * 0.16) / 11)
    assert aopc(predict, Text.split([":)"]), np.random.default_rng(0)) == 0
