"""Batches, rates, waits and retries."""

import json
import time
from email.utils import formatdate

import pytest

from tests.models.service import Raw, on_inputs, serving
from tests.models.spam import TEXTS, assert_all_evaded, each, evade
from textattack_a2t import A2TError

ANSWER = on_inputs(each(float))


@pytest.fixture
def waits(monkeypatch):
    """The waits between retries, which are noted and skipped."""
    noted = []
    monkeypatch.setattr("tenacity.sleep_using_event", lambda event: noted.append)
    return noted


@pytest.mark.parametrize(("header", "wait"), [("0.75", 0.75), ("7", 7), ("date", 60), ("soon", 0.5), ("-1", 0.5)])
def test_retry_after_is_obeyed_in_any_form(waits, header, wait):
    header = formatdate(time.time() + 60, usegmt=True) if header == "date" else header
    with serving(ANSWER, {2: Raw(429, "", {"Retry-After": header})}.get) as service:
        assert_all_evaded(evade(service.url))
    assert waits == [pytest.approx(wait, rel=0.25)]


def test_a_wait_of_a_day_is_said_and_not_waited(waits):
    with serving(ANSWER, {2: Raw(429, "", {"Retry-After": 86400})}.get) as service:
        with pytest.raises(A2TError, match=r"wait of 86,400 seconds.*same command"):
            evade(service.url)
        assert not waits


def test_a_quota_for_each_minute_is_outlasted_and_the_waits_are_said(waits, log):
    with serving(ANSWER, lambda number: number > 1 and sum(waits) < 60 and Raw(429)) as service:
        assert_all_evaded(evade(service.url))
    assert "Trying again in 16 seconds" in log.text


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (503, 9), (400, 1), (404, 1)])
def test_a_service_that_has_never_answered_gets_few_retries_unless_it_is_busy(waits, status, requests):
    with serving(lambda body: Raw(status)) as service, pytest.raises(A2TError, match=f"status {status}"):
        evade(service.url)
    assert len(service.bodies) == requests


def test_a_service_that_has_gone_is_named(waits):
    with serving(ANSWER) as service:
        service.trouble = lambda number: number > 1 and Raw(200, [], {"Content-Length": 9})
        with pytest.raises(A2TError, match="cut off or damaged"):
            evade(service.url)
    assert len(waits) == 8


def test_batches_and_concurrency_are_bounded():
    with serving(ANSWER, lambda number: time.sleep(0.03)) as service:
        evade(service.url, texts_per_request=3, concurrent_requests=2, query_budget=4)
    assert (max(len(body["inputs"]) for body in service.bodies), service.busiest) == (3, 2)


def test_the_rate_is_bounded():
    with serving(ANSWER) as service:
        started = time.monotonic()
        evade(service.url, texts_per_request=2, requests_per_second=20, query_budget=1)
    assert len(service.times) >= 8 and service.times[-1] - started >= (len(service.times) - 1) / 20


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Raw(500, "not\nnow"), "status 500: not now"),
        (Raw(429), "requests_per_second"),
        (Raw(401, "a part of the key"), "status 401. Check the key"),
        (Raw(403), "blocked_status"),
        (Raw(200, "[[0.5, 0.5]]"), "an entry for each"),
        (Raw(200, "<html>"), "an entry for each"),
        (Raw(200, json.dumps([[0.5, None]] * len(TEXTS))), "finite scores"),
        (Raw(200, json.dumps([[0.2, 0.3, 0.5]] * len(TEXTS))), "not among"),
    ],
)
def test_a_lasting_failure_is_one_line(waits, reply, message):
    with (
        serving(ANSWER, lambda number: number > 1 and reply) as service,
        pytest.raises(A2TError, match=message) as error,
    ):
        evade(service.url)
    assert "\n" not in str(error.value)
    assert error.value.__cause__ is None and error.value.__suppress_context__
