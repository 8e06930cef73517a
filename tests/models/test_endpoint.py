"""A model at a URL."""

import json
import logging
import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import requests

from tests import tiny
from tests.models.service import serving
from textattack_a2t import A2TError, attack
from textattack_a2t.assets.download import cache_dir

TEXTS, LABELS = zip(*tiny.reviews(12), strict=True)
KEY = "k3y-Never-Shown"


@pytest.fixture
def scores(wrapper):
    return lambda texts: wrapper(texts).double().softmax(1).tolist()


@pytest.fixture
def service(scores):
    with serving(lambda body: scores(body["inputs"])) as log:
        yield log


@pytest.fixture
def run(files):
    def lines(model, **options):
        found = attack(model, TEXTS, LABELS, "a2t-black-box", **files.options, **options)
        return found.to_frame().to_dict("records")

    return lines


def sent(bodies):
    return [text for body in bodies for text in body["inputs"]]


def test_a_folder_a_function_and_a_url_get_the_same_results(files, run, scores, service):
    expected = run(files.victim)
    assert "succeeded" in {line["outcome"] for line in expected}
    assert run(scores) == expected == run(service.url)
    assert len(service.bodies) < len(TEXTS) * 2  # Rows share requests.


def named(row):
    return random.sample([{"label": "neg", "score": row[0]}, {"label": "pos", "score": row[1]}], 2)


SHAPES = {
    "named, in any order": ({}, lambda body, scores: [*map(named, scores(body["inputs"]))]),
    "the best class only": ({}, lambda b, s: [max(named(row), key=lambda x: x["score"]) for row in s(b["inputs"])]),
    "Text Embeddings Inference": (
        {"request_template": '{"inputs": "$rows", "truncate": true}'},
        lambda body, scores: [*map(named, scores([text for [text] in body["inputs"]]))],
    ),
    "a path": (
        {"request_template": {"a": [{"b": "$texts"}]}, "reply_path": "results[*].by_class"},
        lambda body, scores: {"results": [{"by_class": {"pos": p, "neg": n}} for n, p in scores(body["a"][0]["b"])]},
    ),
    "one text and one score": (
        {"request_template": '{"comment": "$text"}', "reply_path": "summary.value"},
        lambda body, scores: {"summary": {"value": scores([body["comment"]])[0][1]}},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes(run, scores, shape):
    options, answer = SHAPES[shape]
    with serving(lambda body: answer(body, scores)) as service:
        assert run(service.url, **options) == run(scores)


def test_failures_that_pass_are_waited_out(run, scores, service):
    service.trouble = {2: (429, "", {"Retry-After": 1}), 4: (500, "", {})}.get
    assert run(service.url, concurrent_requests=1) == run(scores)
    assert service.bodies[1] == service.bodies[2] and service.times[2] - service.times[1] >= 1


def test_batches_concurrency_and_rate_are_bounded(run, service):
    service.trouble = lambda _: time.sleep(0.03)
    run(service.url, texts_per_request=3, concurrent_requests=2, requests_per_second=100, query_budget=4)
    assert (max(len(body["inputs"]) for body in service.bodies), service.busiest) == (3, 2)
    service.trouble, before, started = {}.get, len(service.times), time.monotonic()
    run(service.url, requests_per_second=10, query_budget=2)
    assert service.times[-1] - started >= (len(service.times) - before - 1) / 10


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((500, f"no {KEY}\nhere", {}), "status 500: no … here"),
        ((429, "", {}), "--requests-per-second"),
        ((401, KEY[:9], {}), "status 401. Check the key"),
        ((307, "", {"Location": "/elsewhere"}), "status 307"),
        ((200, "[[0.5, 0.5]]", {}), "an entry for each"),
        ((200, "<html>", {}), "an entry for each"),
        ((200, json.dumps([[0.5, None]] * 12), {}), "finite scores"),
        ((200, json.dumps([[0.2, 0.3, 0.5]] * 12), {}), "not among"),
        ("hang", "no answer in 0.5 seconds"),
    ],
)
def test_a_lasting_failure_is_one_line_without_keys(files, service, caplog, reply, message):
    service.trouble = lambda number: number > 1 and (time.sleep(1) if reply == "hang" else reply)
    caplog.set_level(logging.DEBUG)
    texts, options = [f"film {n}" for n in range(12)], {"request_retries": 1, "request_timeout": 0.5}
    with pytest.raises(A2TError, match=message) as error:
        attack(f"{service.url}/{KEY}?key={KEY}", texts, **files.options, **options)
    assert "\n" not in str(error.value) and KEY[:9] not in str(error.value) + caplog.text
    assert error.value.__cause__ is None and error.value.__suppress_context__


