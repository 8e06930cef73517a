"""Estimates from a frozen context."""

import random

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

from tests import tiny
from textattack_a2t.engine.runtime import products
from textattack_a2t.engine.runtime.estimates import Change
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import GradientRequest
from textattack_a2t.engine.victims.gradients import importance
from textattack_a2t.engine.victims.transformer import TransformerVictim

MARGIN = np.array([-1.0, 1.0])  # The margin is the logits times this.


def victim_and_texts(family, words, **options):
    victim, draw = TransformerVictim(*tiny.untrained(family, **options)), random.Random(0)
    text = Text.split([" ".join(draw.choices(tiny.WORDS, k=count)) for count in words])
    read = [index for index, tokens in enumerate(victim.align(text)) if tokens]
    return victim, text, [text.swap(draw.choice(read[1:]), draw.choice(tiny.WORDS)).columns for _ in range(80)]


def estimated(victim, text, edited):
    [context] = victim.freeze([(text.columns, lambda _: MARGIN)])
    return context, victim.estimate([(context, text.columns, edited)])[0]


@pytest.mark.parametrize("words", [[20], [90], [8, 9], [40, 41]], ids=["short", "cut", "pair", "cut pair"])
@pytest.mark.parametrize("family", ["bert", "distilbert", "xlm-roberta"])
def test_estimates_follow_the_truth(family, words):
    victim, text, edited = victim_and_texts(family, words, initializer_range=0.1)
    (context, gains), margins = estimated(victim, text, edited), victim.predict([text.columns, *edited]) @ MARGIN
    assert context.logits @ MARGIN == pytest.approx(margins[0], abs=1e-5)
    assert abs(gains - (margins[1:] - margins[0])).mean() < 0.15 * abs(margins[1:] - margins[0]).mean()
    tokens = victim.align(text)
    [expected] = victim.importance([GradientRequest(text.columns, lambda _: MARGIN, tokens)])
    assert importance(context.gradient, tokens) == pytest.approx(expected, rel=1e-3, abs=1e-7)
    assert all(parameter.grad is None for parameter in victim.model.parameters())


def test_int8_goes_both_ways(monkeypatch):
    monkeypatch.setattr(products, "SMALL", 1000)
    victim, text, edited = victim_and_texts("roberta", [20], initializer_range=0.1)
    (context, gains), (in_int8, its_gains) = (estimated(one, text, edited) for one in (victim, victim.approximate()))
    assert 0 < np.linalg.norm(in_int8.gradient - context.gradient) < 0.15 * np.linalg.norm(context.gradient)
    assert spearmanr(gains, its_gains).statistic > 0.95


def test_a_model_in_half_precision_and_edits_of_any_length():
    victim, text, _ = victim_and_texts("bert", [20], initializer_range=0.1)
    edited = [text.swap(3, word).columns for word in ("", "x y z", text.words[3].upper())]
    exact = estimated(victim, text, edited)[1]
    assert exact[0] != 0 and exact[1] != 0 and exact[2] == 0
    assert estimated(victim, text, edited[:1])[1] == pytest.approx(exact[0], rel=1e-4)
    half = TransformerVictim(victim.model.to(torch.bfloat16), victim.tokenizer)
    assert half.freezes and estimated(half, text, edited)[1] == pytest.approx(exact, abs=0.2 * abs(exact).max())


@pytest.mark.parametrize(
    ("new", "change"),
    [
        ([0, 5, 7, 9], (2, 3, (7,))),
        ([0, 5, 9], (2, 3, ())),
        ([0, 5, 5, 5, 9], (3, 3, (5,))),
        ([0, 5, 5, 9], (3, 3, ())),
    ],
)
def test_the_tokens_that_differ(new, change):
    assert Change.between([0, 5, 5, 9], new) == change


def test_a_texts_estimates_do_not_depend_on_the_others_in_its_batch():
    victim = TransformerVictim(*tiny.untrained("bert", initializer_range=0.1))
    draw = random.Random(0)
    texts = [Text.split([" ".join(draw.choices(tiny.WORDS, k=words))]) for words in (3, 30, 12, 5)]
    words = ["", "x y z", *tiny.WORDS]
    edits = [
        [text.swap(draw.randrange(len(text.words)), draw.choice(words)).columns for _ in range(count)]
        for text, count in zip(texts, (2, 300, 40, 0), strict=True)
    ]
    contexts = victim.freeze([(text.columns, lambda _: MARGIN) for text in texts])
    together = victim.estimate(
        [(c, text.columns, edited) for c, text, edited in zip(contexts, texts, edits, strict=True)]
    )
    for text, edited, gains in zip(texts, edits, together, strict=True):
        assert gains == pytest.approx(estimated(victim, text, edited)[1], rel=1e-3, abs=1e-6)
