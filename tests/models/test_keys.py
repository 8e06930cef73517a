"""A service's keys are never shown."""

import base64
import html
import json
import logging
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.models.service import Raw, on_inputs, serving
from tests.models.spam import TEXTS, each, evade
from textattack_a2t import A2TError
from textattack_a2t.keys import shown_arguments

KEY = "Zq7xw/Vb9+Kp2&Ym4="
PIECES = ("Zq7x", "Vb9", "Kp2", "Ym4")
ECHOES = {
    "as an error for each text": on_inputs(each(lambda p: {"error": f"bad key {KEY}"})),
    "as free text": on_inputs(each(lambda p: f"The key {KEY} is wrong.")),
    "as the only label": on_inputs(each(lambda p: {"label": KEY, "score": 1})),
    "as a class": on_inputs(each(lambda p: {"spam": p, KEY: 1 - p})),
    "as a field": on_inputs(each(lambda p: {KEY: p})),
    "across the cut": on_inputs(lambda texts: [{"error": "x" * (105 + 4 * n) + KEY} for n in range(len(texts))]),
    "across a later cut": on_inputs(each(lambda p: {"error": "x" * 143 + KEY})),
    "with its slash escaped": lambda body: Raw(400, json.dumps({"error": KEY}).replace("/", "\\/")),
    "in JSON inside JSON": lambda body: Raw(400, json.dumps(json.dumps(KEY).replace("+", "\\u002B"))),
    "in a URL": lambda body: Raw(404, quote(KEY, safe="")),
    "in HTML": lambda body: Raw(200, html.escape(KEY).replace("/", "&#x2F;")),
    "in part": lambda body: Raw(401, KEY[:9]),
}


@pytest.mark.parametrize("echo", ECHOES)
def test_a_key_that_the_service_echoes_is_not_shown(echo, caplog, log):
    caplog.set_level(logging.DEBUG)
    with serving(ECHOES[echo]) as service, pytest.raises(A2TError) as error:
        evade(service.url, request_headers={"Authorization": f"Bearer {KEY}"}, label_names=None)
    assert not any(piece in str(error.value) + caplog.text for piece in PIECES)
    assert "\n" not in str(error.value) and error.value.__cause__ is None


def test_keys_in_the_url_and_the_template_are_not_shown(caplog):
    caplog.set_level(logging.DEBUG)
    keys = ["in-the-path", "in-the-query", "in-the-body", "pa55word", base64.b64encode(b"me:pa55word").decode()]
    with serving(lambda body: Raw(404, " ".join(keys))) as service, pytest.raises(A2TError, match="404") as error:
        url = service.url.replace("//", "//me:pa55word@") + "/in-the-path?key=in-the-query"
        evade(url, request_template={"inputs": "$texts", "key": "in-the-body"})
    assert not any(key in str(error.value) + caplog.text for key in keys)


def test_a_word_of_the_request_may_still_be_a_class():
    with serving(on_inputs(each(lambda p: {"spam": p, "legitimate": 1 - p}))) as service:
        template = {"inputs": "$texts", "candidate_labels": ["spam", "legitimate"]}
        assert len(evade(f"{service.url}?label=legitimate", request_template=template, label_names=None)) == len(TEXTS)


def test_a_command_line_is_shown_without_them():
    typed = ["--request-head", "A: 1", "B: 2", "-n", "3", "--request-template={}", "--models", "a=https://u:p@host/k?k"]
    assert " ".join(shown_arguments(typed)) == "--request-head … … -n 3 --request-template=… --models a=https://host/…"


def test_only_the_users_own_credentials_are_sent(tmp_path, monkeypatch):
    Path(tmp_path, "netrc").write_text("default login someone password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with serving(on_inputs(each(float))) as service:
        with_password = service.url.replace("//", "//me:mine@")
        for url, header, expected in [
            (service.url, "Authorization: Bearer mine", "Bearer mine"),
            (service.url, None, None),
            (with_password, None, "Basic " + base64.b64encode(b"me:mine").decode()),
            (with_password, "authorization: Bearer mine", "Bearer mine"),
        ]:
            service.headers.clear()
            evade(url, TEXTS[:1], request_headers=header)
            assert {headers["Authorization"] for headers in service.headers} == {expected}
