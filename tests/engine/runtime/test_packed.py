"""The sentence encoder and the masked language model, on our own forward pass and off it."""

from unittest import mock

import pytest
import torch
import transformers

from tests import tiny
from tests.engine.victims.rows import PACKED
from textattack_a2t.assets.models import load_encoder
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.edits.masked_lm import MaskedLM
from textattack_a2t.engine.runtime import packed
from textattack_a2t.engine.text import Text


@pytest.mark.parametrize("family", [*PACKED, "albert"])
def test_masked_lm_gives_whole_words_likeliest_first(family):
    model, tokenizer = tiny.untrained(family, transformers.AutoModelForMaskedLM)
    mask = tokenizer.mask_token
    [words] = MaskedLM(model, tokenizer).fill([(Text.split([f"a {mask} was Good and bad"]), 2)], 5)
    ids = tokenizer(f"a {mask} was {mask} and bad", return_tensors="pt")["input_ids"]
    logits = model(ids).logits[ids == tokenizer.mask_token_id][1]
    tokens = [tokenizer(f" {word.lower()}", add_special_tokens=False)["input_ids"] for word in words]
    assert [len(its_tokens) for its_tokens in tokens] == [1] * 5
    assert all(word.istitle() and word != "Good" for word in words)
    scores = [logits[token].item() for [token] in tokens]
    assert scores == sorted(scores, reverse=True)


def test_the_encoder_gives_the_same_vectors_packed_and_padded(files, monkeypatch):
    texts = [text for text, _ in tiny.reviews(6)]
    encoder = load_encoder(files.encoder)
    expected = torch.tensor(encoder.model.encode(texts, normalize_embeddings=True))
    monkeypatch.setattr(encoder.model, "encode", mock.Mock(wraps=encoder.model.encode))
    torch.testing.assert_close(Encoder(encoder.model).embed(texts), expected)
    monkeypatch.setattr(packed, "supports", lambda model: False)
    torch.testing.assert_close(Encoder(encoder.model).embed(texts), expected)
    assert all(call.args[0] != texts for call in encoder.model.encode.call_args_list)
