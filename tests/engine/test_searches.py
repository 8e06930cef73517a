"""`a2t-turbo` and `a2t-strong`."""

import pickle
import random
from contextlib import contextmanager

import pytest
import torch
from textattack.constraints import Constraint
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from benchmarks.exhaustive import exhaustive_search
from tests import tiny
from textattack_a2t import A2T, A2TError, A2TStrong, A2TTurbo, GradientRankedSearch
from textattack_a2t.attacks import catalog
from textattack_a2t.bridge.loggers import line_of
from textattack_a2t.bridge.plans import SEARCHES
from textattack_a2t.bridge.running import attack_rows
from textattack_a2t.engine import session
from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.plan import Plan
from textattack_a2t.engine.runtime import precision, products
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims.transformer import TransformerVictim


@pytest.fixture(autouse=True)
def small_layers_count(monkeypatch):
    monkeypatch.setattr(products, "SMALL", 1000)


@pytest.fixture
def built(files):
    defaults = {"synonyms": tiny.SYNONYMS, "sentence_encoder": files.encoder, "pos_tagger": "none"}
    return lambda recipe, wrapper, **options: recipe.build(wrapper, **{**defaults, "min_similarity": 0.5, **options})


def lines(attack, rows):
    results = attack_rows(attack, Dataset(list(rows)), range(len(rows)))
    return [line_of(index, result, float("inf")) for index, result in enumerate(results)]


def wins(found):
    return {line["index"]: len(line["swaps"]) for line in found if line["outcome"] == "succeeded"}


def answer(wrapper, text):
    return wrapper.model(**wrapper.tokenizer(text, truncation=True, return_tensors="pt")).logits.argmax().item()


def erratic(count, words):
    """A random model, in which swaps interact, and rows that it gets right."""
    wrapper, draw = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=3)), random.Random(0)
    texts = [" ".join(draw.choices([*tiny.SYNONYMS, "the", "was", "cast"], k=words)) for _ in range(count)]
    return wrapper, [(text, answer(wrapper, text)) for text in texts]


class Tally(ModelWrapper):
    """Adds up the weights of the words, and ranks them from the first to the last."""

    def __init__(self, weights):
        self.model, self.weights, self.texts = None, weights, []

    def __call__(self, texts):
        self.texts += texts
        return torch.tensor([[-2.0, sum(self.weights.get(w, 0) for w in text.split()) - 3] for text in texts])

    def get_grad(self, text):
        return {"gradient": -torch.arange(-len(text.split()), 0.0)[:, None].numpy()}

    def _tokenize(self, texts):
        return [text.split() for text in texts]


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


def test_strong_finds_what_greedy_misses_and_what_exhaustive_search_finds(built, monkeypatch):
    wrapper, rows = erratic(40, 5)
    greedy, strong = (wins(lines(built(recipe, wrapper), rows)) for recipe in (A2T, A2TStrong))
    assert greedy.keys() < strong.keys()
    assert all(strong[row] <= count for row, count in greedy.items())
    monkeypatch.setitem(SEARCHES, "strong", lambda *row: exhaustive_search(*row, most=10**4))
    assert wins(lines(built(A2TStrong, wrapper), rows)) == strong


@pytest.mark.parametrize("filler", ["", " the" * 70], ids=["short", "long"])
def test_strong_spends_the_cap_well_and_undoes_needless_edits(built, filler):
    weights = {"movie": 0.01, "tale": 0.01, "score": 0.01, "odd": 0.6, "slow": 0.6}
    rows = [(text + filler, 0) for text in ("film story music film bad dull", "film bad dull")]
    options = {"max_modification_rate": 0.0, "min_similarity": -1}
    assert wins(lines(built(A2T, Tally(weights), **options), rows)) == {1: 3}
    victim = Tally(weights)
    found = lines(built(A2TStrong, victim, **options), rows)
    assert wins(found) == {0: 2, 1: 2}
    assert len(victim.texts) == sum(line["queries"] + line["screens"] for line in found)


