"""A transformers victim's forward and backward passes, against plain transformers on one row at a time."""

import copy
from functools import partial

import numpy as np
import pytest
import torch

from tests import tiny
from tests.engine.victims.rows import FAMILIES, PACKED, PAIRS, SINGLES
from textattack_a2t.engine.decision import softmax
from textattack_a2t.engine.goals import own_gradient
from textattack_a2t.engine.runtime import packed
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.transformer import TransformerVictim


def plain(model, tokenizer, row):
    return model(**tokenizer(*row, truncation=True, return_tensors="pt")).logits[0]


def request_for(victim, row, label=1):
    return GradientRequest(
        row, lambda logits: softmax(logits) - np.eye(len(logits))[label], victim.align(Text.split(row))
    )


@pytest.mark.parametrize("rows", [SINGLES, PAIRS], ids=["singles", "pairs"])
@pytest.mark.parametrize("family", [*FAMILIES, "bart"])
def test_batched_probabilities(family, rows):
    model, tokenizer = tiny.untrained(family, num_labels=3)
    victim = TransformerVictim(model, tokenizer)
    assert victim.packed == (family in PACKED)
    expected = torch.stack([plain(model, tokenizer, row).softmax(0) for row in rows])
    torch.testing.assert_close(torch.tensor(victim.probabilities(rows)).float(), expected, atol=2e-5, rtol=0)


@pytest.mark.parametrize(("pad_id", "side"), [(None, "right"), (1, "left")])
def test_decoders_without_right_padding(pad_id, side):
    model, tokenizer = tiny.untrained("gpt2", pad_token_id=pad_id)
    tokenizer.padding_side = side
    rows = [*SINGLES, ("the film was dull .",)]
    expected = torch.stack([plain(model, tokenizer, row).softmax(0) for row in rows])
    torch.testing.assert_close(torch.tensor(TransformerVictim(model, tokenizer).probabilities(rows)).float(), expected)
    assert model.config.pad_token_id == pad_id


def test_a_decoder_without_a_padding_token_is_batched_with_no_cache():
    model, tokenizer = tiny.untrained("gpt2", pad_token_id=None)
    texts, calls = ["good", "the film was bad", "a dull story and cast"], []
    expected = [model(**tokenizer(text, return_tensors="pt")).logits[0].tolist() for text in texts]
    model.register_forward_hook(lambda _, __, output: calls.append(output.past_key_values))
    found = TransformerVictim(model, tokenizer).predict([(text,) for text in texts])
    assert found == pytest.approx(np.array(expected), abs=1e-4) and calls == [None]
    assert (model.config.pad_token_id, model.config.use_cache) == (None, True)


