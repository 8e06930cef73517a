"""a2t-turbo's search of long texts, for a model with no frozen context."""

from tests.engine.search.helpers import LONG_ROW, Tally, lines, wins
from textattack_a2t import A2T, A2TTurbo
from textattack_a2t.engine import session
from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.plan import Plan
from textattack_a2t.engine.text import Text


def test_turbo_screens_a_long_text_and_says_when_it_cannot_quantise(built, log):
    text, weights = "film story music " * 30 + "bad dull", {"movie": -0.1, "odd": 0.6, "slow": 0.6}
    [exact], victim = lines(built(A2T, Tally(weights), min_similarity=-1), [(text, 0)]), Tally(weights)
    attack = built(A2TTurbo, victim, min_similarity=-1)
    [line] = lines(attack, [(text, 0)])
    assert line["perturbed"] == exact["perturbed"] != line["original"]
    victim.texts.remove(line["perturbed"]["text"])  # A custom wrapper is asked about a success again.
    assert line["queries"] == sum(len(seen) > 100 for seen in victim.texts) < exact["queries"] / 20
    assert line["screens"] == len(victim.texts) - line["queries"] > 100
    lines(attack, [(text, 0)])
    assert log.text.count("cannot be quantised, since it is not a torch model") == 1


def test_turbo_serves_other_goals(built):
    attack = built(A2TTurbo, Tally({"odd": 0.6, "slow": 0.6}), min_similarity=-1)
    attack.goal_function._get_score = lambda output, _: float(output[1] - output[0]) - 1
    assert wins(lines(attack, LONG_ROW)) == {0: 2}
    attack.goal_function.maximizable = True
    assert len(lines(attack, LONG_ROW)[0]["swaps"]) == 2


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
