"""What is sent to a service, and where its entries are found."""

import pytest

from tests.models.service import serving
from tests.models.spam import TEXTS, assert_all_evaded, evade, spam_score
from textattack_a2t import A2TError, attack


def named(text):
    return [{"label": "spam", "score": spam_score(text)}, {"label": "ham", "score": 1 - spam_score(text)}]


SERVICES = {
    "Text Embeddings Inference": (
        {"request_template": '{"inputs": "$rows", "truncate": true}'},
        lambda body: [named(text) for [text] in body["inputs"]],
    ),
    "the hub's serverless API": (
        {},
        lambda body: [[max(named(text), key=lambda one: one["score"]) for text in body["inputs"]]],
    ),
    "OpenAI's moderation": (
        {"request_template": {"a": [{"input": "$texts"}]}, "reply_path": "results[*].scores"},
        lambda body: {
            "results": [
                {"scores": {"spam": spam_score(t), "ham": 0.01, "illicit": None}} for t in body["a"][0]["input"]
            ]
        },
    ),
    "one text and one score": (
        {"request_template": '{"comment": "$text"}', "reply_path": "summary.value"},
        lambda body: {"summary": {"value": spam_score(body["comment"])}},
    ),
    "a text inside a prompt": (
        {"request_template": '{"prompt": "Costs $5. Is this spam? <<$text>> Say $textually."}'},
        lambda body: spam_score(
            body["prompt"].removeprefix("Costs $5. Is this spam? <<").removesuffix(">> Say $textually.")
        ),
    ),
}


@pytest.mark.parametrize("kind", SERVICES)
def test_each_kind_of_service_is_read(kind):
    options, answer = SERVICES[kind]
    with serving(answer) as service:
        assert_all_evaded(evade(service.url, **options))


def test_a_text_goes_into_a_prompt_as_it_is(tmp_path):
    text = 'cash "$text" \\1 \n {x}'
    (tmp_path / "template.json").write_text('{"prompt": "Judge: $text"}')
    with serving(lambda body: spam_score(body["prompt"])) as service:
        evade(service.url, [text], request_template=tmp_path / "template.json")
        assert {"prompt": f"Judge: {text}"} in service.bodies
        with pytest.raises(A2TError, match="the rows are pairs"):
            attack(service.url, [("a", "b")], None, "a2t-evasion", request_template=tmp_path / "template.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"request_template": '{"inputs": ""}'}, "single quotes"),
        ({"request_template": '{"a": "$texts", "b": "Judge $text"}'}, "needs one of"),
        ({"request_template": "{"}, "Cannot read `request_template`"),
        ({"reply_path": "a[["}, "no JMESPath"),
        ({"request_headers": ["A: $NOT_SET_ANYWHERE"]}, "NOT_SET_ANYWHERE"),
        ({"request_headers": ["no colon"]}, "one line"),
        ({"texts_per_request": 0}, "texts_per_request"),
        ({"scores": "odds"}, "Give one of probabilities"),
        ({"blocked_status": 200}, "from 300 up"),
        ({"blocked_status": 403}, "one answer from each status"),
    ],
)
def test_bad_settings_send_nothing(options, message):
    with serving(lambda body: None) as service, pytest.raises(A2TError, match=message):
        evade(service.url, TEXTS, **options)
    assert not service.bodies
