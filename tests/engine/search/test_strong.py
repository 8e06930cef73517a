"""a2t-strong's search."""

import pytest

from benchmarks.exhaustive import exhaustive_search
from tests.engine.search.helpers import Tally, erratic, lines, wins
from textattack_a2t import A2T, A2TStrong
from textattack_a2t.bridge.plans import SEARCHES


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
    confirmations = 2  # A custom wrapper is asked about each success again, in case its answers vary.
    assert len(victim.texts) == sum(line["queries"] + line["screens"] for line in found) + confirmations
