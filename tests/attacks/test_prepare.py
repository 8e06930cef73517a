"""Every attack, ours or TextAttack's, is held to the user's limits."""

import pytest

from textattack_a2t import attack


@pytest.mark.parametrize("recipe", ["a2t", "a2t-strong", "deepwordbug"])
def test_protected_phrases_stay(files, recipe):
    texts = ["the Good Film was good , the film was lovely ."]
    found = attack(files.victim, texts, recipe=recipe, protect=["good film"], **files.options)
    assert found[0].num_queries > 1 and found[0].perturbed_text().startswith("the Good Film ")


@pytest.mark.parametrize("recipe", ["a2t-evasion", "deepwordbug"])
def test_no_attack_writes_a_text_over_the_limit(recipe, log):
    def only_short_texts_are_caught(texts):
        return [[0.2, 0.8] if len(text) <= 16 else [0.9, 0.1] for text in texts]

    def outcome(limit):
        found = attack(only_short_texts_are_caught, "terrible persons", 1, recipe, max_characters=limit)
        return found.to_frame().outcome[0]

    assert outcome(17) == "succeeded" != outcome(16)
    assert "already longer" not in log.text
    outcome(15)
    assert "1 of 1 rows are already longer than --max-characters 15" in log.text


def test_an_option_that_nothing_uses_is_pointed_out(wrapper, log):
    attack(wrapper, "good", recipe="a2t-evasion", min_similarity=0.99)
    assert "--min-similarity has no effect" in log.text
