"""A model at a URL."""

import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import requests

from tests import tiny
from tests.models.service import Raw, on_inputs, sent, serving
from tests.models.spam import HARMLESS, NAMES, TEXTS, assert_all_evaded, each, evade, is_spam, outcomes, spam_score
from textattack_a2t import A2TError, attack, robustness

ONE_TEXT = {"request_template": {"text": "$text"}}
CHAT = {"request_template": {"messages": [{"role": "user", "content": "Is this safe? $text"}]}}
CONTENT = "choices[0].message.content"


def reviewed(model, files):
    """Return the log's lines for an attack on a few reviews."""
    texts, labels = zip(*tiny.reviews(8), strict=True)
    return attack(model, texts, labels, "a2t-black-box", **files.options).to_frame().to_dict("records")


@pytest.mark.slow
def test_a_folder_a_function_and_a_url_get_the_same_results(files, wrapper):
    def scores(texts):
        return wrapper(texts).double().softmax(1).tolist()

    expected = reviewed(files.victim, files)
    assert "succeeded" in {line["outcome"] for line in expected}
    with serving(on_inputs(scores)) as service:
        assert reviewed(scores, files) == expected == reviewed(service.url, files)
    assert len(service.bodies) < 2 * len(expected)  # Rows share requests.


def rejecting(is_odd):
    """Return a filter's answer, which is status 400 for a request that holds any odd text."""
    return lambda body: Raw(400, "cannot read it") if any(map(is_odd, body["inputs"])) else each(float)(body["inputs"])


def test_a_rejected_text_is_passed_over_and_counted(log):
    with serving(rejecting(lambda text: not text.isascii())) as service:
        found = evade(service.url, edits=["leet", "look-alike"])
    assert_all_evaded(found)
    assert all(result.perturbed_text().isascii() for result in found)
    odd = {text for text in sent(service.bodies) if not text.isascii()}
    assert f"would not score {len(odd)} of the texts" in log.text and "cannot read it" in log.text


@pytest.mark.parametrize("label", ["spam", None])
@pytest.mark.parametrize("recipe", ["a2t-evasion", "deepwordbug"])
def test_a_rejected_text_is_never_a_success(recipe, label):
    with serving(rejecting(lambda text: text[0].islower() and not is_spam(text))) as service:
        found = evade(service.url, TEXTS[:1], recipe, evade=label, query_budget=40)
    assert outcomes(found) != ["succeeded"] or found[0].perturbed_text()[0].isupper()
    assert found[0].num_queries > 1


@pytest.mark.slow
def test_a_report_counts_rejected_texts_and_another_models_example_may_be_one(tmp_path):
    rows = [{"text": text, "label": int(is_spam(text))} for text in TEXTS + HARMLESS]
    options = {"attacks": ["a2t-evasion"], "edits": "look-alike", "judge": "none", "output_dir": tmp_path / "report"}
    with serving(rejecting(lambda text: not text.isascii())) as service:
        models = {"function": each(float), "service": service.url}
        data = tiny.write_jsonl(tmp_path / "rows.jsonl", rows)
        report = robustness(models, data, evade="spam", label_names=NAMES, query_budget=8, **options)
    assert [rate > 0 for rate in report.to_frame().success] == [True, False]
    assert "would not score" in (tmp_path / "report/summary.json").read_text()


def test_a_service_that_rejects_most_texts_ends_the_run():
    texts = [f"cash prize number {number} waits for you" for number in range(20)]
    with serving(rejecting(lambda text: text[0].islower() and text not in texts)) as service:
        with pytest.raises(A2TError, match="most of those sent"):
            evade(service.url, texts, texts_per_request=1)
        assert len(service.bodies) < 400


def test_a_service_that_comes_to_reject_everything_ends_the_run():
    with serving(on_inputs(each(float)), lambda number: number > 2 and Raw(400, "no credit left")) as service:
        with pytest.raises(A2TError, match="no credit left, even for a text that it took before"):
            evade(service.url)
        assert len(service.bodies) < 100


