"""A row's session under each search, with toy parts whose right answers can be worked out by hand."""

import numpy as np
import pytest

from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.guards import Cap, Once
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.edits.padding import Overflow
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.plan import Plan, Source
from textattack_a2t.engine.ranking import by_deletion
from textattack_a2t.engine.scheduler import Job, Scheduler
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.search.strong import strong_search
from textattack_a2t.engine.search.turbo import turbo_search
from textattack_a2t.engine.session import Session
from textattack_a2t.engine.text import Edit, Text
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError


class Weights(Victim):
    """A toy victim: class 1's logit is the sum of its words' weights."""

    def __init__(self, **weights):
        self.weights, self.asked = weights, []

    def predict(self, rows):
        self.asked += [text for [text] in rows]
        return np.array([[0.0, sum(self.weights.get(word, 0) for word in text.split())] for [text] in rows])


class Hedge(Proposer):
    """A toy kind of edit, which inserts a word."""

    kind = "hedge"

    def propose(self, slots):
        starts = [(candidate, place, *candidate.row.text.span(place)[:2]) for candidate, place in slots]
        return [[c.plus(Edit(column, at, at, "hardly ", self.kind, place))] for c, place, column, at in starts]


def run(plan, text, label=0):
    session = Session(plan, Row(Text.split([text]), ["text"], label))
    [(outcome, best)] = Scheduler([Job(session.run(), 1)], capacity=1)
    return outcome, best.candidate.columns[0], session


def in_order(session):
    return session.editable_words()
    yield


def swapping(victim, table, *checks, search=greedy_search, **options):
    return Plan(victim, (Source(Synonyms(table), checks),), in_order, search, **{"guards": (Once(),), **options})


@pytest.mark.parametrize("search", [greedy_search, turbo_search, strong_search])
def test_a_new_kind_of_edit_and_of_victim_work_under_every_search(search):
    plan = Plan(Weights(dull=-2, film=-0.5, hardly=1.5), (Source(Hedge()),), by_deletion, search, guards=(Once(),))
    assert run(plan, "a dull film")[:2] == ("succeeded", "a hardly dull hardly film")


def test_greedy_keeps_only_improvements_and_returns_the_most_similar_success():
    class Likeness(Check):
        def accept(self, candidates):
            for candidate in candidates:
                candidate.similarity = {"closest": 0.95, "near": 0.99}.get(candidate.new[0].new, 0.9)
            return [candidate.new[0].new != "refused" for candidate in candidates]

    victim = Weights(x=-5, worse=-1, same=0, better=1, best=2, surest=9, closest=4, near=2, refused=99)
    table = {"a": ["worse"], "b": ["same"], "c": ["better", "refused", "best"], "d": ["surest", "closest", "near"]}
    outcome, text, session = run(swapping(victim, table, Likeness()), "x a b c d")
    assert (outcome, text, session.queries, len(victim.asked)) == ("succeeded", "x a b best closest", 8, 8)


def test_a_tiny_gain_is_kept_only_if_the_victim_can_see_the_edit():
    class Blind(Weights):
        def as_read(self, rows):
            return [text.replace("unseen", "a") for [text] in rows]

    victim = Blind(x=-5, unseen=1e-7, seen=1e-7)
    assert run(swapping(victim, {"a": ["unseen"], "b": ["seen"]}), "x a b")[:2] == ("failed", "x a seen")


@pytest.mark.parametrize(
    ("budget", "outcome", "text"),
    [(2, "out_of_budget", "x p b"), (3, "out_of_budget", "x q b"), (4, "failed", "x q r")],
)
def test_the_budget_is_met_exactly(budget, outcome, text):
    victim = Weights(x=-9, p=1, q=2, r=1)
    assert run(swapping(victim, {"a": ["p", "q"], "b": ["r"]}, budget=budget), "x a b")[:2] == (outcome, text)
    assert len(victim.asked) == budget


def test_the_cap_holds_and_a_text_is_asked_about_once():
    victim, guards = Weights(x=-3.5, p=1), (Once(), Cap(0, 3))
    outcome, text, _ = run(swapping(victim, {"a": ["p"]}, search=strong_search, guards=guards), "x a a a a")
    assert (outcome, text.count("p")) == ("failed", 3)
    assert len(victim.asked) == len(set(victim.asked)) == 1 + 4 + 6 + 4


def test_deletion_ranks_a_long_text_in_few_queries_and_skips_words_without_candidates():
    words = ["a", "the"] * 400
    words[614], words[22] = "b", "c"
    victim = Weights(b=-3, c=-2, p=0.5)
    plan = Plan(victim, (Source(Synonyms(dict.fromkeys("abc", ("p",)))),), by_deletion, greedy_search, guards=(Once(),))
    outcome, text, session = run(plan, " ".join(words))
    assert (outcome, [n for n, word in enumerate(text.split()) if word == "p"]) == ("succeeded", [22, 614])
    assert session.queries == 1 + 3 * 20 + 2
    assert {asked.count("the") for asked in victim.asked} == {400}


@pytest.mark.parametrize(("again", "outcome"), [([1, 1], "succeeded"), ([1, -1], "failed"), ([1, np.nan], "failed")])
def test_a_success_must_hold_when_a_noisy_victim_is_asked_again(again, outcome):
    class Noisy(Weights):
        confirmations = 2

        def predict_again(self, rows):
            return np.array([[0.0, logit] for logit in again])

    found, _, session = run(swapping(Noisy(x=-1, p=2), {"a": ["p"]}), "x a")
    assert (found, session.queries) == (outcome, 2)


class Choosy(Weights):
    """Will not score a text with the word "odd", or one of over 400 characters."""

    rejects_texts = True

    def predict(self, rows):
        rejected = np.array([["odd" in text or len(text) > 400] for [text] in rows])
        return np.where(rejected, np.nan, super().predict(rows))


def test_a_text_that_a_service_rejects_is_passed_over_unless_it_is_the_original():
    plan = swapping(Choosy(x=-1, odd=9, p=2), {"a": ["odd", "p"]})
    outcome, text, session = run(plan, "x a")
    assert (outcome, text, session.rejections) == ("succeeded", "x p", 1)
    with pytest.raises(A2TError, match="will not score this text"):
        run(plan, "x odd")


def test_filler_stops_growing_once_a_service_rejects_it():
    outcome, _, session = run(Plan(Choosy(x=-1), (Source(Overflow()),), in_order, greedy_search), "x")
    assert (outcome, session.rejections) == ("failed", 1)


def test_a_check_on_successes_is_asked_only_about_those_and_the_search_goes_on():
    class Slow(Check):
        on_successes = True

        def accept(self, candidates):
            asked.extend(candidate.columns[0] for candidate in candidates)
            return ["clumsy" not in candidate.columns[0] for candidate in candidates]

    asked = []
    plan = swapping(Weights(x=-3, clumsy=9, mild=2, apt=2), {"a": ["clumsy", "mild"], "b": ["apt"]}, Slow())
    assert run(plan, "x a b")[:2] == ("succeeded", "x mild apt")
    assert asked == ["x clumsy b", "x mild apt"]
