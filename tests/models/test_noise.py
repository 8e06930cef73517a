"""A success must hold when the model is asked again."""

import random

import pytest

from tests.models.service import on_inputs, serving
from tests.models.spam import TEXTS, assert_all_evaded, evade, is_spam, outcomes, spam_score
from textattack_a2t import A2TError


@pytest.mark.parametrize("entry", [float, lambda p: "spam" if p > 0.5 else "ham"], ids=["scores", "labels"])
def test_a_model_that_answers_at_random_is_refused(entry):
    draw = random.Random(0)

    def model(texts):
        return [entry(draw.random()) for _ in texts]

    with pytest.raises(A2TError, match="answers at random"):
        evade(model)
    with serving(on_inputs(model)) as service, pytest.raises(A2TError, match="answers at random"):
        evade(service.url)


def test_a_little_noise_is_said_and_real_successes_stand(log):
    draw = random.Random(0)
    found = evade(lambda texts: [spam_score(text) + draw.uniform(-0.04, 0.04) for text in texts])
    assert outcomes(found) == ["succeeded"] * len(TEXTS)
    assert not any(is_spam(result.perturbed_text()) for result in found)
    assert "gives one text different scores" in log.text


@pytest.mark.parametrize("recipe", ["a2t-evasion", "deepwordbug"])
def test_a_fluke_is_no_success(recipe):
    """The model is steady on the probes. It lets each edited text through once, and never again."""
    seen = set()

    def score(text):
        is_fluke = text not in seen and text not in TEXTS and text.startswith(("c", "a", "y"))
        seen.add(text)
        return 0.05 if is_fluke or text[0].isupper() else 0.9

    with serving(on_inputs(lambda texts: list(map(score, texts)))) as service:
        assert outcomes(evade(service.url, recipe=recipe, query_budget=30)).count("succeeded") == 0


def test_a_steady_model_is_asked_about_each_success_just_once_more(log):
    asked = []

    def model(texts):
        asked.extend(texts)
        return list(map(spam_score, texts))

    found = evade(model)
    assert_all_evaded(found)
    assert [asked.count(result.perturbed_text()) for result in found] == [2] * len(TEXTS)
    assert "different scores" not in log.text
