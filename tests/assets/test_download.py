from concurrent.futures import ThreadPoolExecutor

import pytest

from textattack_a2t import A2TError
from textattack_a2t.assets import download, synonyms

TABLE = {"good": ["fine", "null"], "fine": ["good", "null"], "null": ["fine", "good"]}


def test_the_papers_table_is_downloaded_once_however_many_ask(server):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(synonyms.load_table, ["counter-fitted"] * 3)) == [TABLE] * 3
    server.fault = "missing"
    assert (synonyms.load_table("counter-fitted"), server.downloads) == (TABLE, 1)


@pytest.mark.parametrize("fault", ["short", "page", "missing", "silent"])
def test_a_bad_download_caches_nothing(server, cache, monkeypatch, fault):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.2 if fault == "silent" else 20)
    server.fault = fault
    with pytest.raises(A2TError, match=r"127\.0\.0\.1.*vectors\.zip.*`synonyms`"):
        synonyms.load_table("counter-fitted")
    assert [path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"] == []
