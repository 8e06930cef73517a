import sys

import pytest

from textattack_a2t import A2TError
from textattack_a2t.assets.taggers import load_tagger


def test_only_flairs_tagger_needs_flair(monkeypatch):
    for module in ("flair", "flair.models"):
        monkeypatch.setitem(sys.modules, module, None)
    assert load_tagger("portable").tag([["the", "film"]]) == [["DET", "NOUN"]]
    with pytest.raises(A2TError, match=r"Flair needs transformers 4.*nltk or portable"):
        load_tagger("flair")