@pytest.mark.parametrize("family", FAMILIES)
def test_importance_is_equation_2(family):
    model, tokenizer = tiny.untrained(family)
    victim = TransformerVictim(model, tokenizer)
    requests = [request_for(victim, row, label) for row, label in zip(SINGLES[:3], (0, 1, 0), strict=True)]
    for request, label, found in zip(requests, (0, 1, 0), victim.importance(requests), strict=True):
        ids = tokenizer(request.columns[0], return_tensors="pt")["input_ids"]
        embedded = model.get_input_embeddings()(ids).detach().requires_grad_()
        model(inputs_embeds=embedded, labels=torch.tensor([label])).loss.backward()
        expected = [embedded.grad[0, tokens].mean(0).abs().sum().item() for tokens in request.words]
        np.testing.assert_allclose(found, expected, rtol=2e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_shifted_embeddings_and_the_pooled_token(family):
    model, tokenizer = tiny.untrained(family)
    victim = TransformerVictim(model, tokenizer)
    rows = victim.tokens(SINGLES)
    shifts = [torch.randn(len(row.ids), victim.embedding.weight.shape[1]) / 10 for row in rows]
    for row, shift, logits, pooled in zip(
        rows, shifts, victim.shifted(rows, shifts), victim.pooled(SINGLES), strict=True
    ):
        ids = torch.tensor([row.ids])
        torch.testing.assert_close(
            logits, model(inputs_embeds=victim.embedding(ids) + shift).logits[0], atol=1e-4, rtol=0
        )
        place = -1 if family in ("gpt2", "llama", "qwen2") else 0
        torch.testing.assert_close(pooled, model.base_model(ids)[0][0, place], atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", PACKED)
def test_parameter_gradients_of_the_packed_pass(family):
    model, tokenizer = tiny.untrained(family)
    other = copy.deepcopy(model)
    TransformerVictim(model, tokenizer).forward(PAIRS).square().sum().backward()
    sum(plain(other, tokenizer, row).square().sum() for row in PAIRS).backward()
    for ours, theirs in zip(model.parameters(), other.parameters(), strict=True):
        found = torch.zeros_like(ours) if ours.grad is None else ours.grad
        torch.testing.assert_close(found, theirs.grad, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_each_word_gets_exactly_its_tokens(family):
    model, tokenizer = tiny.untrained(family)
    text = Text.split(["the unlovely film, the well-made story", "good  music."])
    ids = tokenizer(*text.columns)["input_ids"]
    words = TransformerVictim(model, tokenizer).align(text)
    spelled = [tokenizer.decode([ids[t] for t in tokens]).replace(" ", "") for tokens in words]
    assert spelled == list(text.words)


@pytest.mark.parametrize("family", ["bert", "albert"])
def test_ranking_leaves_the_model_as_it_was(family):
    model, tokenizer = tiny.untrained(family, hidden_dropout_prob=0.5)
    model.train().get_input_embeddings().requires_grad_(False)
    model.classifier.weight.grad = torch.ones_like(model.classifier.weight)
    victim, state = TransformerVictim(model, tokenizer), torch.get_rng_state()
    first = victim.importance([request_for(victim, SINGLES[0])])
    with torch.no_grad():
        assert np.array_equal(victim.importance([request_for(victim, SINGLES[0])]), first)
    assert min(first[0]) > 0
    assert all(module.training for module in model.modules())
    assert [name for name, p in model.named_parameters() if p.grad is not None] == ["classifier.weight"]
    assert model.classifier.weight.grad.eq(1).all()
    assert torch.equal(torch.get_rng_state(), state)


def test_modernberts_compiled_embedding_is_off_for_the_gradient():
    model, tokenizer = tiny.untrained("modernbert")
    victim, text = TransformerVictim(model, tokenizer), Text.split(["a good film"])
    model.config.reference_compile = True
    model.model.embeddings.compiled_embeddings = None
    model._maybe_set_compile = model.model._maybe_set_compile = lambda: None  # As on a GPU.
    assert victim.importance([GradientRequest(text.columns, own_gradient, victim.align(text))])[0].all()
    assert model.config.reference_compile


def test_a_hook_or_another_precision_rules_out_the_packed_pass():
    model, tokenizer = tiny.untrained("bert")
    assert not packed.supports(copy.deepcopy(model).bfloat16())
    model.classifier.register_forward_hook(lambda _, __, output: output * 0)
    assert TransformerVictim(model, tokenizer).probabilities(SINGLES[:1])[0].tolist() == [0.5, 0.5]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_length_comes_from_the_checkpoint_if_the_tokenizer_has_none(family):
    model, tokenizer = tiny.untrained(family)
    tokenizer.model_max_length = int(1e30)
    victim = TransformerVictim(model, tokenizer)
    assert victim.max_length == {"bert": 66, "roberta": 64}[family]
    assert np.isfinite(victim.predict([("good " * 500,)])).all()


def test_the_packed_pass_follows_changes_to_the_model():
    model, tokenizer = tiny.untrained("bert")
    victim = TransformerVictim(model, tokenizer)
    assert victim.packed and victim.freezes
    with torch.autocast("cpu"):
        assert not victim.packed
    with model.classifier.register_forward_hook(lambda _, __, output: output * 0):
        assert not victim.freezes
        assert victim.probabilities(SINGLES[:1]).tolist() == [[0.5, 0.5]]
    assert victim.packed


def test_ranking_works_once_a_user_has_set_cudnns_precision(request):
    convolutions = torch.backends.cudnn.conv
    request.addfinalizer(partial(setattr, convolutions, "fp32_precision", convolutions.fp32_precision))
    convolutions.fp32_precision = "ieee"
    victim = TransformerVictim(*tiny.untrained("bert"))
    assert victim.importance([request_for(victim, SINGLES[0])])[0].all()
    assert torch.backends.cudnn.enabled
