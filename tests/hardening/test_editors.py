"""The texts that a model is trained on for life behind its shield."""

import random
from types import SimpleNamespace

import pytest

from tests import tiny
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.hardening import editors

UNCHANGED = SimpleNamespace(edit=lambda batch: list(batch.rows))
LONG = "the film and the story " * 4


@pytest.fixture
def edit(rare_filter):
    wrapper = tiny.load_wrapper(rare_filter.model)
    victim = TransformerVictim(wrapper.model, wrapper.tokenizer)
    rows = [((text,), label) for text, label in rare_filter.training_rows]
    editor = editors.PiecesAndPadding(UNCHANGED, victim, victim, rows, [1])

    def edited(text, label):
        random.seed(0)
        return [new for (new,) in editor.edit(SimpleNamespace(rows=[(text,)] * 100, labels=[label] * 100))]

    return edited


@pytest.mark.slow
def test_a_harmful_rows_piece_holds_what_is_harmful(edit):
    text = f"{LONG}awful {LONG}".strip()
    pieces = [new for new in edit(text, 1) if len(new) < len(text)]
    assert len(pieces) > 5
    assert all("awful" in piece and piece in text for piece in pieces)


def test_harmless_rows_are_cut_and_padded_as_often_as_harmful_ones(edit):
    def forms(text, label):
        return [(len(new) > len(text)) - (len(new) < len(text)) for new in edit(text, label)]

    harmful = forms(f"{LONG}awful", 1)
    assert set(harmful) == {-1, 0, 1}
    assert harmful == forms(f"{LONG}sweet", 0)


def test_what_is_added_leaves_the_text_whole(edit):
    padded = [new for new in edit("an awful film", 1) if new != "an awful film"]
    assert {new.startswith("an awful film ") for new in padded} == {True, False}
    assert all(new.startswith("an awful film ") or new.endswith(" an awful film") for new in padded)


def test_about_half_of_the_edited_rows_are_mended():
    random.seed(0)
    rows = editors.Mending(UNCHANGED, str.lower).edit(SimpleNamespace(rows=[("A", "B")] * 200))
    assert set(rows) == {("A", "B"), ("a", "b")}
    assert 80 < rows.count(("a", "b")) < 120
