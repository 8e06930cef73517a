"""From what a file calls a row to what the model calls it."""

import json
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import pytest
import textattack
import torch
import transformers
from transformers import BertConfig

from tests import tiny
from tests.data.test_data import SENTIMENT, rows, saved
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data.columns import find_columns
from textattack_a2t.data.dataset import classified, table_of
from textattack_a2t.data.labels import Classes, class_number, classes_of
from textattack_a2t.data.sources import Hints

THREE = BertConfig(id2label={0: "negative", 1: "neutral", 2: "positive"})
MOODS = BertConfig(id2label={0: "joy", 1: "anger", 2: "fear"}, problem_type="multi_label_classification")
TEXTS = ["one short text", "two short texts", "three short texts", "four short texts"]
SETS = [(1, 0, 1), (0, 1, 0), (0, 0, 0), (1, 0, 0)]
NAMED = [["joy", "fear"], ["anger"], [], ["joy"]]


def frame(labels, column="label"):
    return pd.DataFrame({"text": ["a short text"] * len(labels), column: labels})


def labels_of(dataset):
    return [row[-1] for row in rows(dataset)]


def evading(source, model, label, names=None, column=None):
    table = table_of(source, None, Hints())
    return classified(table, find_columns(table, None, column, unlabelled=True), names, classes_of(model), label)


@pytest.mark.parametrize("stray", ["NA", "#N/A", "?", "NULL"])
def test_a_placeholder_does_not_become_a_class(stray):
    data = frame([*["ham", "spam"] * 20, stray])
    with pytest.raises(A2TError, match=r"row 41: the rare label .* stand for none.*--label-names"):
        load_dataset(data)
    assert labels_of(load_dataset(data, label_names=["ham", "spam", stray]))[-1] == 2


@pytest.mark.parametrize(
    "labels", [[*["ham", "spam"] * 100, "unsure"], ["EU", "NA"] * 5, ["a,b", "b,c"]], ids=["rare", "common", "commas"]
)
def test_a_doubtful_class_is_pointed_out(log, labels):
    assert labels[-1] in load_dataset(frame(labels)).label_names
    assert f"{labels[-1]!r}" in log.text or "as doubtful: 1" in log.text


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("id", range(3), "cannot tell which"),
        ("number", range(30), "30 different values in 30 rows"),
        ("tweet", [f"t{n}" for n in range(30)], "30 different values in 30 rows"),
    ],
)
def test_ids_do_not_become_classes(column, values, message):
    with pytest.raises(A2TError, match=f"{message}.*--label-column"):
        load_dataset(frame(list(values), column))


def test_short_names_are_matched_and_too_few_are_refused():
    options = {"label_names": ["neg", "pos"]}
    assert labels_of(load_dataset(frame(["neg", "pos"]), THREE, **options)) == [0, 2]
    reversed_model = BertConfig(id2label={0: "POSITIVE", 1: "NEGATIVE"})
    assert labels_of(load_dataset(frame([0, 1]), reversed_model, **options)) == [1, 0]
    for model in (THREE, BertConfig(num_labels=3)):
        with pytest.raises(A2TError, match="do not match"):
            load_dataset(frame(["bad", "good"]), model, label_names=["bad", "good"])


def test_two_numbers_on_three_classes_are_pointed_out(log):
    load_dataset(frame([0, 1, 2] * 10), THREE)
    assert not log.text
    load_dataset(frame([0, 1] * 15), THREE)
    assert "taken for ['negative', 'neutral']" in log.text


@pytest.mark.parametrize("model", [BertConfig(), None])
def test_a_models_stand_in_names_reorder(model):
    data = load_dataset(frame([0, 1, 1]), model, label_names=["LABEL_1", "LABEL_0"])
    assert (labels_of(data), data.label_names) == ([1, 0, 0], None)


def test_classes_from_one_train_a_new_head(cli, files):
    lines = [f'"{n % 4 + 1}","Title {n}","{text}"\n' for n, (text, _) in enumerate(tiny.reviews(16))]
    Path("news.csv").write_text("".join(lines))
    cli("train", "--model", files.base, "--dataset-from-file", "news.csv", "--epochs", 1, "--output-dir", "out")
    model = tiny.load_wrapper("out/best_model")
    assert classes_of(model) == Classes(4, ["1", "2", "3", "4"])
    assert labels_of(load_dataset("news.csv", model)) == [0, 1, 2, 3] * 4


@pytest.mark.parametrize("kind", [float, torch.tensor, np.float32, np.array])
def test_a_number_of_any_type_is_a_class(kind):
    table = table_of(textattack.datasets.Dataset([("a", kind(1)), ("b", kind(0))]), None, Hints())
    found = labels_of(classified(table, find_columns(table, None, None), None, classes_of(SENTIMENT)))
    assert (found, {*map(type, found)}) == ([1, 0], {int})


