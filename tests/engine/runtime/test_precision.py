"""A model's passes in int8 and in half precision."""

import pytest
import torch

from tests import tiny
from textattack_a2t.engine.runtime import int8, precision, products
from textattack_a2t.engine.victims.transformer import TransformerVictim


@pytest.fixture(autouse=True)
def small_layers_count(monkeypatch):
    monkeypatch.setattr(products, "SMALL", 1000)


@pytest.mark.parametrize("family", ["bert", "distilbert", "deberta-v2", "llama"])
def test_int8_is_near_the_model_and_follows_its_weights(family):
    model, tokenizer = tiny.untrained(family, initializer_range=0.1)
    victim, rows = TransformerVictim(model, tokenizer), [(text,) for text, _ in tiny.reviews(8)]
    for _ in range(2):
        exact = torch.tensor(victim.probabilities(rows))
        with precision.approximation(model, "cpu")():
            together, alone = torch.tensor(victim.probabilities(rows)), torch.tensor(victim.probabilities(rows[:1]))
        assert 1e-6 < (together - exact).abs().max() < 0.03
        torch.testing.assert_close(alone, together[:1], atol=2e-3, rtol=0)
        assert torch.equal(torch.tensor(victim.probabilities(rows)), exact)
        for weight in model.parameters():
            weight.data.add_(torch.randn_like(weight), alpha=0.1)


def test_the_first_deberta_is_kept_out_of_half_precision():
    model = tiny.untrained("bert")[0]
    model.config.model_type = "deberta"
    with pytest.raises(precision.Unavailable, match="overflows"):
        precision.approximation(model, "cuda")


@pytest.mark.parametrize("size", [1e-12, 1.0, 1e6])
def test_an_int8_gradient_is_as_good_at_any_size(size):
    torch.manual_seed(0)
    weight = torch.randn(48, 64)
    gradient = size * torch.randn(5, 48)
    expected = gradient @ weight
    assert (int8.Weight(weight).backward(gradient) - expected).norm() < 0.02 * expected.norm()


def test_int8_serves_constant_and_lopsided_rows():
    torch.manual_seed(0)
    layer = torch.nn.Linear(64, 48)
    x = torch.stack([torch.zeros(64), torch.full([64], 3.0), 10 + torch.rand(64), -torch.rand(64)])
    with torch.no_grad(), precision.approximation(layer, "cpu")():
        found = layer(x)
    assert not torch.equal(found, layer(x))
    assert ((found - layer(x)).norm(dim=1) <= 0.02 * layer(x).norm(dim=1)).all()
