"""The section that `harden` keeps in a model's card, and the code that serves the model."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from tests import tiny
from textattack_a2t.hardening.card import serving_code, write_section

MULTI_LABEL = {"num_labels": 2, "problem_type": "multi_label_classification"}


def test_a_section_is_replaced_unless_it_has_been_edited(tmp_path):
    card = tmp_path / "README.md"
    card.write_text("# A model\n\n## Before and after\n\n- As an earlier release wrote it.\n- A note.\n")
    start = card.read_text()
    write_section(card, ["first"])
    write_section(card, ["second"])
    assert card.read_text().startswith(start) and "first" not in card.read_text()

    card.write_text(card.read_text().replace("second", "second, with a note"))
    write_section(card, ["third"])
    write_section(card, ["fourth"])
    assert "second, with a note" in card.read_text() and "fourth" in card.read_text()
    assert "third" not in card.read_text()


@pytest.mark.parametrize(
    ("settings", "pairs", "adds_up"),
    [({"num_labels": 1}, False, True), ({"num_labels": 2}, True, True), (MULTI_LABEL, False, False)],
)
def test_the_serving_code_gives_a_probability_for_each_class(tmp_path, monkeypatch, settings, pairs, adds_up):
    model, tokenizer = tiny.untrained("bert", **settings)
    model.save_pretrained(tmp_path / "best_model")
    tokenizer.save_pretrained(tmp_path / "best_model")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setitem(sys.modules, "shield", SimpleNamespace(protect=lambda predict: predict))
    names = {}
    exec("\n".join(serving_code(tmp_path, model.config, folded=False, pairs=pairs)), names)
    scores = np.array(names["classify"]([("a film", "good") if pairs else "a good film"] * 3))
    assert scores.shape == (3, 2)
    assert np.allclose(scores.sum(1), 1) == adds_up
