"""Functions, estimators and pipelines as victims, and the one call."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from tests import tiny
from textattack_a2t import A2TError, attack, robustness

ROWS = tiny.reviews(60, good=[*tiny.GOOD, "odd"], bad=[*tiny.BAD, "fine", "decent"])
TEXTS = [text for text, _ in tiny.reviews(10)]


def fitted(estimator, labels):
    return make_pipeline(TfidfVectorizer(), estimator).fit([text for text, _ in ROWS], labels)


def wins(found):
    frame = found.to_frame()
    won = frame[frame.outcome == "succeeded"]
    assert len(won)
    return [[row["text"] for row in won[side]] for side in ("original", "perturbed")]


@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (LogisticRegression(), [label for _, label in ROWS]),
        (LinearSVC(), [2 * label - 1 for _, label in ROWS]),
        (SVC(), ["film" if "film" in text else ("bad", "good")[label] for text, label in ROWS]),
        (OneVsRestClassifier(LogisticRegression()), np.array([[y, "film" in x] for x, y in ROWS])),
        (MultiOutputClassifier(LogisticRegression()), np.array([[y, "film" in x] for x, y in ROWS])),
    ],
)
def test_an_estimators_own_answer_changes(files, estimator, labels):
    model = fitted(estimator, labels)
    before, after = map(model.predict, wins(attack(model, TEXTS, **files.options)))
    assert (before != after).reshape(len(before), -1).any(1).all()


def test_a_pipeline_and_a_model_with_its_tokenizer_keep_their_gradients(files, wrapper, log):
    expected = attack(files.victim, TEXTS, **files.options).to_frame()
    for model in (transformers.pipeline("text-classification", files.victim), (wrapper.model, wrapper.tokenizer)):
        assert attack(model, TEXTS, **files.options).to_frame().equals(expected)
    assert "no gradients" not in log.text


def test_a_pipeline_that_does_more_is_called(files, log):
    class Deaf(transformers.TextClassificationPipeline):
        def preprocess(self, text, **options):
            return super().preprocess(text.replace("fine", "good").replace("decent", "good"), **options)

    model = transformers.pipeline("text-classification", files.victim, pipeline_class=Deaf)
    assert list(attack(model, "the film was good .", **files.options).to_frame().outcome) == ["failed"]
    assert "ranked by deleting them" in log.text


def test_a_model_that_gives_only_labels_is_named_so(files, log):
    def model(texts):
        return ["spam" if "good" in text else "ham" for text in texts]

    found = attack(
        model, ["a good film", "a good story"], ["spam", "spam"], label_names=["ham", "spam"], **files.options
    )
    assert model(wins(found)[1]) == ["ham", "ham"] and "gives only labels" in log.text
    with pytest.raises(A2TError, match="--label-names"):
        attack(model, ["a dull film"], **files.options)


def test_named_classes_are_alphabetical_unless_listed(files):
    def model(texts):
        return [[{"label": "b", "score": 0.2}, {"label": "c", "score": 0.1}, {"label": "a", "score": 0.7}]] * len(texts)

    assert attack(model, "x", **files.options).to_frame().original_output[0] == 0
    assert attack(model, "x", label_names=["c", "b", "a"], **files.options).to_frame().original_output[0] == 2


def test_ranking_a_long_text_needs_far_fewer_queries_than_words(files):
    def model(texts):
        return [[0, text.count("good") - 0.5] for text in texts]

    found = attack(model, "dull story " * 150 + "good " + "dull story " * 50, **files.options)
    assert found.to_frame().outcome[0] == "succeeded" and found[0].num_queries < 70


def test_the_frame_has_the_logs_columns_and_the_display_marks_edits(cli, files):
    found = attack(files.victim, pd.Series(["the film was good <script>"], index=[7]), np.array([1]), **files.options)
    flags = ["--model-from-huggingface", files.victim, "--dataset-from-file", files.data, *files.flags, "-n", 1]
    cli("attack", "--recipe", "a2t", *flags, "--log-to-jsonl", "log.jsonl")
    assert list(found.to_frame()) == list(tiny.read_jsonl("log.jsonl")[1])
    assert "<mark>good</mark> &lt;script&gt;" in found._repr_html_() and "[[" in repr(found)


@pytest.mark.parametrize("recipe", ["a2t", "a2t-strong", "deepwordbug"])
def test_protected_phrases_stay(files, recipe):
    texts = ["the Good Film was good , the film was lovely ."]
    found = attack(files.victim, texts, recipe=recipe, protect=["good film"], **files.options)
    assert found[0].num_queries > 1 and found[0].perturbed_text().startswith("the Good Film ")


def test_a_python_file_on_the_command_line(cli, files):
    Path("m.py").write_text("def model(texts):\n    return [[0, t.count('good') - 0.5] for t in texts]\n")
    data = ["--dataset-from-file", files.data, *files.flags]
    cli("attack", "--recipe", "a2t", "--model-from-file", "m.py", *data, "--log-to-jsonl", "log.jsonl")
    assert "succeeded" in {line.get("outcome") for line in tiny.read_jsonl("log.jsonl")}
    cli("robustness", "--models", "f=m.py", f"t={files.victim}", *data, "--attacks", "a2t", "--aopc-rows", 1, "-n", 8)
    summary = json.loads(Path("report/summary.json").read_text())
    assert [model["runs"][0]["gradients"] for model in summary["models"].values()] == [False, True]
    assert any("f gives no gradients" in warning for warning in summary["warnings"])


def test_robustness_takes_the_objects(files, wrapper):
    models = {"t": (wrapper.model, wrapper.tokenizer), "s": fitted(LogisticRegression(), [y for _, y in ROWS])}
    report = robustness(models, files.data, attacks=["a2t"], judge="none", aopc_rows=0, **files.options)
    assert list(report.to_frame().model) == ["t", "s"] and (report.to_frame().success > 0).all()


@pytest.mark.parametrize(
    ("model", "texts", "labels", "message"),
    [
        (3, TEXTS, None, "Give a function"),
        (LogisticRegression(), TEXTS, None, "fitted"),
        (lambda text: text.lower(), TEXTS, None, "a list of texts"),
        (lambda texts: [[0, 1]], TEXTS, None, "1 entries for 4"),
        (len, [], None, "no texts"),
        (len, ["a", None], None, "index 1"),
        (len, TEXTS, [0], "10 texts and 1 labels"),
    ],
)
def test_bad_input(files, model, texts, labels, message):
    with pytest.raises(A2TError, match=message):
        attack(model, texts, labels, **files.options)


@pytest.mark.parametrize(
    "reply", [lambda p: {"label": "toxic", "score": p}, lambda p: p or 0], ids=["one label's score", "0 for 0.0"]
)
def test_a_single_score_is_read_as_it_is(reply):
    def model(texts):
        return [reply(0.9 if "horrid" in text else 0.0 if "person" in text else 0.1) for text in texts]

    found = attack(model, "horrid person", np.int64(1), "a2t-evasion", label_names=["fine", "toxic"], edits="leet")
    assert found[0].perturbed_result.raw_output.tolist() == pytest.approx([1, 0])


def test_an_estimators_own_threshold_holds(files):
    model = fitted(FixedThresholdClassifier(LogisticRegression(), threshold=0.25), [label for _, label in ROWS])
    frame = attack(model, TEXTS, **files.options).to_frame()
    assert list(frame.original_output) == list(model.predict(TEXTS)) != list(model.predict_proba(TEXTS).argmax(1))


def test_options_are_neither_kept_nor_dropped_in_silence(wrapper, log):
    answers = [
        attack(wrapper, "good", recipe="a2t-evasion", multi_label=on)[0].original_result.output for on in (True, None)
    ]
    assert answers == [(0, 1), 1]
    attack(wrapper, "good", recipe="a2t-evasion", min_similarity=0.99)
    assert "--min-similarity has no effect" in log.text
    with pytest.raises(A2TError, match="for a model at a URL"):
        attack(wrapper, "good", request_timeout=3)
