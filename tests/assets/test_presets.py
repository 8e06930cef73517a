import pytest

from textattack_a2t import A2TError, SynonymSwap
from textattack_a2t.assets import presets


def test_auto_is_paper_when_all_of_it_can_be_had(files, server, log):
    assert SynonymSwap().synonyms == "counter-fitted"
    assert presets.choose("pos_tagger", None, None) == "nltk"
    assert presets.choose("pos_tagger", None, "paper") == "flair/upos-english-fast"
    assert server.snapshots == ["sentence-transformers/stsb-distilbert-base"]
    assert "portable" not in log.text


@pytest.mark.parametrize("fault", ["missing", "silent", "page"])
def test_else_auto_is_all_of_portable_with_one_warning(server, log, monkeypatch, fault):
    monkeypatch.setattr(presets, "PROBE_SECONDS", 0.2 if fault == "silent" else 20)
    server.fault = fault
    assert {part: presets.choose(part, None, None) for part in presets.PRESETS["paper"]} == presets.PRESETS["portable"]
    [warning] = [record.message for record in log.records if record.levelname == "WARNING"]
    assert "vectors.zip" in warning
    assert "--assets paper" in warning


def test_paper_never_substitutes_and_portable_never_downloads(server, monkeypatch):
    server.fault = "missing"
    monkeypatch.setenv("TEXTATTACK_A2T_ASSETS", "paper")
    assert (SynonymSwap(assets="portable").synonyms, server.downloads) == ("wordnet", 0)
    with pytest.raises(A2TError, match="Could not download"):
        SynonymSwap()
