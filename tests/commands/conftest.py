"""Fixtures for the commands, which run in this process."""

import shutil

import pytest

from tests import tiny


@pytest.fixture
def attack_words(cli, files):
    """The words of an attack on copies of the model, the data and the synonyms, in the working folder."""
    shutil.copytree(files.victim, "model")
    shutil.copy(files.data, "data.jsonl")
    shutil.copy(files.synonyms, "synonyms.json")
    inputs = ["--model-from-huggingface", "model", "--dataset-from-file", "data.jsonl", "--synonyms", "synonyms.json"]
    return ["attack", "--recipe", "a2t", *files.flags, *inputs, "-n", "12"]


@pytest.fixture
def attack(cli, attack_words):
    return lambda *flags: cli(*attack_words, *flags)


@pytest.fixture
def logged(cli, files):
    """Runs the command on every row, and returns the lines of its log."""

    def run(*flags, data=files.data, recipe=("--recipe", "a2t")):
        source = ["--dataset-from-file", data] if data else []
        common = ["--model-from-huggingface", files.victim, "-n", -1, "--log-to-jsonl", "log.jsonl"]
        cli("attack", *recipe, *common, *source, *files.flags, *flags)
        return tiny.read_jsonl("log.jsonl")

    return run


@pytest.fixture
def hub_folder(tmp_path):
    """`datasets` loads a folder as it does a repository."""
    (tmp_path / "hub").mkdir()
    for split, count in (("train", 12), ("validation", 6)):
        rows = [{"body": text, "stars": ["Negative", "Positive"][label]} for text, label in tiny.reviews(count)]
        tiny.write_jsonl(tmp_path / "hub" / f"{split}.jsonl", rows)
    return tmp_path / "hub"
