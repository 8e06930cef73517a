"""Each way of writing a word differently, with no model."""

import unicodedata

import pytest
import regex
import wordfreq
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.edits.any_letter import AnyLetter
from textattack_a2t.engine.edits.common_words import common_words
from textattack_a2t.engine.edits.kinds import PADS, RESPELLINGS
from textattack_a2t.engine.edits.misspelling import misspell
from textattack_a2t.engine.text import Text
from textattack_a2t.options.kinds import PADDINGS, RESPELLING_KINDS

WORDS = st.sampled_from(wordfreq.top_n_list("en", 3000)).filter(str.isalpha)


def spellings(kind, word, context="", most=99):
    return RESPELLINGS[kind](most).words(word, common_words(Text.split([f"{context} {word}"])))


def test_every_named_kind_has_its_proposer():
    assert tuple(RESPELLINGS) == RESPELLING_KINDS
    assert tuple(PADS) == PADDINGS


@given(WORDS)
def test_each_kind_keeps_its_rule(word):
    for new in (*spellings("typo", word), *spellings("leet", word)):
        assert 1 <= Levenshtein.distance(word, new) <= len(word) // 3
        assert not new.isalpha() or wordfreq.zipf_frequency(new, "en") < 3.05
    for new in spellings("any-letter", word):
        assert Levenshtein.distance(word, new) == 1
        assert not new.isalpha() or wordfreq.zipf_frequency(new, "en") < 3.05
    assert {regex.sub(r"[ ._-]", "", new) for new in spellings("split", word)} <= {word}
    assert {regex.sub(r"\p{Default_Ignorable_Code_Point}", "", new) for new in spellings("invisible", word)} == {word}
    assert {new.lower() for new in spellings("case", word)} == {word}
    for new in spellings("look-alike", word):
        assert not new.isascii()
        assert sum(not unicodedata.combining(character) for character in new) == len(word)


@pytest.mark.parametrize(
    ("kind", "word", "expected"),
    [
        ("typo", "stupid", {"stuupid", "stipid", "stpid", "stpuid", "stupyd", "stupiddd"}),
        ("leet", "Hate", {"H4te", "H*te", "Hat3"}),
        ("split", "hate", {"h a t e", "ha te", "ha.te"}),
        ("look-alike", "hate", {"h\u0430te", "háte", "ｈａｔｅ", "𝐡𝐚𝐭𝐞"}),
        ("look-alike", "claim", {"ᴄʟᴀɪᴍ", "cla\u0310im", "cla\u064bim", "cla\u0365im"}),
        ("look-alike", "плохо", {"плoхо"}),
        ("look-alike", "заработок", {"зapaбoтoк"}),
        ("invisible", "hate", {"h\u200bate", "h\ufe0fa\ufe0ft\ufe0fe"}),
        ("case", "hate", {"HATE", "hAtE", "HaTe", "haTe", "hATE", "haTE"}),
        ("case", "ПЛОХО", {"плохо", "пЛоХо"}),
    ],
)
def test_the_spellings_that_people_use(kind, word, expected):
    assert expected <= {*spellings(kind, word)}


def test_case_changes_no_letter():
    assert "STRASSE" not in spellings("case", "straße")


def test_no_edit_makes_another_word_of_the_texts_language():
    assert "not able" not in spellings("split", "notable")
    assert "perro" not in spellings("typo", "pero", "es una de las que")
    assert "perro" in spellings("typo", "pero", "it is one of the")


def test_any_letter_reaches_both_ends_and_rare_words_but_no_common_one():
    found = set(spellings("any-letter", "sucks", most=3000))
    assert {"xucks", "suckx", "xsucks", "sucksx", "ucks", "suxcks", "sicks", "s*cks"} <= found
    assert not {"socks", "ducks", "suck", "sucks.", "-sucks"} & found


def test_any_letter_draws_from_the_seed_and_the_row():
    def drawn(seed, text):
        original = Candidate(Row(Text.split([text]), ["text"]))
        [candidates] = AnyLetter(20, seed).propose([(original, 0)])
        return {candidate.new[0].new for candidate in candidates}

    first = drawn(1, "horrid person")
    assert len(first) == 20
    assert drawn(1, "horrid person") == first
    assert len(drawn(2, "horrid person") & first) < 10
    assert len(drawn(1, "horrid people") & first) < 10


@pytest.mark.parametrize("kind", RESPELLINGS)
@given(st.text("abcdefghijklmnopqrstuvwxyz", min_size=3, max_size=9), st.text(max_size=6))
def test_a_word_with_any_characters_in_it_has_distinct_other_spellings(kind, letters, odd):
    word = f"zoaq{odd}{letters}"
    found = spellings(kind, word, most=10)
    assert 1 <= len(found) == len(set(found)) <= 10
    assert word not in found


@pytest.mark.parametrize("kind", RESPELLINGS)
@given(st.text(min_size=1, max_size=3))
def test_a_short_word_is_never_its_own_spelling(kind, word):
    assert word not in spellings(kind, word)


def test_misspelling_at_random_changes_a_fifth_of_the_words_and_follows_the_seed():
    words = ["please", "bring", "another", "yellow", "basket", "before", "dinner", "starts", "tomorrow", "evening"]
    text = ", ".join(words)
    found = [misspell(text, seed) for seed in range(20)]
    assert len(set(found)) == 20
    assert misspell(text, 3) == found[3]
    for one in found:
        assert sum(old != new for old, new in zip(words, one.split(", "), strict=True)) == 2
    assert misspell("hello", 0) != "hello"
    assert misspell("12 :) https://example.com/page", 0) == "12 :) https://example.com/page"