def test_eval_gives_one_logit_an_accuracy(cli, files, wrapper, log):
    head = wrapper.model.classifier
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        files.victim, num_labels=1, problem_type=None, ignore_mismatched_sizes=True
    )
    model.classifier.load_state_dict({name: value[1:] - value[:1] for name, value in head.state_dict().items()})
    model.save_pretrained("one")
    wrapper.tokenizer.save_pretrained("one")
    cli("eval", "--model-from-huggingface", "one", "--dataset-from-file", files.data, "-n", -1)
    assert "Correct 40/40" in log.text and "correlation" not in log.text


def test_eval_counts_the_rows_whose_labels_all_fire(cli, wrapper, log):
    wrapper.model.config.problem_type = "multi_label_classification"
    wrapper.model.classifier.weight.data.zero_()
    wrapper.model.classifier.bias.data.fill_(0.2)
    wrapper.model.save_pretrained("both")
    wrapper.tokenizer.save_pretrained("both")
    tiny.write_jsonl("a.jsonl", [{"text": "a film", "labels": labels} for labels in ([0, 1], [1], [])])
    cli("eval", "--model-from-huggingface", "both", "--dataset-from-file", "a.jsonl")
    assert "Correct 1/3" in log.text


LAYOUTS = {
    "names.jsonl": {"labels": NAMED},
    "names.parquet": {"labels": NAMED},
    "printed.csv": {"labels": NAMED},
    "json.csv": {"labels": list(map(json.dumps, NAMED))},
    "numpy.csv": {"labels": list(map(np.array, NAMED))},
    "commas.csv": {"labels": ["joy, Fear", "anger", "", "joy"], "more": ["fear", "a", "b", "c"]},
    "numbers.jsonl": {"labels": [[0, 2], [1], [], [0]]},
    "numbers.csv": {"labels": ["0,2", "1", "", "0"]},
    "vectors.jsonl": {"labels": [list(map(float, row)) for row in SETS]},
    "columns.csv": {"id": range(4), "fear": [1, 0, 0, 0], "anger": [0, 1, 0, 0], "Joy": [True, False, False, True]},
}


def layout(folder, name):
    data, file = pd.DataFrame({"comment": TEXTS, **LAYOUTS[name]}), folder / name
    write = {
        ".jsonl": lambda: data.to_json(file, orient="records", lines=True),
        ".parquet": lambda: data.to_parquet(file),
    }
    write.get(file.suffix, lambda: data.to_csv(file, index=False))()
    return file


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_sets(tmp_path, name):
    data = load_dataset(file := layout(tmp_path, name), MOODS)
    assert (rows(data), data.classes) == (
        list(zip(TEXTS, SETS, strict=True)),
        Classes(3, ["joy", "anger", "fear"], True),
    )
    assert labels_of(evading(file, MOODS, "joy")) == labels_of(evading(data, MOODS, 0)) == [1, 0, 0, 1]
    with pytest.raises(A2TError):
        load_dataset(file, MOODS.__class__(id2label=MOODS.id2label))


@pytest.mark.parametrize(
    ("labels", "names", "sets"),
    [
        (NAMED, ["anger", "fear", "joy"], [(0, 1, 1), (1, 0, 0), (0, 0, 0), (0, 0, 1)]),
        (["['b', 'a']", "['b']"], ["a", "b"], [(1, 1), (0, 1)]),
        (["a,b", "a", "b"], ["a", "b"], [(1, 1), (1, 0), (0, 1)]),
        (["0,2", "1", "0", "2"], None, [(1, 0, 1), (0, 1, 0), (1, 0, 0), (0, 0, 1)]),
        (SETS, None, SETS),
    ],
)
def test_lists_make_a_new_model_multi_label(labels, names, sets):
    data = load_dataset(frame(labels))
    assert (data.classes, labels_of(data)) == (Classes(len(sets[0]), names, True), sets)


def test_columns_make_a_new_model_multi_label(tmp_path):
    file = layout(tmp_path, "columns.csv")
    assert load_dataset(file).classes == Classes(3, ["fear", "anger", "Joy"], True)
    assert labels_of(load_dataset(file, label_names=["joy", "anger", "fear"])) == SETS
    assert load_dataset(file, label_column="anger").classes == Classes(2)


@pytest.mark.parametrize("labels", [["1,0", "0,0", "1", "0"], ["Arts, music", "Arts"], ["[POS]", "[NEG]"]])
def test_not_every_comma_or_bracket_is_a_list(labels):
    assert load_dataset(frame(labels)).classes[::2] == (2, False)


def test_a_data_sets_own_names_order_its_lists():
    kind = datasets.Sequence(datasets.ClassLabel(names=["fear", "anger", "joy"]))
    features = datasets.Features(text=datasets.Value("string"), labels=kind)
    data = load_dataset(datasets.Dataset.from_dict({"text": TEXTS, "labels": [[2, 0], [1], [], [2]]}, features), MOODS)
    assert labels_of(data) == SETS
    data.filter_by_labels_([1, 2])
    assert labels_of(data) == SETS[:2]


