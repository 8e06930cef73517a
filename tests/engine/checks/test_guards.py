"""Which words may be edited, and how many."""

import pytest

from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.checks.guards import Cap, Phrases
from textattack_a2t.engine.text import Text


def test_protected_phrases_are_left_whole_and_nothing_else_is():
    text = Text.split(["Good  Food’s good food is good, at GREAT-deals or greater"])
    left = Phrases.of(["good food's", "great", "is good,"]).ever(Row(text, ["text"]), {*range(len(text.words))})
    assert [text.words[place] for place in sorted(left)] == ["good", "food", "at", "or", "greater"]


@pytest.mark.parametrize(
    ("cap", "words", "limit"),
    [(Cap(), 10, 4), (Cap(), 41, 5), (Cap(0.1, 0), 30, 3), (Cap(0.1, 0, literal=True), 19, 1)],
)
def test_the_cap_is_a_share_of_the_words_with_a_floor(cap, words, limit):
    assert cap.limit(Row(Text.split(["word " * words]), ["text"])) == limit