@pytest.mark.parametrize("command", ["attack", "robustness"])
def test_a_command_goes_on_after_a_failure_and_shows_no_key(cli, files, service, monkeypatch, log, capsys, command):
    monkeypatch.setenv("TOKEN", f"{KEY}-1")
    url = f"{service.url}?key={KEY}-2"
    own = ["--models", url, "--attacks", "a2t", "--judge", "none"]
    if command == "attack":
        own = ["--model-from-url", url, "--recipe", "a2t", "--log-to-jsonl", "log.jsonl", "--log-to-csv", "log.csv"]
    flags = [command, *own, "--dataset-from-file", files.data, "-n", 12, "--query-budget", 50, *files.flags]
    flags += ["--request-retries", 0, "--request-head", "Authorization: Bearer $TOKEN", f"X-Key: {KEY}-3"]
    service.trouble = lambda number: number > 7 and (503, "", {})
    with pytest.raises(SystemExit, match=r"status 503.*same command") as stop:
        cli(*flags)
    answered, service.trouble = sent(service.answered[1:]), {}.get
    del service.bodies[:]
    cli(*flags)
    assert answered and sent(service.bodies[1:]) and not {*answered} & {*sent(service.bodies[1:])}
    assert service.headers[-1]["Authorization"] == f"Bearer {KEY}-1"
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "succeeded" in written and KEY not in written + log.text + str(stop.value) + "".join(capsys.readouterr())
    most = int(log.text.split("At most ")[1].split()[0].replace(",", ""))
    assert len(sent(service.answered)) <= most < 1000  # LIME would send 12,000.


def test_kept_answers_are_dropped_when_the_service_changes_or_the_run_ends(run, scores, service):
    before = {*cache_dir().glob("answers/*")}
    service.trouble = lambda number: number > 3 and (500, "", {})
    with pytest.raises(A2TError):
        run(service.url, request_retries=0)
    service.trouble, service.answer = {}.get, lambda body: [row[::-1] for row in scores(body["inputs"])]
    assert {line["outcome"] for line in run(service.url)} == {"skipped"}
    assert {*cache_dir().glob("answers/*")} == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"request_template": '{"inputs": ""}'}, "single quotes"),
        ({"request_template": "{"}, "Cannot read --request-template"),
        ({"reply_path": "a[["}, "no JMESPath"),
        ({"request_headers": ["A: $NOT_SET_ANYWHERE"]}, "NOT_SET_ANYWHERE"),
        ({"request_headers": ["no colon"]}, "one line"),
        ({"texts_per_request": 0}, "--texts-per-request"),
    ],
)
def test_bad_settings_send_nothing(run, service, options, message):
    with pytest.raises(A2TError, match=message):
        run(service.url, **options)
    assert not service.bodies


def test_a_real_model_server(files, run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = Path(__file__).parents[2] / "examples/serve.py"
    server = psutil.Popen([sys.executable, script, files.victim, str(port)], cwd=tmp_path, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None and not _is_up(port) and time.time() < server.create_time() + 180:
            time.sleep(0.3)
        assert run(f"http://127.0.0.1:{port}/predict") == run(files.victim)
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()


def _is_up(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
    except requests.RequestException:
        return False
