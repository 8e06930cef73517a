"""The model, shield and report in `harden`'s folder belong together, and nothing of the user's is lost."""

import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from textattack_a2t.hardening import protocol

pytestmark = pytest.mark.slow

QUICK = ("--num-epochs", 1, "-n", 2)


def test_a_finished_run_keeps_its_model_and_the_users_notes(harden):
    harden(*QUICK)
    weights = Path("out/best_model/model.safetensors").read_bytes()
    card = Path("out/best_model/README.md")
    card.write_text(f"A note above.\n{card.read_text()}- A note below.\n")
    harden(*QUICK, "-n", 3)
    assert card.read_text().startswith("A note above.\n") and card.read_text().endswith("- A note below.\n")
    assert card.read_text().count("## Before and after") == 1

    with pytest.raises(SystemExit, match="which this run starts from"):
        harden("--overwrite", model="out")
    with pytest.raises(SystemExit, match="holds a trained model"):
        harden("--no-training")
    assert Path("out/best_model/model.safetensors").read_bytes() == weights


@pytest.mark.parametrize(("kind", "named"), [("victim", "the starting weights"), ("base", "the encoder")])
def test_a_model_that_has_changed_is_not_taken_for_done(harden, files, kind, named):
    shutil.copytree(vars(files)[kind], "model")
    harden(*QUICK, model="model")
    weights = load_file("model/model.safetensors")
    save_file({name: 2 * weight for name, weight in weights.items()}, "model/model.safetensors", {"format": "pt"})
    with pytest.raises(SystemExit, match=named):
        harden(*QUICK, model="model")


def test_an_overwrite_that_is_killed_after_saving_leaves_nothing_of_the_old_run(harden, files, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    harden(*QUICK, model=files.base)
    Path("out/report/mine.txt").write_text("Mine.")
    monkeypatch.setattr(protocol.shielding, "make", killed)
    with pytest.raises(SystemExit, match="130"):
        harden(*QUICK, "--overwrite")
    assert Path("out/best_model/model.safetensors").is_file()
    for old in ("report/report.html", "report/summary.json", "shield/shield.json", "natural/best_model"):
        assert not Path("out", old).exists()
    assert Path("out/report/mine.txt").is_file()


def test_a_shield_is_not_replaced_unasked(harden, files):
    harden("--no-training", "-n", 2)
    shield = Path("out/shield/shield.json").stat().st_mtime_ns
    harden("--no-training", "-n", 3)
    with pytest.raises(SystemExit, match="differs from this one in the model"):
        harden("--no-training", model=files.natural)
    with pytest.raises(SystemExit, match="shield or report of another model"):
        harden(*QUICK)
    assert Path("out/shield/shield.json").stat().st_mtime_ns == shield


def test_a_users_readme_is_not_replaced(harden):
    Path("out").mkdir()
    Path("out/README.md").write_text("Mine.")
    with pytest.raises(SystemExit, match=r"README\.md"):
        harden()
