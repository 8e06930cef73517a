"""A user's tokenizer keeps its truncation and padding, whatever we do with it."""

import pytest

from tests import tiny
from textattack_a2t.engine.goals import own_gradient
from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.transformer import TransformerVictim


def give_own_settings(tokenizer):
    tokenizer.backend_tokenizer.enable_truncation(7, stride=1, strategy="only_first", direction="left")
    tokenizer.backend_tokenizer.enable_padding(length=9, pad_to_multiple_of=4, direction="left")


@pytest.mark.parametrize("has_settings", [False, True])
@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_victim_leaves_the_tokenizer_as_it_was(family, has_settings):
    model, tokenizer = tiny.untrained(family)
    rows = [("the film was good and the story was not bad at all",), ("good " * 500,)]
    expected = TransformerVictim(*tiny.untrained(family)).predict(rows)
    if has_settings:
        give_own_settings(tokenizer)
    before = tokenizer.backend_tokenizer.to_str()

    victim = TransformerVictim(model, tokenizer)
    assert tokenizer.backend_tokenizer.to_str() == before
    assert victim.logits_of(rows, ["short", "long"]) == pytest.approx(expected)
    pair = Text.split(["good " * 100, "bad music"])
    victim.importance([GradientRequest(pair.columns, own_gradient, victim.align(pair))])
    assert tokenizer.backend_tokenizer.to_str() == before


def test_settings_come_back_after_an_error():
    tokenizer = tiny.wordpiece()
    give_own_settings(tokenizer)
    before = tokenizer.backend_tokenizer.to_str()
    with pytest.raises(KeyboardInterrupt), keeping_settings(tokenizer):
        tokenizer(["good"], padding="max_length", truncation=True)
        raise KeyboardInterrupt
    assert tokenizer.backend_tokenizer.to_str() == before
