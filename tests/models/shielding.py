"""A check that a kind of model can be shielded."""

import json
from pathlib import Path


def assert_is_shielded(cli, files, *model_flags):
    """Run `harden` on a model that cannot be trained, and check that its shield stops words from being split."""
    attack = ["--attacks", "split=a2t-evasion^edits=['split']", "-n", 8]
    cli("harden", *model_flags, "--dataset-from-file", files.data, "--output-dir", "out", *attack)
    summary = json.loads(Path("out/report/summary.json").read_text())
    original, shielded = (model["attacks"]["split"]["accuracy"]["value"] for model in summary["models"].values())
    assert shielded > original
    assert Path("out/shield/shield.py").is_file() and not Path("out/best_model").exists()
