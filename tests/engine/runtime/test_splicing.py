"""Spliced tokens are exactly the tokenizer's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from textattack_a2t.engine.runtime import splicing
from textattack_a2t.engine.runtime.batching import tokens_of

TOKENIZER = tiny.wordpiece()
KNOWN = st.sampled_from([*tiny.WORDS, "Film", "isn't", "well-made", "naïve", "[SEP]", "\u200b", "日本", "<br />"])
PIECES = KNOWN | st.text(st.characters(exclude_categories=["Cs"]), max_size=4)
GAPS = st.sampled_from([" ", " ", "  ", ", ", "\n", "\u00a0", "...", ""])
TEXTS = st.lists(st.tuples(PIECES, GAPS).map("".join), max_size=14).map("".join)


@given(st.lists(st.tuples(TEXTS), min_size=1) | st.lists(st.tuples(TEXTS, TEXTS), min_size=1), st.integers(4, 80))
def test_spliced_tokens_are_the_tokenizers(rows, limit):
    assert splicing.Splicer(TOKENIZER).splices
    assert splicing.Splicer(TOKENIZER).tokens(rows, limit) == tokens_of(splicing.encode(TOKENIZER, rows, limit))


@given(
    st.lists(st.sampled_from(["good", "Film", " ", ". ", ".", "naïve", "\u200b", "[SEP]", "\n", "日本"]), min_size=1)
)
def test_long_texts_and_the_places_of_tokens_are_spliced_exactly(pieces):
    row, splicer = ("".join(pieces) * 40,), splicing.Splicer(TOKENIZER)
    expected = splicing.encode(TOKENIZER, [row], 500)
    assert splicer.tokens([row], 500) == tokens_of(expected)
    assert list(splicer.spans(row, 500)) == list(enumerate(expected.encodings[0].offsets))[1:-1]


@pytest.mark.parametrize(
    "change",
    [
        lambda tokenizer: tokenizer.add_tokens(["good film"]),
        lambda tokenizer: tokenizer.add_tokens(["zebra"]),
        lambda tokenizer: setattr(tokenizer.backend_tokenizer.normalizer, "lowercase", False),
        lambda tokenizer: setattr(tokenizer, "truncation_side", "left"),
        lambda tokenizer: setattr(tokenizer, "model_input_names", ["input_ids"]),
    ],
)
def test_a_changed_tokenizer_is_followed(change):
    tokenizer, rows = tiny.wordpiece(), [("zebra good film Was not a bad story at all",)]
    before = splicing.Splicer(tokenizer).tokens(rows, 12)
    change(tokenizer)
    assert splicing.Splicer(tokenizer).tokens(rows, 12) == tokens_of(splicing.encode(tokenizer, rows, 12)) != before
