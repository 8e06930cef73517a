import pytest
import torch

from textattack_a2t.assets import inventory


def test_doctor(cli, capsys, monkeypatch, tmp_path):
    cli("doctor")
    shown = capsys.readouterr().out
    assert all(
        words in shown for words in ("Plugin: active", f"torch {torch.__version__}", "Device:", "wordnet-synonyms")
    )
    assert "all-MiniLM-L6-v2 (portable: sentence encoder)\n  missing: `textattack doctor --fetch`" in shown
    with pytest.raises(SystemExit, match="Could not fetch sentence-transformers/all-MiniLM-L6-v2"):
        cli("doctor", "--fetch", "--assets", "portable")  # The hub is offline in the tests.
    fetched = {}
    monkeypatch.setattr(
        inventory.hub, "snapshot_download", lambda name, **_: fetched.update({name: f"{tmp_path}/weights"})
    )
    monkeypatch.setattr(inventory.hub, "try_to_load_from_cache", lambda name, _: fetched.get(name))
    capsys.readouterr()
    cli("doctor", "--fetch", "--assets", "portable")
    assert (len(fetched), capsys.readouterr().out.count(f"at {tmp_path}\n")) == (5, 5)


@pytest.mark.parametrize("preset", ["portable", "paper"])
def test_either_preset_lists_the_fluent_attacks_models(cli, capsys, preset):
    cli("doctor", "--assets", preset)
    shown = capsys.readouterr().out
    assert "distilbert/distilbert-base-uncased" in shown
    assert "sentence-transformers/all-MiniLM-L6-v2" in shown
