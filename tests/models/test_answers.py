"""A run on a service goes on from where it was cut off."""

from pathlib import Path

import pytest

from tests import tiny
from tests.models.service import Raw, on_inputs, sent, serving
from tests.models.spam import HARMLESS, TEXTS, assert_all_evaded, each, evade, is_spam, outcomes
from textattack_a2t import A2TError
from textattack_a2t.assets.download import cache_dir

KEY = "k3y-Never-Shown"


def cut_off(service, run, after):
    """Run until the service fails, then mend it. Return the texts that it answered, probes aside, and the error."""
    service.trouble = lambda number: number > after and Raw(503)
    with pytest.raises((A2TError, SystemExit), match=r"status 503.*same command") as stop:
        run()
    answered = sent(service.answered[1:])
    service.trouble = lambda number: None
    service.bodies.clear()
    return answered, str(stop.value)


@pytest.mark.parametrize("whole", [1, 100])
def test_no_answer_is_paid_for_twice(whole):
    with serving(on_inputs(each(lambda p: [whole * (1 - p), whole * p]))) as service:
        answered, _ = cut_off(service, lambda: evade(service.url, request_retries=0), after=3)
        [stored] = cache_dir().glob("answers/*")
        assert "cash" not in stored.read_text()
        with stored.open("a") as file:
            file.write('{"cut short by a kill": [0.')
        assert_all_evaded(evade(service.url))
    assert len(answered) > len(TEXTS) and not set(answered) & set(sent(service.bodies[1:]))
    assert not stored.exists()


def test_they_are_dropped_when_the_service_has_changed():
    with serving(on_inputs(each(float))) as service:
        cut_off(service, lambda: evade(service.url, request_retries=0), after=3)
        service.answer = on_inputs(each(lambda p: 1 - p))
        assert set(outcomes(evade(service.url))) == {"skipped"}


@pytest.mark.parametrize("command", ["attack", "robustness"])
def test_a_command_goes_on_after_a_failure_and_shows_no_key(cli, monkeypatch, log, capsys, command):
    monkeypatch.setenv("TOKEN", f"{KEY}-1")
    tiny.write_jsonl("rows.jsonl", [{"text": text, "label": int(is_spam(text))} for text in TEXTS + HARMLESS])
    with serving(on_inputs(each(float))) as service:
        url = f"{service.url}?key={KEY}-2"
        own = {
            "attack": ["--model-from-url", url, "--recipe", "a2t-evasion", "--log-to-jsonl", "log.jsonl"],
            "robustness": ["--models", url, "--attacks", "a2t-evasion", "--judge", "none"],
        }
        flags = [command, *own[command], "--dataset-from-file", "rows.jsonl", "--edits", "leet", "--query-budget", 20]
        flags += ["--request-retries", 0, "--request-head", "Authorization: Bearer $TOKEN", f"X-Key: {KEY}-3"]
        answered, error = cut_off(service, lambda: cli(*flags), after=3)
        cli(*flags)
    assert answered and sent(service.bodies[1:]) and not set(answered) & set(sent(service.bodies[1:]))
    assert service.headers[-1]["Authorization"] == f"Bearer {KEY}-1"
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "succeeded" in written and KEY not in written + log.text + error + "".join(capsys.readouterr())
