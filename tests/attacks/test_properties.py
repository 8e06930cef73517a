"""What must hold for any text."""

import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from textattack_a2t import A2T
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.engine.text import Text, fold
from textattack_a2t.engine.victims.transformer import TransformerVictim

ODD = [
    "<SPLIT>",
    "[MASK]",
    "[SEP]",
    "</s>",
    "<pad>",
    "<br />",
    "İstanbul",
    "cafe\u0301",
    "👩‍🎤",
    "isn’t",
    "ﬁne",
    "好",
    "NOT",
]
KNOWN = st.builds(
    lambda word, case: case(word), st.sampled_from([*tiny.SYNONYMS]), st.sampled_from([str, str.upper, str.title])
)
PIECES = st.one_of(KNOWN, KNOWN, st.sampled_from(ODD), st.text(st.characters(exclude_categories=["Cs"]), max_size=4))
GAPS = st.sampled_from([" ", " ", "  ", ", ", "\n", "\u00a0", "...", ""])
TEXTS = st.lists(st.tuples(PIECES, GAPS), max_size=14).map(lambda parts: "".join(map("".join, parts)))


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta", "gpt2"])
def attack(request, files):
    model, tokenizer = tiny.untrained(request.param, num_labels=3)
    if request.param == "gpt2":
        model.double()
    wrapper = HuggingFaceModelWrapper(model, tokenizer)
    return A2T.build(
        wrapper, synonyms=tiny.SYNONYMS, sentence_encoder=files.encoder, pos_tagger="none", min_similarity=0.5
    )


def answer(wrapper, text):
    inputs = wrapper.tokenizer(text, truncation=True, return_tensors="pt")
    return wrapper.model(inputs["input_ids"]).logits.argmax().item()


@pytest.mark.slow
@settings(max_examples=25)
@example(["<SPLIT> <SPLIT> good good 👩‍🎤good "], 3)  # To BERT, the last word is unknown whatever is swapped in it.
@given(st.lists(TEXTS, min_size=1, max_size=4), st.integers(1, 30))
def test_an_attack(attack, texts, budget):
    goal = attack.goal_function
    data, goal.query_budget = Dataset([(text, answer(goal.model, text)) for text in texts]), budget

    def lines(order, batch_size):
        goal.batch_size = batch_size
        return {record.index: record.to_json() for record in Runner(attack).run(data, order)}

    together = lines(range(len(texts)), 64)
    assert lines(range(len(texts))[::-1], 1) == together
    for index, line in together.items():
        rebuilt = texts[index]
        for swap in reversed(line["swaps"]):
            assert rebuilt[swap["start"] : swap["end"]] == swap["old"]
            assert fold(swap["new"]) in tiny.SYNONYMS[fold(swap["old"])]
            rebuilt = rebuilt[: swap["start"]] + swap["new"] + rebuilt[swap["end"] :]
        assert (line["original"]["text"], line["perturbed"]["text"]) == (texts[index], rebuilt)
        assert line["queries"] <= budget
        assert len(line["swaps"]) <= max(4, math.ceil(len(Text.split([rebuilt]).words) / 10))
        assert (answer(goal.model, rebuilt) != line["label"]) == (line["outcome"] == "succeeded")


@given(TEXTS, TEXTS, st.sampled_from(tiny.WORDS))
def test_a_word_maps_to_its_tokens_whatever_is_around_it(attack, before, after, word):
    wrapper = attack.goal_function.model
    victim = TransformerVictim(wrapper.model, wrapper.tokenizer)
    victim.max_length, text = 9999, Text.split([f"{before} {word} {after}"])
    [index] = [i for i in range(len(text.words)) if text.span(i)[1] == len(before) + 1]
    ids = victim.tokens([text.columns])[0].ids
    assert wrapper.tokenizer.decode([ids[token] for token in victim.align(text)[index]]).strip() == word
