"""Fixtures for the commands, which run in this process."""

import errno
import json
import pickle
import queue
import random
import re
import shutil
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import textattack
import torch
import transformers
from textattack.loggers import AttackLogManager
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny
from tests.commands.runs import FULL, LOGS, RESUME, at_row, edit_model, interrupt, logs
from textattack_a2t.engine.session import Session
from textattack_a2t.plugin.registration import NAMES


@pytest.fixture
def attack(cli, files):
    """On copies of the model, the data and the synonyms, in the working folder."""
    shutil.copytree(files.victim, "model")
    shutil.copy(files.data, "data.jsonl")
    shutil.copy(files.synonyms, "synonyms.json")
    inputs = ["--model-from-huggingface", "model", "--dataset-from-file", "data.jsonl", "--synonyms", "synonyms.json"]
    return lambda *flags: cli("attack", "--recipe", "a2t", *files.flags, *inputs, "-n", 12, *flags)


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