def test_turbo_screens_a_long_text_and_says_when_it_cannot_quantise(built, log):
    text, weights = "film story music " * 30 + "bad dull", {"movie": -0.1, "odd": 0.6, "slow": 0.6}
    [exact], victim = lines(built(A2T, Tally(weights), min_similarity=-1), [(text, 0)]), Tally(weights)
    attack = built(A2TTurbo, victim, min_similarity=-1)
    [line] = lines(attack, [(text, 0)])
    assert line["perturbed"] == exact["perturbed"] != line["original"]
    assert line["queries"] == sum(len(seen) > 100 for seen in victim.texts) < exact["queries"] / 20
    assert line["screens"] == len(victim.texts) - line["queries"] > 100
    lines(attack, [(text, 0)])
    assert log.text.count("cannot be quantised, since it is not a torch model") == 1


def test_turbo_believes_neither_a_rough_model_nor_a_rough_encoder(built, wrapper, monkeypatch):
    rows, exact = tiny.reviews(20), TransformerVictim.predict
    honest = wins(lines(built(A2TTurbo, wrapper), rows))

    def deluded(self, asked):
        return exact(self, asked) * [[-1 if self.runtime.is_rough and "movie" in row[0] else 1] for row in asked]

    with monkeypatch.context() as patch:
        patch.setattr(TransformerVictim, "predict", deluded)
        assert wins(lines(built(A2TTurbo, wrapper), rows)).keys() == honest.keys() != set()
    lenient = Encoder(None)
    lenient.similarity = lambda pairs: [1.0] * len(pairs)
    monkeypatch.setattr(Encoder, "approximate", lambda self: lenient)
    assert not wins(lines(built(A2TTurbo, wrapper, min_similarity=0.99999), rows))


@pytest.mark.parametrize("sound_calls", [0, 1])
def test_turbo_goes_on_exactly_where_fewer_bits_break_the_model(built, wrapper, monkeypatch, log, sound_calls):
    factors = iter([1] * sound_calls)

    @contextmanager
    def overflowing():
        with wrapper.model.classifier.register_forward_hook(lambda *call: call[2] * next(factors, torch.nan)):
            yield

    monkeypatch.setattr(precision, "approximation", lambda *_: overflowing)
    turbo, exact = (wins(lines(built(recipe, wrapper), tiny.reviews(20))) for recipe in (A2TTurbo, A2T))
    assert turbo == exact != {} or (sound_calls and turbo.keys() <= exact.keys() and len(turbo) >= 0.8 * len(exact))
    assert ("far off" in log.text) == (not sound_calls)


@pytest.mark.parametrize("family", ["bert", "distilbert", "deberta-v2", "llama"])
def test_int8_is_near_the_model_and_follows_its_weights(family):
    model, tokenizer = tiny.untrained(family, initializer_range=0.1)
    victim, rows = TransformerVictim(model, tokenizer), [(text,) for text, _ in tiny.reviews(8)]
    for _ in range(2):
        exact = torch.tensor(victim.probabilities(rows))
        with precision.approximation(model, "cpu")():
            together, alone = torch.tensor(victim.probabilities(rows)), torch.tensor(victim.probabilities(rows[:1]))
        assert 1e-6 < (together - exact).abs().max() < 0.03
        torch.testing.assert_close(alone, together[:1], atol=2e-3, rtol=0)
        assert torch.equal(torch.tensor(victim.probabilities(rows)), exact)
        for weight in model.parameters():
            weight.data.add_(torch.randn_like(weight), alpha=0.1)


LONG_ROW = [("bad dull" + " the" * 70, 0)]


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


def test_turbo_serves_other_goals(built):
    attack = built(A2TTurbo, Tally({"odd": 0.6, "slow": 0.6}), min_similarity=-1)
    attack.goal_function._get_score = lambda output, _: float(output[1] - output[0]) - 1
    assert wins(lines(attack, LONG_ROW)) == {0: 2}
    attack.goal_function.maximizable = True
    assert len(lines(attack, LONG_ROW)[0]["swaps"]) == 2


def test_turbo_needs_no_larger_budget_to_confirm(built, wrapper):
    turbo, exact = (wins(lines(built(recipe, wrapper, query_budget=4), tiny.reviews(20))) for recipe in (A2TTurbo, A2T))
    assert len(turbo) >= 0.9 * len(exact) > 0


def test_a_window_stays_in_its_column():
    text = Text.split(["x" * 300 + " y", "One two, three four five six seven eight."])
    for its_text, place, window in (
        (text, 3, ("x" * 200, "One 2, three four five six")),
        (Text.split(["good"]), 0, ("2",)),
    ):
        assert (
            session.Session(Plan(None, (), None, None), Row(its_text, "ab"))._window(its_text.edit(place, "2"))
            == window
        )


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
