"""a2t-turbo's search on a frozen context."""

from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.engine.search.helpers import answer, erratic, lines, wins
from textattack_a2t import A2TTurbo, attack
from textattack_a2t.engine import session
from textattack_a2t.engine.search import frozen


def test_turbo_needs_few_queries_and_other_families_keep_the_window(files, wrapper):
    texts = [text for text, _ in tiny.reviews(20)]
    exact, turbo = (attack(wrapper, texts, recipe=one, **files.options).to_frame() for one in ("a2t", "a2t-turbo"))
    assert (turbo.outcome == "succeeded").sum() >= 0.9 * (exact.outcome == "succeeded").sum() > 0
    assert turbo.queries.sum() < exact.queries.sum() and turbo.screens.min() > 1
    other = HuggingFaceModelWrapper(*tiny.untrained("albert"))
    assert attack(other, texts, recipe="a2t-turbo", **files.options).to_frame().screens.max() <= 1


def test_freezing_again_finds_successes_that_stale_estimates_miss(built, monkeypatch):
    monkeypatch.setattr(session, "LONG", 5)
    wrapper, rows = erratic(40, 30)
    turbo = built(A2TTurbo, wrapper, min_similarity=-1)
    refrozen = lines(turbo, rows)
    monkeypatch.setattr(frozen, "REFREEZES", 0)
    assert wins(lines(turbo, rows)).keys() < wins(refrozen).keys()
    for line in refrozen:
        assert len(line["swaps"]) <= 4
        assert (answer(wrapper, line["perturbed"]["text"]) != line["label"]) == (line["outcome"] == "succeeded")


def test_a_row_that_is_far_out_of_reach_takes_one_query(built, wrapper):
    synonyms = {"film": ["story"], "cast": ["music"], "ending": ["story"]}  # Words that the model is indifferent to.
    rows = [("the film was good and the cast was great and the ending was good .", 1)]
    [line] = lines(built(A2TTurbo, wrapper, synonyms=synonyms, min_similarity=-1), rows)
    assert line["outcome"] == "failed" and line["queries"] <= 2