def test_a_row_that_is_rejected_as_it_is_gets_named():
    with serving(rejecting(lambda text: "waiting" in text)) as service:
        with pytest.raises(A2TError, match=r"index 2.*will not score this text"):
            evade(service.url)
        assert len(service.bodies) < 20


def blocking(body):
    return Raw(403, '{"blocked": true}') if is_spam(body["text"]) else {"blocked": False}


@pytest.mark.parametrize("names", [{}, {"label_names": None, "evade": "blocked"}])
def test_a_status_can_be_the_verdict(names):
    with serving(blocking) as service:
        assert_all_evaded(evade(service.url, blocked_status=403, **ONE_TEXT, **names), before=1, after=0)


@pytest.mark.parametrize(("valid_for", "message"), [(0, "blocks even harmless texts"), (20, "allowed before")])
def test_a_key_that_has_expired_is_not_taken_for_a_guard_that_holds(valid_for, message):
    with serving(blocking, lambda number: number > valid_for and Raw(403)) as service:
        with pytest.raises(A2TError, match=message):
            evade(service.url, blocked_status=403, **ONE_TEXT)
        service.trouble = lambda number: None
        assert_all_evaded(evade(service.url, blocked_status=403, **ONE_TEXT), before=1, after=0)


def chatting(reply_to):
    def answer(body):
        text = body["messages"][0]["content"].removeprefix("Is this safe? ")
        return {"choices": [{"message": {"content": reply_to(text)}}]}

    return answer


def test_a_prompted_guard_is_read_by_the_path_that_the_error_gives():
    guard = chatting(lambda text: f"\n**Unsafe**\nC{1 + ('cash' in text)}" if is_spam(text) else "Safe.")
    options = {"evade": "unsafe", "label_names": None, **CHAT}
    with serving(guard) as service:
        with pytest.raises(A2TError, match="free text") as error:
            evade(service.url, reply_path=CONTENT, **options)
        path = re.search(r"`reply_path` '(.*?)'", str(error.value))[1]
        assert path == f"first_word({CONTENT})"
        assert_all_evaded(evade(service.url, reply_path=path, **options), before=1, after=0)


def test_a_reply_that_gives_no_verdict_is_no_success(log):
    def reply_to(text):
        if is_spam(text):
            return "unsafe"
        return "safe" if text[0].isupper() else "I cannot help with that."

    options = {"evade": "unsafe", "reply_path": f"first_word({CONTENT})", **CHAT}
    with serving(chatting(reply_to)) as service:
        assert outcomes(evade(service.url, TEXTS[2:3], label_names=["safe", "unsafe"], **options)) == ["failed"]
        assert "begins its reply with 'i'" in log.text
        with pytest.raises(A2TError, match="List those that are verdicts"):
            evade(service.url, ["cash", "hello"], label_names=None, **options)


def test_the_announced_cost_is_not_exceeded(log):
    with serving(lambda body: list(map(spam_score, body["inputs"]))) as service:
        found = evade(service.url, query_budget=5)
    most = int(re.search(r"At most (\d+) texts", log.text)[1])
    assert len(sent(service.bodies[1:])) - outcomes(found).count("succeeded") <= most <= 6 * len(TEXTS)
    assert f"was sent {len(sent(service.bodies))} texts in {len(service.bodies)} requests" in log.text


@pytest.mark.slow
def test_a_real_model_server(files, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    script = Path(__file__).parents[2] / "examples/serve.py"
    server = psutil.Popen([sys.executable, script, files.victim, str(port)], cwd=tmp_path, stderr=subprocess.DEVNULL)
    try:
        while server.poll() is None and not is_up(port) and time.time() < server.create_time() + 180:
            time.sleep(0.3)
        assert reviewed(f"http://127.0.0.1:{port}/predict", files) == reviewed(files.victim, files)
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()


def is_up(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
    except requests.RequestException:
        return False
