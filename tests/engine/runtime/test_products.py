"""oneDNN's linear layers against torch's own."""

import pytest
import torch

from tests import tiny
from tests.engine.victims.rows import PAIRS
from textattack_a2t.engine.runtime import products
from textattack_a2t.engine.victims.transformer import TransformerVictim


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_onednn_gives_the_same_outputs_and_gradients(monkeypatch):
    model, tokenizer = tiny.untrained("bert")
    victim, found = TransformerVictim(model, tokenizer), []
    monkeypatch.setattr(products, "SMALL", 0)
    for used in (False, True):
        monkeypatch.setattr(products, "USE_ONEDNN", used)
        with torch.profiler.profile() as profile:
            gradients = torch.autograd.grad(victim.forward(PAIRS).square().sum(), model.parameters(), allow_unused=True)
            found.append([victim.predict(PAIRS), *(gradient for gradient in gradients if gradient is not None)])
        assert any("mkldnn_linear" in event.key for event in profile.key_averages()) == used
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-3)
