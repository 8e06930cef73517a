"""The one runner, under our search and under TextAttack's."""

import math
import random

import pytest
import textattack
from textattack.attack_recipes import DeepWordBugGao2018

from tests import tiny
from textattack_a2t import A2TError, GradientRankedSearch
from textattack_a2t.bridge.plans import searched_by
from textattack_a2t.bridge.results import record_of, result_of
from textattack_a2t.bridge.runner import Runner, share_time
from textattack_a2t.engine.session import Session

DATA = textattack.datasets.Dataset([*tiny.reviews(11), ("the film was good .", 0)], ["text"])
ALL = range(len(DATA))


def test_a_record_and_textattacks_result_say_the_same(wrapper, build):
    records = Runner(build(wrapper), query_budget=3).run(DATA, ALL)
    assert {"succeeded", "out_of_budget", "skipped"} <= {record.outcome for record in records}
    assert [record_of(index, result_of(record)) for index, record in enumerate(records)] == records


def test_the_budget_holds_only_for_the_run(wrapper, build):
    attack = build(wrapper)
    assert max(record.queries for record in Runner(attack, query_budget=2).run(DATA, ALL)) == 2
    assert attack.goal_function.query_budget == 2000


def test_rows_that_finished_behind_a_slower_one_are_kept_at_ctrl_c(wrapper, build, monkeypatch):
    search = Session.run

    def stopped_at_the_first_row(session):
        found = yield from search(session)
        if session.row.title.endswith("index 0"):
            raise KeyboardInterrupt
        return found

    monkeypatch.setattr(Session, "run", stopped_at_the_first_row)
    kept = []
    with pytest.raises(KeyboardInterrupt):
        Runner(build(wrapper)).run(DATA, ALL, kept.append)
    assert 11 in [record.index for record in kept]  # It is skipped, and so done first.


def test_a_stock_row_depends_on_the_seed_and_not_on_other_rows(wrapper):
    def run(indices, seed=1, **options):
        return Runner(DeepWordBugGao2018.build(wrapper), seed=seed, **options).run(DATA, indices)

    random.seed(0)
    state = random.getstate()
    first = run([0, 1, 2, 3])
    assert random.getstate() == state
    assert run([3, 2]) == first[:1:-1]
    assert run([0, 1, 2, 3], lend_victim=True) == first
    assert run([0, 1, 2, 3], seed=2) != first


def test_a_random_transformation_under_our_search_does_not_depend_on_other_rows(wrapper):
    def run(indices, seed=1):
        return Runner(searched_by(GradientRankedSearch(), DeepWordBugGao2018.build(wrapper)), seed).run(DATA, indices)

    first = run([0, 1, 2, 3])
    assert run([3, 2]) == first[:1:-1]
    assert run([0, 1, 2, 3], seed=2) != first


def test_a_lent_victim_pads_nothing_and_is_taken_back(wrapper):
    widths = []
    wrapper.model.get_input_embeddings().register_forward_pre_hook(lambda _, ids: widths.append(ids[0].shape[-1]))
    attack = DeepWordBugGao2018.build(wrapper)
    Runner(attack, lend_victim=True).run(DATA, [11])
    assert max(widths) < 10
    attack.attack("the cast was good", 0)
    assert widths[-1] == tiny.LENGTH


def test_a_stock_row_runs_out_of_time(wrapper):
    def outcome(seconds):
        return Runner(DeepWordBugGao2018.build(wrapper), time_limit=seconds).run(DATA, [1])[0].outcome

    assert outcome(0) == "out_of_time" != outcome(math.inf)


def test_rows_that_trip_a_stock_attack_end_the_run_unless_they_are_few_and_allowed(wrapper):
    class Tripping(textattack.Attack):
        def attack(self, text, label):
            raise IndexError("tripped")

    parts = DeepWordBugGao2018.build(wrapper)
    attack = Tripping(parts.goal_function, [], parts.transformation, parts.search_method)
    with pytest.raises(A2TError, match="fails on the row at index 2: tripped"):
        Runner(attack).run(DATA, [2])
    assert [record.outcome for record in Runner(attack, skip_errors=True).run(DATA, [0, 1])] == ["error", "error"]
    with pytest.raises(A2TError, match="tripped"):
        Runner(attack, skip_errors=True).run(DATA, ALL)


def test_batched_rows_share_their_time_by_their_queries(wrapper, build):
    records = Runner(build(wrapper)).run(DATA, ALL)
    each = sum(record.seconds for record in records) / sum(record.queries for record in records)
    assert [one.seconds for one in share_time(records)] == pytest.approx([each * one.queries for one in records])
    assert each > 0
