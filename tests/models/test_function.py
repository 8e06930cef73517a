"""A function as a model."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests import tiny
from tests.models.service import on_inputs, sent, serving
from tests.models.spam import TEXTS, assert_all_evaded, each, evade
from textattack_a2t import A2TError, attack
from textattack_a2t.data.labels import Classes
from textattack_a2t.models.function import model_from_probabilities, model_in_front_of
from textattack_a2t.models.loading import load_model


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda text: text.lower(), "a list of texts"),
        (lambda texts: [[0, 1]], "1 entries for 4"),
        (lambda texts: "spam", "a list with an entry for each"),
    ],
)
def test_a_function_that_does_not_answer_each_text_is_refused(model, message):
    with pytest.raises(A2TError, match=message):
        evade(model)


def test_its_attributes_state_what_its_scores_are():
    function = each(lambda p: [p, 1 - p])
    function.label_names = ["spam", "rude"]
    function.multi_label = True
    function.outputs = "logits"
    model = load_model(function)
    assert model.classes == Classes(2, ["spam", "rude"], multi_label=True)
    assert model.probabilities(TEXTS[:1])[0] == pytest.approx(1 / (1 + np.exp([-0.9, -0.1])))


def test_ranking_a_long_text_needs_far_fewer_queries_than_words(files):
    def model(texts):
        return [[0, text.count("good") - 0.5] for text in texts]

    found = attack(model, "dull story " * 150 + "good " + "dull story " * 50, **files.options)
    assert found.to_frame().outcome[0] == "succeeded" and found[0].num_queries < 70


@pytest.mark.slow
def test_a_python_file_on_the_command_line(cli, files):
    Path("m.py").write_text("def model(texts):\n    return [[0, t.count('good') - 0.5] for t in texts]\n")
    data = ["--dataset-from-file", files.data, *files.flags]
    cli("attack", "--recipe", "a2t", "--model-from-file", "m.py", *data, "--log-to-jsonl", "log.jsonl")
    assert "succeeded" in {line.get("outcome") for line in tiny.read_jsonl("log.jsonl")}
    cli("robustness", "--models", "f=m.py", f"t={files.victim}", *data, "--attacks", "a2t", "--aopc-rows", 1, "-n", 8)
    summary = json.loads(Path("report/summary.json").read_text())
    assert [model["runs"][0]["gradients"] for model in summary["models"].values()] == [False, True]
    assert any("f gives no gradients" in warning for warning in summary["warnings"])


def test_a_function_of_ours_is_not_probed():
    asked = []

    def predict(texts):
        asked.extend(texts)
        return np.array([[0.25, 0.75]] * len(texts))

    model = model_from_probabilities(predict, Classes(2), name="ours")
    assert model.probabilities(["a"])[0] == pytest.approx([0.25, 0.75])
    assert asked == ["a"]


def test_a_model_in_front_of_another_gives_the_answers_and_borrows_the_gradients(files, log):
    def mending(predict):
        return lambda texts: predict([text.replace("fine", "good").replace("decent", "good") for text in texts])

    inner = load_model(files.victim)
    outer = model_in_front_of(inner, mending, name="mended", digest="one")
    found = [attack(model, "the film was good .", **files.options) for model in (inner, outer)]
    assert [one.to_frame().outcome[0] for one in found] == ["succeeded", "failed"]
    assert "no gradients" not in log.text
    assert outer.classes == inner.classes and outer.identity.lasting and not outer.can_train
    other = model_in_front_of(inner, mending, name="mended", digest="two", gradients=False)
    assert len({inner.identity.digest, outer.identity.digest, other.identity.digest}) == 3
    assert not other.victim.has_gradients


def test_a_service_behind_another_model_is_asked_about_a_text_once_and_again_to_confirm_it():
    def lowering(predict):
        return lambda texts: predict([text.lower() for text in texts])

    with serving(on_inputs(each(float))) as service:
        outer = model_in_front_of(load_model(service.url), lowering, name="lowered", digest="")
        found = evade(outer, edits=["leet", "case"])
    assert_all_evaded(found)
    texts = sent(service.bodies[1:])
    asked_twice = {text for text in texts if texts.count(text) > 1}
    assert asked_twice == {result.perturbed_text().lower() for result in found}
