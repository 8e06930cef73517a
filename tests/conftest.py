"""Every test runs offline, on caches of its own and models that `tiny` makes."""

import logging
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

# The libraries read these when they are imported.
HOME = Path(tempfile.mkdtemp(prefix="a2t-tests-"))
(HOME / "post_install_check_3").touch()  # Or TextAttack's first import would go to download NLTK's data.
os.environ.update(
    TA_CACHE_DIR=str(HOME),
    HF_HOME=str(HOME),
    NLTK_DATA=str(HOME / "nltk_data"),
    HF_HUB_OFFLINE="1",
    TOKENIZERS_PARALLELISM="false",
    OMP_NUM_THREADS="1",
)
for variable in ("TEXTATTACK_A2T_ASSETS", "TEXTATTACK_A2T_DISABLE", "TEXTATTACK_A2T_TRACEBACK"):
    os.environ.pop(variable, None)

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.

from hypothesis import settings  # noqa: E402

from tests import tiny  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    shutil.rmtree(HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def files():
    return tiny.make_files(HOME)


@pytest.fixture
def wrapper(files):
    return tiny.load_wrapper(files.victim)


@pytest.fixture
def build(files):
    """`A2T.build` on the small assets, with a similarity limit that lets most swaps through."""
    from textattack_a2t import A2T

    defaults = {"synonyms": tiny.SYNONYMS, "sentence_encoder": files.encoder, "pos_tagger": "portable"}
    return lambda wrapper, **options: A2T.build(wrapper, **{**defaults, "min_similarity": 0.5, **options})


@pytest.fixture
def cli(monkeypatch, tmp_path):
    """Runs `textattack ...` in this process, in an empty folder."""
    from textattack.commands.textattack_cli import main

    def run(*args):
        monkeypatch.setattr("sys.argv", ["textattack", *map(str, args)])
        main()

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def log(caplog):
    """TextAttack's logger does not propagate to pytest's."""
    from textattack.shared import logger

    logger.setLevel(logging.INFO)
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)
