"""Tables, downloads and presets. Downloads come from a server on the loopback address."""

import gzip
import hashlib
import io
import json
import pickle
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from textattack_a2t import A2TError, SynonymSwap, storage
from textattack_a2t.assets import download, presets, synonyms
from textattack_a2t.engine.text import is_word

VECTORS = "good 1 0 0\nfine 0.95 0.1 0\nnull 0.85 0.5 0\nbad 0 0 1\n"
TABLE = {"good": ["fine", "null"], "fine": ["good", "null"], "null": ["fine", "good"]}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "cache"))
    presets._auto.cache_clear()
    yield tmp_path / "cache"
    presets._auto.cache_clear()


@pytest.fixture
def server(monkeypatch):
    archive, released = io.BytesIO(), threading.Event()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("vectors.txt", VECTORS)
    content = archive.getvalue()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if httpd.fault == "silent":
                released.wait(30)
            self.send_response(404 if httpd.fault == "missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()

        def do_GET(self):
            httpd.downloads += 1
            self.do_HEAD()
            self.wfile.write({"short": content[:40], "page": b"<html>".ljust(len(content))}.get(httpd.fault, content))

        def log_message(self, *args):
            pass

    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.fault, httpd.downloads, httpd.handle_error = None, 0, lambda *_: None
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    sha1 = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    url = f"http://127.0.0.1:{httpd.server_port}"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(synonyms, "COUNTER_FITTED", download.RemoteFile(f"{url}/vectors.zip", sha1, "--synonyms"))
    # The hub is stood in for by the same server.
    monkeypatch.setattr(presets.hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(presets.hub, "hf_hub_url", lambda repository, file: f"{url}/{repository}/{file}")
    httpd.snapshots = []
    monkeypatch.setattr(presets.hub, "snapshot_download", lambda repository, **_: httpd.snapshots.append(repository))
    yield httpd
    released.set()
    httpd.shutdown()
    httpd.server_close()


def test_the_papers_table_is_downloaded_once_however_many_ask(server):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(synonyms.load_table, ["counter-fitted"] * 3)) == [TABLE] * 3
    server.fault = "missing"
    assert (synonyms.load_table("counter-fitted"), server.downloads) == (TABLE, 1)


@pytest.mark.parametrize("fault", ["short", "page", "missing", "silent"])
def test_a_bad_download_caches_nothing(server, cache, monkeypatch, fault):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.2 if fault == "silent" else 20)
    server.fault = fault
    with pytest.raises(A2TError, match=r"127\.0\.0\.1.*vectors\.zip.*--synonyms"):
        synonyms.load_table("counter-fitted")
    assert [path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"] == []


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "table").write_bytes(b"old")
    with pytest.raises(OSError, match="No space"), storage.atomic(tmp_path / "table") as file:
        file.write(b"half")
        raise OSError("No space left on device")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_textattacks_cached_vectors_are_used(server, cache):
    folder = cache / "word_embeddings" / "paragramcf"
    folder.mkdir(parents=True)
    np.save(folder / "paragram.npy", np.array([[0, 1.0], [1, 0], [1, 0.1]]))
    (folder / "wordlist.pickle").write_bytes(pickle.dumps({"big": 2, "small": 0, "large": 1}))
    assert (synonyms.load_table("counter-fitted"), server.downloads) == ({"big": ["large"], "large": ["big"]}, 0)


def test_auto_is_paper_when_all_of_it_can_be_had(files, server, log):
    assert SynonymSwap().synonyms == "counter-fitted"
    assert presets.choose("pos_tagger", None, None) == "nltk"
    assert presets.choose("pos_tagger", None, "paper") == "flair/upos-english-fast"
    assert server.snapshots == ["sentence-transformers/stsb-distilbert-base"]
    assert "portable" not in log.text


@pytest.mark.parametrize("fault", ["missing", "silent", "page"])
def test_else_auto_is_all_of_portable_with_one_warning(server, log, monkeypatch, fault):
    monkeypatch.setattr(presets, "PROBE_SECONDS", 0.2 if fault == "silent" else 20)
    server.fault = fault
    assert {part: presets.choose(part, None, None) for part in presets.PRESETS["paper"]} == presets.PRESETS["portable"]
    [warning] = [record.message for record in log.records if record.levelname == "WARNING"]
    assert "vectors.zip" in warning
    assert "--assets paper" in warning


def test_paper_never_substitutes_and_portable_never_downloads(server, monkeypatch):
    server.fault = "missing"
    monkeypatch.setenv("TEXTATTACK_A2T_ASSETS", "paper")
    assert (SynonymSwap(assets="portable").synonyms, server.downloads) == ("wordnet", 0)
    with pytest.raises(A2TError, match="Could not download"):
        SynonymSwap()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("table.json", json.dumps(TABLE).encode()),
        ("table.json.gz", gzip.compress(json.dumps(TABLE).encode())),
        ("version-1.json", json.dumps({"format": "textattack-a2t/synonyms", "version": 1, "table": TABLE}).encode()),
        ("vectors.txt", VECTORS.encode()),
        ("vectors.vec", f"4 3\n{VECTORS}".encode()),
    ],
)
def test_users_tables_and_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert synonyms.load_table(tmp_path / name) == TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"good": "fine"}', "the entry for 'good'"),
        ('{"format": "textattack-a2t/synonyms", "version": 99}', "Upgrade"),
        ('{"good": [', "Cannot read"),
        ("good fine nice", "Cannot read"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, content, message):
    (tmp_path / "table").write_text(content)
    with pytest.raises(A2TError, match=message):
        synonyms.load_table(tmp_path / "table")


def test_the_embedded_table():
    table = synonyms.load_table("wordnet")
    assert synonyms.EMBEDDED.stat().st_size < 2e6
    assert all(0 < len(swaps) <= 20 and word not in swaps and all(map(is_word, swaps)) for word, swaps in table.items())
    assert [table[word][0] for word in ("film", "films", "stories")] == ["movie", "movies", "tales"]
    assert all(swap.endswith("ing") for swap in table["beginning"] if swap.startswith("commenc"))
    for word, opposite in [
        ("good", "bad"),
        ("best", "worst"),
        ("love", "hate"),
        ("worst", "prettiest"),
        ("one", "two"),
    ]:
        assert opposite not in table.get(word, ())
        assert word not in table.get(opposite, ())
