"""Words, and edits that keep their places."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textattack.shared import AttackedText

from textattack_a2t import KeepStopWords, SynonymSwap
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.text import Edit, Text, match_case


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("A U.S. remake, wasn't it...  Awful!", ["A", "U.S.", "remake", "wasn't", "it", "Awful"]),
        ("Won’t last, isn’t well-acted", ["Won’t", "last", "isn’t", "well-acted"]),
        ("cafe\u0301 🎬 İzmir", ["cafe\u0301", "İzmir"]),
        ("<<<< fine >>>> one<br />two", ["fine", "one", "two"]),
        ("keep <SPLIT> [MASK] [SEP] &amp; https://example.com/good as is", ["keep", "as", "is"]),
        (":) ...", []),
    ],
)
def test_words(text, words):
    assert list(Text.split([text]).words) == words


@given(st.lists(st.text(), min_size=1, max_size=2), st.data())
def test_swaps_change_only_their_spans(columns, data):
    text = Text.split([f"{column} word" for column in columns])
    for _ in range(3):
        index, new = data.draw(st.integers(0, len(text.words) - 1)), data.draw(st.text("xyz", min_size=1))
        column, start, end = text.span(index)
        assert text.columns[column][start:end] == text.words[index]
        expected = list(text.columns)
        expected[column] = expected[column][:start] + new + expected[column][end:]
        text = text.swap(index, new)
        assert list(text.columns) == expected


@pytest.mark.parametrize(("old", "new"), [("GREAT", "FINE"), ("Great", "Fine"), ("great", "fine"), ("McCoy", "Fine")])
def test_letter_case_carries_over(old, new):
    assert match_case("fine", old) == new


def test_stop_words_and_numbers_are_kept_in_any_case():
    text = AttackedText("It is NOT good. No. Very dull. 10")
    assert [text.words[i] for i in sorted(KeepStopWords()._get_modifiable_indices(text))] == ["good", "dull"]


def test_neighbours_that_are_not_one_word_are_dropped():
    swap = SynonymSwap({"Bad": ["not good", ":(", "so-so", "", "BAD", "poor", "poor"]})
    assert [text.text for text in swap(AttackedText("Bad!"))] == ["So-so!", "Poor!"]


def test_edits_that_insert_join_and_append_keep_the_words_places():
    row = Row(Text.split(["one two three"]), ["text"])
    edits = [Edit(0, 0, 0, "so ", "", -2), Edit(0, 0, 7, "onetwo", "", 0), Edit(0, 13, 13, "!", "", -1)]
    text = Candidate(row).plus(*edits).text
    assert (text.columns, text.words, text.span(2)) == (("so onetwo three!",), ("onetwo", "", "three"), (0, 10, 15))
