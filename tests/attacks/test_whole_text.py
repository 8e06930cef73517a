"""One disguise over a whole text."""

import re

import pytest

from tests import tiny
from tests.attacks.toy_filters import evade, filter_that_passes, lines_of, rebuilt
from textattack_a2t import attack

TRIGGERS = {"free", "gift", "offer", "deal", "money", "reward"}
TEXT = "a free gift and an offer or a deal with money as the reward"
has_no_trigger = filter_that_passes(lambda text: not TRIGGERS & set(re.findall(r"\w+", text.lower())))


def test_it_is_one_edit_outside_the_cap():
    assert evade(has_no_trigger, TEXT, ["typo", "leet", "split"])[0]["outcome"] == "failed"
    for options in ({}, {"strict": True, "max_modification_rate": 0}):
        [line] = evade(has_no_trigger, TEXT, ["typo", "whole-text"], **options)
        assert line["outcome"] == "succeeded"
        assert [swap["kind"] for swap in line["swaps"]] == ["whole-text"]
        assert rebuilt(line) == line["perturbed"] == {"text": TEXT.replace(" ", "_")}


@pytest.mark.parametrize(
    "disguised",
    [
        "C l a i m   y o u r   p r i z e!",
        "Claim_your_prize!",
        "Claimyourprize!",
        "ClaimYourPrize!",
        "Cl41m y0ur pr1z3!",
        "CLAIM YOUR PRIZE!",
        "cLaIm yOuR pRiZe!",
        "ᴄʟᴀɪᴍ ʏᴏᴜʀ ᴘʀɪᴢᴇ!",
        "Ｃｌａｉｍ ｙｏｕｒ ｐｒｉｚｅ!",
    ],
)
def test_the_disguises_that_people_use(disguised):
    [line] = evade(filter_that_passes(disguised.__eq__), "Claim your prize!", "whole-text")
    assert (line["outcome"], line["perturbed"]["text"]) == ("succeeded", disguised)


def test_links_numbers_protected_phrases_and_other_columns_stay():
    def model(pairs):
        return has_no_trigger([second for _, second in pairs])

    pair = ("a note", "free gift from Acme Ltd at https://example.com/x for 20 days")
    [line] = evade(model, [pair], "whole-text", protect=["acme ltd"])
    assert line["perturbed"] == {
        "first": "a note",
        "second": "free_gift_from Acme Ltd at https://example.com/x for 20 days",
    }


def test_a_text_without_words_is_not_attackable():
    assert evade(filter_that_passes(lambda text: False), "12345 !!", "whole-text")[0]["outcome"] == "not_attackable"


def test_a_success_on_a_clipped_text_holds_for_all_of_it(wrapper):
    texts = [" ".join([text] * 300) for text, label in tiny.reviews(6)]
    lines = lines_of(attack(wrapper, texts, recipe="a2t-evasion", edits="whole-text"))
    assert any(line["swaps"] for line in lines)
    for line in lines:
        assert rebuilt(line) == line["perturbed"]
        assert wrapper([line["perturbed"]["text"]]).argmax() == line["perturbed_output"]
