"""One request is bounded in time and in size."""

import gzip
import itertools
import ssl
import time

import pytest

from tests.models.service import Raw, on_inputs, serving
from tests.models.spam import assert_all_evaded, each, evade
from textattack_a2t import A2TError

ANSWER = on_inputs(each(float))


def test_a_reply_that_drips_ends_at_the_timeout():
    sent = []

    def drip():
        for _ in range(200):
            sent.append(time.sleep(0.02))
            yield b" "

    with serving(lambda body: Raw(200, drip())) as service:
        with pytest.raises(A2TError, match=r"no answer in 0\.2 seconds"):
            evade(service.url, request_timeout=0.2, request_retries=0)
        assert len(sent) < 200


@pytest.mark.parametrize("status", [200, 307, 500])
def test_a_huge_reply_is_not_read(status):
    megabytes = itertools.count()
    pieces = (b" " * 2**20 for _ in itertools.takewhile(lambda sent: sent < 200, megabytes))
    with serving(lambda body: Raw(status, pieces, {"Location": "/predict"})) as service:
        with pytest.raises(A2TError, match="more than 32 MB"):
            evade(service.url)
        assert next(megabytes) < 100


def test_a_small_reply_that_unpacks_to_a_huge_one_is_not_read():
    packed = gzip.compress(b" " * 2**20) * 100
    with serving(lambda body: Raw(200, [packed], {"Content-Encoding": "gzip"})) as service:
        with pytest.raises(A2TError, match="more than 32 MB"):
            evade(service.url)
        assert len(service.bodies) == 1


@pytest.mark.parametrize("headers", [{"Content-Length": 99}, {}], ids=["with a length", "without one"])
def test_a_reply_that_is_cut_off_is_asked_for_again(headers):
    with serving(ANSWER, {2: Raw(200, [b"[0.9, 0."], headers)}.get) as service:
        assert_all_evaded(evade(service.url))
    assert service.bodies[1] == service.bodies[2]


def test_a_redirect_is_not_followed():
    with serving(ANSWER) as other, serving(lambda body: Raw(307, "", {"Location": other.url})) as service:
        with pytest.raises(A2TError, match="status 307"):
            evade(service.url)
        assert not other.bodies


def test_a_certificate_of_the_users_own_works_as_the_error_says(tmp_path, monkeypatch):
    authority = pytest.importorskip("trustme").CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with serving(ANSWER, tls=tls) as service:
        with pytest.raises(A2TError, match="REQUESTS_CA_BUNDLE"):
            evade(service.url, request_retries=0)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "authority.pem"))
        assert_all_evaded(evade(service.url))
