"""The engine's forward and backward passes, against plain transformers on one row at a time."""

import copy

import numpy as np
import pytest
import torch
import transformers

from tests import tiny
from textattack_a2t.engine.decision import softmax
from textattack_a2t.engine.edits.masked_lm import MaskedLM
from textattack_a2t.engine.runtime import packed
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.transformer import TransformerVictim

PACKED = ["bert", "distilbert", "roberta", "xlm-roberta"]
FAMILIES = [*PACKED, "albert", "deberta-v2", "modernbert", "gpt2", "llama", "qwen2"]
SINGLES = [("the film was good .",), ("the film was bad .",), ("Unlovely, dull music",), ("a",), ("good " * 100,)]
PAIRS = [("the film was good", "bad music"), ("a", "the story was dull and bad"), ("good " * 100, "awful")]


def plain(model, tokenizer, row):
    return model(**tokenizer(*row, truncation=True, return_tensors="pt")).logits[0]


def ask(victim, row, label=1):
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


@pytest.mark.parametrize("family", FAMILIES)
def test_importance_is_equation_2(family):
    model, tokenizer = tiny.untrained(family)
    victim = TransformerVictim(model, tokenizer)
    questions = [ask(victim, row, label) for row, label in zip(SINGLES[:3], (0, 1, 0), strict=True)]
    for question, label, found in zip(questions, (0, 1, 0), victim.importance(questions), strict=True):
        ids = tokenizer(question.columns[0], return_tensors="pt")["input_ids"]
        embedded = model.get_input_embeddings()(ids).detach().requires_grad_()
        model(inputs_embeds=embedded, labels=torch.tensor([label])).loss.backward()
        expected = [embedded.grad[0, tokens].mean(0).abs().sum().item() for tokens in question.words]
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
    first = victim.importance([ask(victim, SINGLES[0])])
    with torch.no_grad():
        assert np.array_equal(victim.importance([ask(victim, SINGLES[0])]), first)
    assert min(first[0]) > 0
    assert all(module.training for module in model.modules())
    assert [name for name, p in model.named_parameters() if p.grad is not None] == ["classifier.weight"]
    assert model.classifier.weight.grad.eq(1).all()
    assert torch.equal(torch.get_rng_state(), state)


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


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu():
    model, tokenizer = tiny.untrained("bert")
    cpu, gpu = (TransformerVictim(m, tokenizer) for m in (model, copy.deepcopy(model).cuda()))
    torch.testing.assert_close(gpu.probabilities(PAIRS), cpu.probabilities(PAIRS), atol=1e-3, rtol=0)
    questions = [ask(cpu, row) for row in SINGLES[:2]]
    np.testing.assert_allclose(gpu.importance(questions), cpu.importance(questions), rtol=1e-2)
