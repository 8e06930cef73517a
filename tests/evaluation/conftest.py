"""Ways of running a small evaluation."""

import json
from pathlib import Path

import pytest

from textattack_a2t import robustness


@pytest.fixture(scope="session")
def evaluate(files):
    """`robustness` on the tiny models and assets, with no judge and no AOPC."""

    def run(models=None, data=files.data, **options):
        defaults = {"attacks": ["a2t", "pwws"], "judge": "none", "aopc_rows": 0, **files.options}
        models = models or {"natural": files.victim, "hardened": files.hardened}
        return robustness(models, data, **{**defaults, **options})

    return run


@pytest.fixture
def command(cli, files):
    """`textattack robustness` on the tiny models and assets. It returns the summary."""

    def run(*flags, models=(f"natural={files.victim}", f"hardened={files.hardened}")):
        common = ["--assets", "portable", "--masked-lm", files.masked_lm, "--aopc-rows", 0, "--attacks", "a2t"]
        cli("robustness", "--models", *models, "--dataset-from-file", files.data, *files.flags, *common, *flags)
        return json.loads(Path("report/summary.json").read_text())

    return run