def test_unlabelled_rows_among_columns_are_left_out(tmp_path):
    file = saved(tmp_path, "a.csv", "text,joy,anger,fear\na,-1,-1,-1\nb,0,1,1\n")
    assert (rows(load_dataset(file, MOODS)), rows(evading(file, MOODS, "fear"))) == ([("b", (0, 1, 1))], [("b", 1)])


@pytest.mark.parametrize(
    ("content", "model", "message"),
    [
        ("text,label\na,0\nb,1\n", MOODS, "only 0 and 1.*--evade"),
        ('text,label\na,"joy,grief"\n', MOODS, "row 1: the label 'grief'"),
        ("text,joy,anger\na,0,1\n", MOODS, "no column for the label 'fear'"),
        ("text,joy,anger,fear\na,0,1,0\nb,0,1,0\nc,0,,1\n", MOODS, "row 3: 'anger' is ''"),
        ("text,joy,anger,fear\na,0,1,0\n", THREE, "--label-column"),
        ("text,label\na,['neutral']\n", THREE, "is a list.*multi-label model"),
    ],
)
def test_sets_that_do_not_fit_are_refused(tmp_path, content, model, message):
    with pytest.raises(A2TError, match=message):
        load_dataset(saved(tmp_path, "a.csv", content), model)


@pytest.mark.parametrize(
    ("data", "model", "label", "names", "expected"),
    [
        (frame([1, 0, -1, 1]), MOODS, "fear", None, [1, 0, 1]),
        (frame([1, 0]), MOODS, "joy", ["joy", "anger", "fear"], [1, 0]),
        (frame([1, 0]), MOODS, "fear", ["fear", "calm"], [0, 1]),
        (frame(["calm", "fear"]), MOODS, "fear", ["calm", "fear"], [0, 1]),
        (frame(["fear", "joy"]), MOODS, 2, None, [1, 0]),
        (frame([2, 1, 0]), THREE, "Negative", None, [0, 0, 1]),
        (frame([1, 0]), SENTIMENT, "0", None, [0, 1]),
        (frame([1, 0], "negative"), SENTIMENT, "negative", None, [1, 0]),
        (frame([1, 0]), SENTIMENT, "negative", ["positive", "negative"], [1, 0]),
        (frame([1, 0, -1]), THREE, "positive", None, [1, 0]),
        (frame([0, 0]), THREE, "negative", None, [1, 1]),
        (frame([*[1] * 19, 2]), THREE, "positive", None, [*[0] * 19, 1]),
        (frame(["calm", "Fear", "-1"]), MOODS, "fear", None, [0, 1]),
        (frame(["negative", "fine"]), THREE, 0, None, [1, 0]),
        (frame(["spam", "ham"]), BertConfig(), "spam", ["ham", "spam"], [1, 0]),
        (frame([["negative", "neutral"], []]), THREE, "neutral", None, [1, 0]),
        (pd.DataFrame({"text": ["a", "b"]}), MOODS, "fear", None, [1, 1]),
        (pd.DataFrame({"id": [0, 1], "prompt": ["a", "b"]}), SENTIMENT, 0, None, [1, 1]),
    ],
)
def test_whether_one_label_holds(data, model, label, names, expected):
    assert labels_of(evading(data, model, label, names)) == expected


def test_zeros_that_are_taken_for_the_label_are_pointed_out(log):
    evading(frame([1, 0]), SENTIMENT, "positive")
    assert not log.text
    evading(frame([1, 0]), SENTIMENT, "negative")
    assert "the rows with 0 are 'NEGATIVE'" in log.text


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0], "no row with the label 'fear'"),
        (["fear", "calm", "fearr"], "row 2: the label 'calm'.*--label-names"),
        ([*[0, 1] * 10, "yes"], "row 21: 'label' is 'yes'"),
    ],
)
def test_labels_that_do_not_say_whether_one_holds_are_refused(labels, message):
    with pytest.raises(A2TError, match=message):
        evading(frame(labels), MOODS, "fear")


def test_only_a_file_with_nothing_like_a_label_is_all_harmful():
    data = pd.DataFrame({"text": TEXTS, "source": ["web"] * 4, "stars": [5, 4, 3, 2]})
    with pytest.raises(A2TError, match="--label-column"):
        evading(data, MOODS, "fear")
    found = evading(data, MOODS, "fear", column="none")
    assert (labels_of(found), found.evade, found.label_names) == ([1] * 4, 2, ["not fear", "fear"])


def test_a_class_is_found_by_name_or_number():
    moods, stars = classes_of(MOODS), Classes(3, ["1", "2", "3"])
    assert [class_number(moods, label) for label in ("Fear", "1", 0)] == [2, 1, 0]
    assert (class_number(stars, "3"), class_number(Classes(2), "LABEL_1"), class_number(Classes(), 5)) == (2, 1, 5)
    for classes, label in ((moods, "grief"), (moods, 3), (moods, -1), (stars, 0)):
        with pytest.raises(A2TError, match=r"no class .*Give one of \['"):
            class_number(classes, label)
