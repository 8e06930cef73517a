import json
from pathlib import Path

import pytest

from tests import tiny
from tests.training import filters
from textattack_a2t.shield import leans


@pytest.fixture(scope="session")
def rare_filter(tmp_path_factory):
    return filters.make_filter(tmp_path_factory.mktemp("filter"))


@pytest.fixture
def few_words(monkeypatch):
    """Have a shield ask the model about few of the language's words. The tiny models know none of the others."""
    monkeypatch.setattr(leans, "_FROM_ROWS", 100)
    monkeypatch.setattr(leans, "_FROM_LANGUAGE", 200)


@pytest.fixture
def harden(cli, files, few_words):
    """Run `textattack harden` into a folder, by default on a small model with one attack, and return its summary."""

    def run(*flags, model=files.victim, data=None, attacks=("a2t",), out="out", model_flag="--model-from-huggingface"):
        data = data or filters.write_rows("train.jsonl", tiny.reviews(120))
        given = (model_flag, model, "--dataset-from-file", data, "--output-dir", out)
        report = ("-n", 30, *(("--attacks", *attacks) if attacks else ()))
        cli("harden", *given, *files.flags, "--assets", "portable", *report, *flags)
        return json.loads(Path(out, "report", "summary.json").read_text())

    return run
