"""Fixtures for the tests of a2t-turbo's and a2t-strong's searches."""

import pytest

from tests import tiny
from textattack_a2t.engine.runtime import products


@pytest.fixture(autouse=True)
def small_layers_count(monkeypatch):
    """Lets the tiny models be quantised."""
    monkeypatch.setattr(products, "SMALL", 1000)


@pytest.fixture
def built(files):
    """Builds a recipe on the small assets."""
    defaults = {"synonyms": tiny.SYNONYMS, "sentence_encoder": files.encoder, "pos_tagger": "none"}
    return lambda recipe, wrapper, **options: recipe.build(wrapper, **{**defaults, "min_similarity": 0.5, **options})
