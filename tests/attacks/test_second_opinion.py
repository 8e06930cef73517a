"""a2t-fluent's second opinion. The tiny models know no English, so these test its arithmetic and its plumbing."""

import math

import numpy as np
import pytest
import torch
import transformers

from tests import tiny
from textattack_a2t import A2TError, A2TFluent, attack
from textattack_a2t.attacks.components.second_opinion import CAUSAL_LM, chosen_models
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import fit, second_opinion
from textattack_a2t.engine.checks.second_opinion import CausalLM, SecondOpinion
from textattack_a2t.engine.text import Text
from textattack_a2t.migrate import second_opinion_of_release


@pytest.fixture(scope="module")
def judges(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judges")
    labels = {0: "contradiction", 1: "entailment", 2: "neutral"}
    for part in tiny.untrained("bert", id2label=labels):
        part.save_pretrained(folder / "nli")
    for part in tiny.untrained("gpt2", transformers.AutoModelForCausalLM):
        part.save_pretrained(folder / "lm")
    return [str(folder / "nli"), str(folder / "lm")]


def test_a_texts_log_probability_is_the_models_own_in_any_batch():
    model, tokenizer = tiny.untrained("gpt2", transformers.AutoModelForCausalLM)
    expected = []
    for text in (" good", " the film was good, but long."):
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(text, add_special_tokens=False)["input_ids"]]])
        expected.append(-model(ids, labels=ids).loss.item() * (ids.shape[1] - 1))
    found = CausalLM(model, tokenizer).log_probabilities(["good", "the film was good , but long ."])
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("word", "accepted"), [("fine", True), ("odd", False), ("narrower", False), ("wider", False)])
@pytest.mark.parametrize("context", ["", "and so on " * 200], ids=["short", "long"])
def test_both_models_must_agree_and_entailment_must_hold_both_ways(word, accepted, context):
    class Inference:
        def probabilities(self, pairs):
            assert all(len(text) <= 400 for pair in pairs for text in pair)
            return np.array([[1, 0] if "wider" in one or "narrower" in other else [0, 1] for one, other in pairs])

    class LM:
        def log_probabilities(self, texts):
            return [-5 * ("odd" in text) - 4 * ("fine" in text) for text in texts]

    text = Text.split([f"{context}it was good"])
    candidate = Candidate(Row(text, ["text"])).plus(text.edit(len(text.words) - 1, word))
    assert SecondOpinion(Inference(), 1, LM()).accept([candidate]) == [accepted]


@pytest.mark.slow
def test_it_decides_whether_a_success_counts(files, judges, monkeypatch):
    def model(texts):
        return [[0.9, 0.1] if "large" in text else [0.2, 0.8] for text in texts]

    monkeypatch.setattr(fit, "_FIXED", math.inf)
    monkeypatch.setattr(second_opinion, "MAX_LOSS", math.inf)
    options = {**files.options, "min_acceptance": 0, "min_similarity": -1, "synonyms": {"big": ["large"]}}
    for least, outcome in ((0, "succeeded"), (1, "failed")):
        monkeypatch.setattr(second_opinion, "MIN_ENTAILMENT", least)
        found = attack(model, "the big film", recipe="a2t-fluent", second_opinion=judges, **options)
        assert found.to_frame().outcome[0] == outcome


def test_it_is_asked_by_default_only_beside_the_default_masked_lm():
    assert chosen_models(None, by_default=True)[1] == CAUSAL_LM
    assert chosen_models(None, by_default=False) == []
    assert chosen_models(second_opinion_of_release("a2t-fluent"), by_default=True) == []
    assert second_opinion_of_release("a2t") is None


@pytest.mark.slow
def test_wrong_models_are_refused(files, wrapper, judges):
    for given, message in (
        (judges[0], "Give an entailment model and a causal language model"),
        ([files.victim, judges[1]], "none of its classes is named entailment"),
        ([judges[0], files.victim], "Cannot load the causal language model"),
    ):
        with pytest.raises(A2TError, match=message):
            A2TFluent.build(wrapper, second_opinion=given, **files.options)
