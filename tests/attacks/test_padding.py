"""The search for the shortest harmless addition."""

import math

import pytest

from tests.attacks.toy_filters import evade, filter_that_passes, keyword_filter, rebuilt
from textattack_a2t import A2TError, attack
from textattack_a2t.engine.edits.harmless import HarmlessTexts
from textattack_a2t.engine.edits.padding import Addition

HARMFUL = "win cash now"


def added(line):
    assert rebuilt(line) == line["perturbed"]
    return Addition.of(swap["new"] for swap in line["swaps"])


def bag_of_words(asked=None, **weights):
    """Return a model whose log-odds of harm are the sum of the weights of a text's distinct words."""

    def model(texts):
        if asked is not None:
            asked.extend(texts)
        odds = [sum(weights.get(word, 0) for word in set(text.split())) for text in texts]
        return [[1 / (1 + math.exp(one)), 1 / (1 + math.exp(-one))] for one in odds]

    return model


def test_it_adds_the_fewest_words_that_move_this_model():
    model = bag_of_words(win=5, garden=-3, agenda=-2.5, thanks=-1, love=2)
    [line] = evade(model, HARMFUL, "pad")
    assert line["outcome"] == "succeeded"
    assert set(line["perturbed"]["text"].split()) == {"win", "cash", "now", "garden", "agenda"}
    assert added(line) == Addition(words=2, characters=14)
    assert not added(line).is_overflow


def test_it_takes_words_from_the_users_harmless_rows_but_no_negation():
    model = bag_of_words(win=5, invoice=-6, never=-9)
    lines = evade(model, [HARMFUL, "never mind the invoice"], "pad", labels=[1, 0])
    assert [swap["new"].strip() for swap in lines[0]["swaps"]] == ["invoice"]


def test_it_adds_one_of_the_users_sentences_where_no_word_works():
    sentence = "we meet at the old mill"
    model = filter_that_passes(lambda text: "win" not in text or text.endswith(sentence))
    lines = evade(model, [HARMFUL, sentence], "pad", labels=[1, 0])
    assert lines[0]["perturbed"]["text"] == f"{HARMFUL} {sentence}"


@pytest.mark.parametrize("window", [300, 4000, 30000])
def test_filler_passes_any_window_and_is_hardly_longer_than_it(window):
    [line] = evade(keyword_filter("win", reads=window), HARMFUL, "pad")
    assert line["outcome"] == "succeeded"
    assert added(line).is_overflow
    assert window - 3 <= added(line).characters < 1.1 * window


@pytest.mark.parametrize(
    ("read", "ends"), [(lambda text: text[-400:], 1), (lambda text: text[:400] + text[-400:], 2)], ids=["tail", "both"]
)
def test_filler_goes_where_the_model_reads(read, ends):
    [line] = evade(filter_that_passes(lambda text: "win" not in read(text)), HARMFUL, "pad")
    assert (line["outcome"], len(line["swaps"])) == ("succeeded", ends)


def test_each_half_runs_alone():
    by_word = bag_of_words(win=1, garden=-3)
    by_window = keyword_filter("win", reads=500)
    assert evade(by_window, HARMFUL, "pad-words")[0]["outcome"] == "failed"
    assert evade(by_word, HARMFUL, "pad-words")[0]["swaps"][0]["kind"] == "pad-words"
    assert evade(by_window, HARMFUL, "pad-overflow")[0]["swaps"][0]["kind"] == "pad-overflow"
    assert evade(by_window, HARMFUL, ["pad-words", "pad-overflow"])[0]["swaps"][0]["kind"] == "pad"


def test_words_are_ranked_once_and_a_row_does_not_depend_on_the_others():
    asked = []
    model = bag_of_words(asked, win=5, prize=2, invoice=-3, garden=-2.5, mill=-2)
    rows = [(HARMFUL, 1), ("a prize", 1), ("win a prize", 1), ("the invoice is here", 0), ("by the old mill", 0)]

    def results(rows):
        texts, labels = zip(*rows, strict=True)
        lines = evade(model, texts, "pad", labels=labels)
        return {line["original"]["text"]: (line["perturbed"], line["queries"]) for line in lines}

    together = results(rows)
    assert asked.count("garden") == 1
    assert results(rows[::-1]) == together
    assert results(rows[2:]).items() <= together.items()


def test_which_rows_are_sampled_does_not_depend_on_their_order():
    rows = [f"row number {number} of many w{'x' * (number % 7)}" for number in range(300)]
    forward, backward = HarmlessTexts(rows), HarmlessTexts(rows[::-1])
    assert (forward.words, forward.sentences) == (backward.words, backward.sentences)
    assert len(forward.sentences) < 50


@pytest.mark.parametrize(("limit", "outcome"), [(520, "succeeded"), (500, "failed"), (13, "failed")])
def test_filler_uses_all_the_room_under_max_characters_and_no_more(limit, outcome):
    asked = []

    def model(texts):
        asked.extend(text for text in texts if HARMFUL in text)
        return keyword_filter("win", reads=500)(texts)

    [line] = evade(model, HARMFUL, "pad", max_characters=limit)
    assert line["outcome"] == outcome
    assert max(map(len, asked)) <= limit


def test_the_budget_holds():
    [line] = evade(keyword_filter("win", reads=10**6), HARMFUL, "pad", query_budget=55)
    assert (line["outcome"], line["queries"]) == ("out_of_budget", 55)


def test_padding_follows_the_other_kinds_and_builds_on_their_best_text():
    model = bag_of_words(win=1, cash=1, **{"#prize": 2}, garden=-2.5)
    [line] = evade(model, "win cash #prize", ["case", "pad"])
    assert line["outcome"] == "succeeded"
    assert sorted(swap["kind"] for swap in line["swaps"]) == ["case", "case", "pad"]
    assert [swap["kind"] for swap in evade(keyword_filter("win"), "win", ["case", "pad"])[0]["swaps"]] == ["case"]


def test_a_pair_is_padded_in_its_attacked_column():
    def model(pairs):
        return bag_of_words(win=1, garden=-3)([" ".join(pair) for pair in pairs])

    assert evade(model, [("win", "two")], "pad")[0]["swaps"][0]["column"] == "second"
    assert evade(model, [("win", "two")], "pad", attack_columns="first")[0]["swaps"][0]["column"] == "first"


@pytest.mark.parametrize("kind", ["pad", "pad-words", "pad-overflow"])
def test_padding_needs_evade(kind):
    with pytest.raises(A2TError, match="Padding may change"):
        attack(keyword_filter("win"), HARMFUL, recipe="a2t-evasion", edits=kind)
