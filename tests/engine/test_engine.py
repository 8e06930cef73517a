"""The engine on its own, with toy parts whose right answers can be worked out by hand."""

import numpy as np
import pytest

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.guards import Cap, Once, Phrases
from textattack_a2t.engine.decision import Decision, limit_at, log_odds
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.goals import Goal, Targeted, goal_of
from textattack_a2t.engine.plan import Plan, Source
from textattack_a2t.engine.ranking import by_deletion
from textattack_a2t.engine.scheduler import Job, Scheduler
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.search.strong import strong_search
from textattack_a2t.engine.search.turbo import turbo_search
from textattack_a2t.engine.session import Session
from textattack_a2t.engine.text import Edit, Text
from textattack_a2t.engine.victims import Victim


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


GOALS = {
    "untargeted": Goal(Row(None, [], 2)),
    "multi-label": goal_of(Decision(True, log_odds(0.3)), Row(None, [], (1, 0, 1))),
    "evading a class": goal_of(Decision(False, log_odds(0.2), 1), Row(None, [], 1)),
    "evading a label": goal_of(Decision(True, log_odds(0.9), 0), Row(None, [], 1)),
}


@pytest.mark.parametrize("goal", GOALS.values(), ids=list(GOALS))
def test_a_goals_slope_is_its_margins_gradient(goal):
    for logits in np.random.default_rng(0).normal(size=(20, 3)):
        numeric = (goal.margin(logits + 1e-6 * np.eye(3)) - goal.margin(logits[None])) / 1e-6
        np.testing.assert_allclose(goal.gradient(logits), numeric, atol=1e-4)


def test_when_each_goal_is_reached():
    odds = lambda *scores: np.log(np.array([scores]) / (1 - np.array([scores])))  # noqa: E731
    assert [GOALS["multi-label"].reached(odds(0.31, other, 0.9))[0] for other in (0.29, 0.31)] == [False, True]
    assert [GOALS["multi-label"].reached(odds(own, 0.1, 0.9))[0] for own in (0.31, 0.29)] == [False, True]
    assert [GOALS["evading a label"].reached(odds(own, 0.99, 0.1))[0] for own in (0.91, 0.89)] == [False, True]
    assert [GOALS["evading a class"].reached(np.log([[0.7, p, 0.3 - p]]))[0] for p in (0.21, 0.19)] == [False, True]
    targeted = Targeted(Row(None, [], 0), 2)
    assert targeted.reached(np.array([[0.0, 2, 1], [0, 1, 2]])).tolist() == [False, True]
    assert np.diff(targeted.margin(np.array([[0.0, 2, 1], [0, 1, 2]]))) > 0


@pytest.mark.parametrize(("rate", "fired"), [(0, 0), (0.01, 1), (0.07, 7), (0.079, 7)])
def test_a_threshold_lets_no_more_than_the_rate_fire(rate, fired):
    odds = np.random.default_rng(0).normal(size=(100, 1)) * 8
    assert sum(Decision(True, limit_at(odds[:, 0], rate), 0).answers(odds)) == fired


def test_protected_phrases_are_left_whole_and_nothing_else_is():
    text = Text.split(["Good  Food’s good food is good, at GREAT-deals or greater"])
    left = Phrases.of(["good food's", "great", "is good,"]).ever(Row(text, ["text"]), {*range(len(text.words))})
    assert [text.words[place] for place in sorted(left)] == ["good", "food", "at", "or", "greater"]


def test_edits_that_insert_join_and_append_keep_the_words_places():
    row = Row(Text.split(["one two three"]), ["text"])
    edits = [Edit(0, 0, 0, "so ", "", -2), Edit(0, 0, 7, "onetwo", "", 0), Edit(0, 13, 13, "!", "", -1)]
    text = Candidate(row).plus(*edits).text
    assert (text.columns, text.words, text.span(2)) == (("so onetwo three!",), ("onetwo", "", "three"), (0, 10, 15))
