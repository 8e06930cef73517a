"""With stock's conventions and its dropout off, ours is stock's attack. The victim has no dropout."""

import pytest
import textattack

from benchmarks.stock import build_stock, pad_to_the_batch
from tests import tiny
from textattack_a2t import A2TMLM
from textattack_a2t.bridge.results import outcome_of

ROWS = [*tiny.reviews(40, seed=3), ("The Film was GOOD, and THE story was Lovely!", 1), ("the film was good .", 0)]


def picks(results):
    return [(outcome_of(r) == "succeeded", r.perturbed_result.attacked_text.text, r.num_queries) for r in results]


@pytest.mark.parametrize("budget", [None, 3, 6])
@pytest.mark.slow
def test_same_swaps_and_queries(files, wrapper, build, budget):
    stock = tiny.run_attack(build_stock(wrapper, tiny.SYNONYMS, files.encoder), ROWS, query_budget=budget)
    attack = build(wrapper, stock_conventions=True, pos_tagger="nltk", min_similarity=0.9)
    assert picks(tiny.run_attack(attack, ROWS, query_budget=budget)) == picks(stock)
    assert {"succeeded", "failed", "skipped"} <= set(map(outcome_of, stock))


@pytest.mark.slow
def test_same_where_the_similarity_limit_bites(files, wrapper, build):
    stock = build_stock(wrapper, tiny.SYNONYMS, files.encoder)
    loose = picks(tiny.run_attack(stock, ROWS))
    stock = build_stock(wrapper, tiny.SYNONYMS, files.encoder)
    stock.constraints[1].threshold = 0.98
    strict = picks(tiny.run_attack(stock, ROWS))
    assert strict != loose
    ours = build(wrapper, stock_conventions=True, pos_tagger="nltk", min_similarity=0.98)
    assert picks(tiny.run_attack(ours, ROWS)) == strict


def test_same_on_pairs(files, wrapper, build):
    rows = [((first, second), label) for (first, label), (second, _) in zip(ROWS[:20], ROWS[2:22], strict=True)]
    stock = tiny.run_attack(build_stock(wrapper, tiny.SYNONYMS, files.encoder), rows, ("premise", "hypothesis"))
    ours = build(wrapper, stock_conventions=True, pos_tagger="nltk", min_similarity=0.9)
    assert picks(tiny.run_attack(ours, rows, ("premise", "hypothesis"))) == picks(stock)
    assert max(result.num_queries for result in stock) > 3


def test_same_with_a_masked_lm(files, wrapper):
    stock = tiny.run_attack(build_stock(wrapper, {"": []}, files.encoder, files.masked_lm), ROWS[:12])
    options = {"masked_lm": files.masked_lm, "sentence_encoder": files.encoder, "pos_tagger": "nltk"}
    ours = tiny.run_attack(A2TMLM.build(wrapper, stock_conventions=True, **options), ROWS[:12])
    assert picks(ours) == picks(stock)
    assert max(result.num_queries for result in stock) > 3


def test_the_benchmarks_baselines_are_stock_and_differ_only_in_padding(files, wrapper):
    widths = []
    wrapper.model.register_forward_pre_hook(lambda _, __, kw: widths.append(kw["input_ids"].shape[1]), with_kwargs=True)
    attack = build_stock(wrapper, tiny.SYNONYMS, files.encoder)
    assert type(attack.search_method) is textattack.search_methods.GreedyWordSwapWIR
    stock = picks(tiny.run_attack(attack, ROWS[:8]))
    assert set(widths) == {tiny.LENGTH}
    widths.clear()
    pad_to_the_batch(wrapper.tokenizer)
    assert picks(tiny.run_attack(build_stock(wrapper, tiny.SYNONYMS, files.encoder), ROWS[:8])) == stock
    assert max(widths) < 20
