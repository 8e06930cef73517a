"""Which words a shield holds, and how it is calibrated."""

import json

import numpy as np
import pytest

from tests.shield.filters import DAYS, TRIGGERS, rows, spam_filter
from textattack_a2t.engine.decision import Decision, log_odds
from textattack_a2t.shield.building import describe, draft_shield, finish_shield, most_questions, write_shield
from textattack_a2t.shield.calibration import HeldOut
from textattack_a2t.shield.standalone import Shield
from textattack_a2t.shield.vocabulary import vocabulary_of

FILTER = Decision(evaded=1)


@pytest.mark.slow
def test_it_leans_towards_the_words_that_move_the_model(draft):
    assert set(draft.data["leans"]) == TRIGGERS


@pytest.mark.slow
def test_it_finds_such_a_word_that_is_in_no_row_and_asks_no_more_than_it_said():
    asked = []

    def predict(texts):
        asked.extend(texts)
        return [[0.1, 0.9] if "lottery" in text.split() else [0.9, 0.1] for text in texts]

    held_out = HeldOut(*rows(30, seed=1))
    shield = finish_shield(draft_shield(predict, FILTER, rows(30)[0]), predict, FILTER, held_out)
    assert list(shield.data["leans"]) == ["lottery"]
    assert len(asked) <= most_questions(FILTER, held_out)


@pytest.mark.slow
def test_rare_words_of_the_rows_are_left_out(tmp_path):
    private = [f"write to zorblatt about ticket {n}" for n in range(9)] + [
        f"mail qwyxel@example.com or @qwyxel on day {n}" for n in range(9)
    ]
    texts = [*rows(30)[0], *private, *(f"the frobnicator broke on {day}" for day in DAYS)]
    write_shield(draft_shield(spam_filter, Decision(), texts), tmp_path)
    stored = (tmp_path / "shield.json").read_text(encoding="utf-8")
    assert ["zorblatt" in stored, "qwyxel" in stored, "frobnicator" in stored] == [False, False, True]
    assert json.loads(stored)["version"] == 1
    assert Shield.load(tmp_path).mend("the frobnicatr broke") == "the frobnicator broke"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "row", "disguised", "plain"),
    [
        ("ru", "это не то, что я хотел", "это быcтpый зараб0ток и подарк", "это быстрый заработок и подарок"),
        ("it", "non è quello che mi hanno detto", "un prem1o per il vinctore", "un premio per il vincitore"),
        ("el", "δεν είναι αυτό που θέλω", "ο νικητήςς και το δώρo", "ο νικητής και το δώρο"),
    ],
)
def test_it_mends_in_the_language_of_the_rows(language, row, disguised, plain):
    shield = draft_shield(spam_filter, Decision(), [row])
    assert (shield.data["language"], shield.mend(disguised)) == (language, plain)


@pytest.mark.slow
def test_the_two_texts_of_a_pair_are_one_row():
    pairs = [(f"is zorblatt here on {day}", f"zorblatt is here on {day}") for day in DAYS[:3]]
    shield = draft_shield(lambda texts: spam_filter([last for _, last in texts]), Decision(), pairs)
    assert "zorblatt" not in shield.lexicon.frequency


@pytest.mark.slow
def test_a_piece_that_a_service_rejects_does_not_raise_the_discount(draft):
    def rejecting(texts):
        return np.array([[np.nan] * 2 if text.startswith("is on") else spam_filter([text])[0] for text in texts])

    held_out = HeldOut([*rows(30)[0], "as far as I know is on the table by the door at home"], [*rows(30)[1], 0])
    shield = finish_shield(draft, rejecting, Decision(limit=-1.0, evaded=1), held_out)
    assert [size["discount"] for size in shield.data["pieces"]] == [0, 0]


def test_a_language_without_spaces_gets_no_word_list():
    assert vocabulary_of(["今日はとても良い天気ですね", "明日は雨が降るでしょう"]).language is None


def test_every_step_that_costs_nothing_is_kept(shield):
    assert shield.data["reach"] in ("words that matter", "all words")
    assert [size["words"] for size in shield.data["pieces"]] == [24, 10]
    assert shield.data["suspects"]
    assert shield.threshold == 0.5
    assert "pieces of 10" in " ".join(describe(shield))


def test_mending_that_would_flag_harmless_rows_is_left_out(draft):
    texts, labels = rows(60, seed=1)
    harmless = [f"we drove through jackpo valley on day {n}" for n in range(20)]
    shield = finish_shield(draft, spam_filter, FILTER, HeldOut(texts + harmless, labels + [0] * 20))
    assert shield.data["reach"] == "disguises"


def test_suspicion_that_would_flag_harmless_rows_is_left_out(draft):
    texts, labels = rows(60, seed=1)
    harmless = [f"she vouches for guest {n}" for n in range(20)]
    shield = finish_shield(draft, spam_filter, FILTER, HeldOut(texts + harmless, labels + [0] * 20))
    assert shield.data["reach"] in ("words that matter", "all words")
    assert not shield.data["suspects"]


def test_pieces_that_alarm_the_model_are_discounted_until_no_more_rows_are_flagged(draft):
    texts, labels = rows(60, seed=1)
    harmless = [f"thanks thanks thanks for all the help with row {n} of the old insurance claim" for n in range(20)]
    shield = finish_shield(draft, spam_filter, FILTER, HeldOut(texts + harmless, labels + [0] * 20))
    assert shield.data["pieces"][-1]["words"] == 10
    assert shield.data["pieces"][-1]["discount"] == pytest.approx(2, abs=0.1)
    assert shield.protect(spam_filter)(harmless)[:, 1].max() < 0.5


def test_the_threshold_keeps_the_false_positive_rate(draft):
    """The model fears short texts a little, so its pieces score higher than the whole."""
    texts = [f"{'we went home and had some tea ' * 2}{'x' * n}" for n in range(1, 21)] + ["claim your prize"] * 5
    limit = log_odds(spam_filter(texts)[9, 1])
    decision = Decision(limit=limit, evaded=1)
    shield = finish_shield(draft, spam_filter, decision, HeldOut(texts, [0] * 20 + [1] * 5))
    flagged = shield.protect(spam_filter)(texts)[:, 1] >= shield.threshold
    assert shield.threshold >= decision.threshold
    assert flagged[:20].sum() <= 10 and flagged[20:].all()


def test_a_model_that_gives_only_labels_keeps_its_own_answer(draft):
    def labels_only(texts):
        return spam_filter(texts).round()

    shield = finish_shield(draft, labels_only, FILTER, HeldOut(*rows(60, seed=1)))
    assert shield.threshold is None
    assert shield.protect(labels_only)(["a pr1ze", "a pie"]).tolist() == [[0, 1], [1, 0]]


def test_without_held_out_rows_no_text_of_usual_length_is_cut(draft):
    shield = finish_shield(draft, spam_filter, Decision(limit=1.0, evaded=1), None)
    assert shield.pieces("word " * 48) == [] != shield.pieces("word " * 49)
    assert shield.threshold == pytest.approx(1 / (1 + np.exp(-1)))
