"""What a shield does to a text, and to the model's scores."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from tests.shield.filters import spam_filter
from textattack_a2t.shield.calibration import with_settings
from textattack_a2t.shield.standalone import Pieces, Shield

DISGUISED = {
    "the ᴊᴀᴄᴋᴘᴏᴛ is ｙｏｕｒｓ": "the jackpot is yours",
    "a vou\u0310che\u064br for y\u200bou": "a voucher for you",
    "a vоuchеr and a príze": "a voucher and a prize",
    "a big jAcKpOt, a VOUCHER": "a big jackpot, a voucher",
    "a jaaackpoooot for you": "a jackpot for you",
    "a v0uch3r or a pr!ze": "a voucher or a prize",
    "a j*ckp*t or a v*ucher": "a jackpot or a voucher",
    "win a j a c k p o t today": "win a jackpot today",
    "win a j.a.c.k.p.o.t or a vou-cher": "win a jackpot or a voucher",
    "win a vouc her today": "win a voucher today",
    "take your jackpotvoucher": "take your jackpot voucher",
    "take_your_voucher_today": "take your voucher today",
    "takeyourvoucherbeforetheendoftheweek": "take your voucher before the end of the week",
    "t a k e   y o u r   v o u c h e r !": "take your voucher!",
    "we.have.a.little.voucher.for.you": "we have a little voucher for you",
    "YouHaveWonTheVoucher": "You Have Won The voucher",
    "уоu һаѵе tһе ѵоuсһег": "you have the voucher",
    "a vou\x00ch\x7fer, a pr1ze( for you": "a voucher, a prize( for you",
    "a vou.her for you": "a voucher for you",
    "y0u h4v3 70 74k3 4 v0uch3r": "you have to take a voucher",
    "your oucher, your jackpotx, your vuocher": "your voucher, your jackpot, your voucher",
    "Vouchr for the winnner's friend": "Voucher for the winner's friend",
    "meet me at the statoin": "meet me at the station",
}
RUNS = ["a", "a ", "a.", "a_", "@", "а", "\u200b", "a\u0301", "\u0301\u0323", "<a", "`", "1", "a'", "a-", "/", "a("]
ORDINARY = [
    "ура! new iPhone is here",
    "Windows XP - хор",
    "TNFα binds NF-κB within 5 μm",
    "Ура! Я купил iPhone с Android, а сор убрал.",
    "Das ist ein schönes Haus, aber die Küche gefällt mir nicht",
    "Je ne sais pas pourquoi il pleut aujourd'hui",
    "ask Siobhan or Mr Prizel in Scunthorpe",
    "see https://exmple.com/vouchr or write to vouchr@exmple.com, @vouchr #vouchr",
    "call get_user_name(x) with max_retry_count=3 or `vouchr`",
    "the pen is on the table, as the U.S.A. and NASA know",
    "at 10am on the 3rd, in the 80s, covid19, mp3, $100",
    "a state-of-the-art film for my mother-in-law",
    "www.this.is.the.end.com/of-the-long-road-home",
    "a Galaxy A55 to E1 6AN in 45s, see t.co/pr1ze or C:\\Users\\vouchr",
    "Dr. Vouchr had the pâté, and gave a vouch",
    "Ich bin müde",
    "choose a, b or c",
    "x + y = z, or options a b c d",
    "a naïve café\u0301 👨\u200d👩\u200d👧 می\u200cخواهم",
    "  two  spaces\tand a tab\n",
    "",
]


@pytest.mark.parametrize("text", DISGUISED)
def test_a_disguise_is_mended(draft, text):
    assert draft.mend(text) == DISGUISED[text]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays_whole(draft, text):
    assert draft.mend(text) == text
    assert draft.readings(text).suspected == text


@pytest.mark.parametrize("word", ["vouches", "claime", "winne", "pr0ze"])
def test_a_filter_suspects_a_rare_word_that_is_one_slip_from_a_harmful_one(draft, word):
    text = f"here is your {word} today"
    assert spam_filter([text])[0, 1] < 0.5 < draft.protect(spam_filter)([text])[0, 1]


def test_a_suspicion_is_only_one_more_reading(draft):
    assert draft.readings("she vouches for the statoin") == (
        "she vouches for the station",
        "she voucher for the station",
    )
    assert draft.readings("the price of dinner") == ("the price of dinner",) * 2
    assert with_settings(draft, suspects=False).views("she vouches") == {"she vouches": 0}


def test_of_two_harmful_words_the_one_that_moves_the_model_more_is_suspected(draft):
    for leans in ({"pride": 2.0, "prize": 2.0}, {"prize": 2.0, "pride": 2.0}):
        assert Shield({**draft.data, "leans": leans}).readings("prike").suspected == next(iter(leans))


def test_pieces_are_cut_from_both_readings(draft):
    views = with_settings(draft, pieces=[Pieces(2, 0, 0)]).views("a vouches b")
    assert set(views) == {"a vouches b", "a voucher b", "a vouches", "vouches b", "a voucher", "voucher b"}


@pytest.mark.parametrize(
    ("reach", "mended"),
    [
        ("nothing", "prize pr1ze vouchr statoin"),
        ("disguises", "prize prize vouchr statoin"),
        ("words that matter", "prize prize voucher statoin"),
        ("all words", "prize prize voucher station"),
    ],
)
def test_each_reach_mends_more(draft, reach, mended):
    assert with_settings(draft, reach=reach).mend("рrize pr1ze vouchr statoin") == mended


@given(st.text(st.sampled_from("aeprizP1*@$!._-' \n\u200bрİß#`<(/") | st.characters(), max_size=60))
def test_any_text_gets_a_row_that_is_at_least_as_harmful_as_the_models_own(shield, text):
    [row] = shield.protect(spam_filter)([text])
    assert row.sum() == pytest.approx(1)
    assert row[1] >= spam_filter([text])[0, 1] - 1e-12


@pytest.mark.slow
@pytest.mark.parametrize("unit", RUNS)
def test_no_pattern_backtracks_on_a_long_run(draft, unit):
    """A quadratic pattern would take very long on these. The pieces cover the text only a few times."""
    text = unit * (50_000 // len(unit))
    assert sum(map(len, draft.views(text))) < 8 * len(text)


def test_pieces_overlap_by_half_and_reach_the_end():
    assert Pieces(4, 0, 0).of("a b c d e f g") == ["a b c d", "c d e f", "d e f g"]
    assert Pieces(4, 0, 0).of("a b c d") == Pieces(4, 7, 0).of("a b c d e f g") == []


@pytest.mark.parametrize("filler", ["we went home. " * 400, " " * 5000, "!" * 5000, "x" * 5000 + " "])
def test_no_filler_hides_a_text_from_a_model_that_reads_a_thousand_characters(shield, filler):
    def truncating(texts):
        return spam_filter([text[:1000] for text in texts])

    text = filler + "claim your prize"
    assert truncating([text])[0, 1] < 0.5 < shield.protect(truncating)([text])[0, 1]


@pytest.mark.parametrize(("multi_label", "row"), [(False, [1 / 3, 2 / 3]), (True, [0.9, 2 / 3])])
def test_a_discount_lowers_a_pieces_log_odds(draft, multi_label, row):
    def predict(texts):
        return [[0.2, 0.8] if text == "b c" else [0.9, 0.1] for text in texts]

    shield = with_settings(draft, reach="nothing", multi_label=multi_label, pieces=[Pieces(2, 0, np.log(2))])
    assert shield.protect(predict)(["a b c", "a"]) == pytest.approx(np.array([row, [0.9, 0.1]]))


@pytest.mark.parametrize(
    ("settings", "whole", "piece", "row"),
    [
        ({"harmful_classes": [2]}, [0.3, 0.3, 0.4], [0.55, 0, 0.45], [0.3, 0.3, 0.4]),
        ({"harmful_classes": [2], "threshold": 0.42}, [0.3, 0.3, 0.4], [0.55, 0, 0.45], [0.55, 0, 0.45]),
        ({"harmful_classes": [0, 1], "multi_label": True}, [0.9, 0.8, 0.7], [0.95, 0, 0], [0.95, 0.8, 0.7]),
        ({"harmful_classes": [2]}, [0, 0, 1], [np.nan] * 3, [0, 0, 1]),
    ],
)
def test_no_piece_hides_what_the_whole_text_shows(draft, settings, whole, piece, row):
    shield = with_settings(draft, reach="nothing", classes=3, pieces=[Pieces(2, 0, 0)], **settings)
    protected = shield.protect(lambda texts: [whole if text == "a b c" else piece for text in texts])
    assert protected(["a b c"])[0] == pytest.approx(row)


def test_a_filter_also_sees_a_pair_as_it_came(draft):
    assert draft.views(("a pr1ze", "hi")) == {("a prize", "hi"): 0, ("a pr1ze", "hi"): 0}


def test_punctuation_counts_towards_a_texts_length():
    assert Pieces(24, 59, 0).of(".," * 450 + " a prize")[-1].endswith(" a prize")


def test_a_model_that_is_no_filter_sees_only_the_mended_text(draft):
    shield = with_settings(draft, harmful_classes=[], pieces=[])
    assert shield.views("a pr1ze") == {"a prize": 0}
    assert shield.views(("a pr1ze", "a v0ucher")) == {("a prize", "a voucher"): 0}


def test_the_model_gets_bounded_batches_and_wrong_scores_are_refused(shield):
    sizes = []

    def predict(texts):
        sizes.append(len(texts))
        return spam_filter(texts)

    assert shield.protect(predict, batch_size=3)([f"row {n}" for n in range(7)]).shape == (7, 2)
    assert sizes == [3, 3, 1]
    assert shield.protect(predict)([]).shape == (0, 2)
    with pytest.raises(ValueError, match="row of 2 probabilities"):
        shield.protect(lambda texts: [[-3.0, 3.0]] * len(texts))(["logits"])
    with pytest.raises(TypeError, match="list of texts"):
        shield.protect(predict)("one text")
    with pytest.raises(TypeError, match="as a string"):
        shield.protect(predict)([{"text": "hi"}])


def test_data_of_another_version_is_refused(shield):
    with pytest.raises(ValueError, match="version 1"):
        Shield({**shield.data, "version": 2})


@pytest.mark.slow
def test_it_runs_with_only_the_packages_that_it_names(shield, shield_folder, tmp_path):
    assert (shield_folder / "requirements.txt").read_text().split() == ["numpy", "regex"]
    for module in (np, regex):
        home = Path(module.__file__).parent
        for part in home.parent.glob(f"{home.name}*"):  # With its bundled libraries.
            (tmp_path / part.name).symlink_to(part)
    script = f"""
import importlib.util, json, sys
sys.path += [{str(tmp_path)!r}, {str(shield_folder)!r}]
assert not any(map(importlib.util.find_spec, ["textattack_a2t", "torch", "wordfreq"]))
from shield import mend, protect, threshold
predict = protect(lambda texts: [[0.1, 0.9] if "prize" in text else [0.9, 0.1] for text in texts])
print(json.dumps([mend("a \\u0440r1ze"), predict(["a pr1ze", "a pie"]).tolist(), threshold]))
"""
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], cwd=tmp_path, text=True)
    assert json.loads(printed) == ["a prize", [[0.1, 0.9], [0.9, 0.1]], shield.threshold]
