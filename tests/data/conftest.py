import pytest

from textattack_a2t import limits
from textattack_a2t.data import delimited
from textattack_a2t.errors import naming_flags


@pytest.fixture(autouse=True)
def errors_name_flags():
    """Errors read as a command shows them."""
    with naming_flags():
        yield


@pytest.fixture
def short_cells(monkeypatch):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 2**15)
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 2**15)
