"""Each test works in its own copy of what the releases stored."""

import shutil

import pytest

from tests.frozen import stored


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    stored.unpack(folder)
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(unpacked, tmp_path, monkeypatch):
    shutil.copytree(unpacked, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "cache"))
