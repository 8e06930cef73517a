import pytest

from tests.shield.filters import rows, spam_filter
from textattack_a2t.engine.decision import Decision
from textattack_a2t.shield.building import draft_shield, finish_shield, write_shield
from textattack_a2t.shield.calibration import HeldOut


@pytest.fixture(scope="session")
def draft():
    return draft_shield(spam_filter, Decision(evaded=1), rows(180)[0])


@pytest.fixture(scope="session")
def shield(draft):
    return finish_shield(draft, spam_filter, Decision(evaded=1), HeldOut(*rows(90, seed=1)))


@pytest.fixture(scope="session")
def shield_folder(shield, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out") / "shield"
    write_shield(shield, folder)
    return folder
