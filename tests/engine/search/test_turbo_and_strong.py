"""What holds for both a2t-turbo and a2t-strong."""

import pickle

import pytest
from textattack.constraints import Constraint

from tests import tiny
from tests.engine.search.helpers import LONG_ROW, Tally, answer, erratic, lines, wins
from textattack_a2t import A2TError, A2TStrong, A2TTurbo, GradientRankedSearch
from textattack_a2t.attacks import catalog
from textattack_a2t.engine import session


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("recipe", [A2TTurbo, A2TStrong])
@pytest.mark.parametrize("budget", [4, 2000])
def test_a_success_fools_the_model_within_every_limit(built, monkeypatch, recipe, long, budget):
    monkeypatch.setattr(session, "LONG", 5 if long else 99)
    wrapper, rows = erratic(30, 12)
    attack = built(recipe, wrapper, min_similarity=0.985, query_budget=budget)
    found, encoder = lines(attack, rows), attack.constraints[-1]._encoder
    assert {"succeeded", "out_of_budget" if budget == 4 else "failed"} <= {line["outcome"] for line in found}
    for line in found:
        before, after = line["original"]["text"], line["perturbed"]["text"]
        assert line["perturbed_output"] == answer(wrapper, after)
        assert (line["perturbed_output"] != line["label"]) == (line["outcome"] == "succeeded")
        assert line["queries"] <= budget and len(line["swaps"]) <= 4
        assert all(swap["new"] in tiny.SYNONYMS[swap["old"]] for swap in line["swaps"])
        assert encoder.cosines([(before, after)])[0] >= 0.985 - 1e-6
    assert [{**line, "index": 0} for line in lines(attack, rows[::-1])[::-1]] == [{**x, "index": 0} for x in found]


@pytest.mark.parametrize("recipe", [A2TTurbo, A2TStrong])
def test_a_constraint_that_sees_one_new_word_sees_each(built, recipe):
    class FirstNewWord(Constraint):
        def _check_constraint(self, text, reference):
            return text.words[min(text.attack_attrs["newly_modified_indices"])] != "slow"

    synonyms = {"bad": ["odd"], "dull": ["slow"]}
    attack = built(recipe, Tally({"odd": 0.6, "slow": 0.6}), min_similarity=-1, synonyms=synonyms)
    assert wins(lines(attack, LONG_ROW)) == {0: 2}
    attack.constraints.append(FirstNewWord(compare_against_original=True))
    assert not wins(lines(attack, LONG_ROW))


@pytest.mark.parametrize("recipe", [A2TTurbo, A2TStrong])
def test_words_that_are_changed_together_stay_together(built, recipe):
    attack = built(recipe, Tally({"odd": 2}), min_similarity=-1)
    attack.transformation._get_transformations = lambda text, places: [
        text.replace_words_at_indices([0, 1], ["odd", "slow"]) for place in places if place == 0
    ]
    assert wins(lines(attack, LONG_ROW)) == {0: 2}


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["a2t-turbo", "a2t-strong"])
def test_the_commands_take_them(cli, files, capsys, recipe):
    common = ["--dataset-from-file", files.data, *files.flags]
    cli("attack", "--recipe", recipe, "--model-from-huggingface", files.victim, *common, "--log-to-jsonl", "log.jsonl")
    found = tiny.read_jsonl("log.jsonl")[1:]
    assert wins(found) and {line["screens"] > 1 for line in found} == {recipe == "a2t-turbo"}
    assert "Avg num screening passes" in capsys.readouterr().out
    cli("train", "--attack", recipe, "--model", files.victim, *common, "--epochs", 2, "--output-dir", "out")
    assert tiny.read_jsonl("out/metrics.jsonl")[-1]["examples_found"] == 8
    others = ["--aopc-rows", 0, "--judge", "none", "--output-dir", "report"]
    cli("robustness", "--models", "m=out", "--attacks", recipe, *common, *others)
    assert wins(tiny.read_jsonl("report/examples.jsonl")[1:])


def test_names_pickles_and_refusals(built, wrapper):
    attack = built(A2TTurbo, wrapper)
    first = attack.attack("the film was good .", 1)
    assert (
        pickle.loads(pickle.dumps(attack)).attack("the film was good .", 1).perturbed_text() == first.perturbed_text()
    )
    assert [catalog.name_of(one) for one in (attack, built(A2TStrong, wrapper))] == ["a2t-turbo", "a2t-strong"]
    with pytest.raises(A2TError, match="no strategy 'beam'"):
        GradientRankedSearch("beam")
    with pytest.raises(A2TError, match="Leave out stock_conventions"):
        built(A2TStrong, wrapper, stock_conventions=True)
