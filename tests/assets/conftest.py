import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from textattack_a2t.assets import download, presets, synonyms

VECTORS = "good 1 0 0\nfine 0.95 0.1 0\nnull 0.85 0.5 0\nbad 0 0 1\n"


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
