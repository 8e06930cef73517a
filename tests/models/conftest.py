"""Set-up that the tests of every kind of model share."""

import shutil

import pytest

from textattack_a2t.assets.download import cache_dir


@pytest.fixture(autouse=True)
def _no_stored_answers():
    """A later test's server may get the same port, and with it the answers of a run that was left unfinished."""
    yield
    shutil.rmtree(cache_dir() / "answers", ignore_errors=True)
