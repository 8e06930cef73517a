import pytest

from tests.training import filters


@pytest.fixture(scope="session")
def rare_filter(tmp_path_factory):
    return filters.make_filter(tmp_path_factory.mktemp("filter"))
