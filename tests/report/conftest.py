"""Each report is made once, and written to a folder."""

from types import SimpleNamespace

import pytest

from tests.report import reports
from textattack_a2t.report.summary import Summary


def made_by(make, tmp_path_factory):
    folder = tmp_path_factory.mktemp(make.__name__)
    report = make(folder)
    return SimpleNamespace(report=report, folder=folder, url=(folder / "report.html").as_uri())


@pytest.fixture(scope="session")
def filters(tmp_path_factory):
    return made_by(reports.filters, tmp_path_factory)


@pytest.fixture(scope="session")
def padded(tmp_path_factory):
    return made_by(reports.padded, tmp_path_factory)


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return made_by(reports.pairs, tmp_path_factory)


@pytest.fixture
def two_filters(filters):
    """The summary of the plain filter and the mending one, for a test to change."""
    summary = Summary.from_json(filters.report.summary)
    del summary.models[reports.HOSTILE_NAME]
    return summary


@pytest.fixture
def one_filter(two_filters):
    """The summary of the plain filter alone, for a test to change."""
    del two_filters.models["mending"]
    two_filters.sample_size = None
    return two_filters
