"""a2t-turbo takes no low-precision answer on trust."""

from contextlib import contextmanager

import pytest
import torch

from tests import tiny
from tests.engine.search.helpers import lines, wins
from textattack_a2t import A2T, A2TTurbo
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.runtime import precision
from textattack_a2t.engine.victims.transformer import TransformerVictim


def test_turbo_believes_neither_the_low_precision_model_nor_encoder(built, wrapper, monkeypatch):
    rows, exact = tiny.reviews(20), TransformerVictim.predict
    honest = wins(lines(built(A2TTurbo, wrapper), rows))

    def deluded(self, asked):
        return exact(self, asked) * [
            [-1 if self.runtime.is_low_precision and "movie" in row[0] else 1] for row in asked
        ]

    with monkeypatch.context() as patch:
        patch.setattr(TransformerVictim, "predict", deluded)
        assert wins(lines(built(A2TTurbo, wrapper), rows)).keys() == honest.keys() != set()
    lenient = Encoder(None)
    lenient.similarity = lambda pairs: [1.0] * len(pairs)
    monkeypatch.setattr(Encoder, "approximate", lambda self: lenient)
    assert not wins(lines(built(A2TTurbo, wrapper, min_similarity=0.99999), rows))


@pytest.mark.parametrize("sound_calls", [0, 1])
def test_turbo_goes_on_exactly_where_fewer_bits_break_the_model(built, wrapper, monkeypatch, log, sound_calls):
    factors = iter([1] * sound_calls)

    @contextmanager
    def overflowing():
        with wrapper.model.classifier.register_forward_hook(lambda *call: call[2] * next(factors, torch.nan)):
            yield

    monkeypatch.setattr(precision, "approximation", lambda *_: overflowing)
    turbo, exact = (wins(lines(built(recipe, wrapper), tiny.reviews(20))) for recipe in (A2TTurbo, A2T))
    assert turbo == exact != {} or (sound_calls and turbo.keys() <= exact.keys() and len(turbo) >= 0.8 * len(exact))
    assert ("far off" in log.text) == (not sound_calls)


def test_turbo_needs_no_larger_budget_to_confirm(built, wrapper):
    turbo, exact = (wins(lines(built(recipe, wrapper, query_budget=4), tiny.reviews(20))) for recipe in (A2TTurbo, A2T))
    assert len(turbo) >= 0.9 * len(exact) > 0
