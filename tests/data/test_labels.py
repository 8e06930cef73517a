import datasets
import numpy as np
import pandas as pd
import pytest
import textattack
import torch
from transformers import BertConfig

from tests.data.helpers import (
    FILTER,
    MOODS,
    SENTIMENT,
    THREE,
    frame,
    labels_of,
    rows,
    saved,
)
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data.labels import Classes, class_number, classes_of


def test_labels_in_another_order_are_matched_by_name(tmp_path):
    file = saved(tmp_path, "a.csv", "text,label\ngood,0\nbad,1\n")
    assert rows(load_dataset(file, SENTIMENT, label_names=["Positive", "Negative"])) == [("good", 1), ("bad", 0)]
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["positive", "negative"])
    )
    hub = datasets.Dataset.from_dict({"text": ["good", "bad"], "label": [0, 1]}, features)
    assert rows(load_dataset(hub, SENTIMENT)) == [("good", 1), ("bad", 0)]
    with pytest.raises(A2TError, match="do not match"):
        load_dataset(file, SENTIMENT, label_names=["positive", "other"])


def test_names_that_the_model_lacks_go_by_their_order(tmp_path):
    file = saved(tmp_path, "a.csv", "text,label\ngood,up\nbad,down\n")
    with pytest.raises(A2TError, match="--label-names"):
        load_dataset(file, BertConfig())
    dataset = load_dataset(file, BertConfig(), label_names=["up", "down"])
    assert (rows(dataset), dataset.label_names) == ([("good", 0), ("bad", 1)], ["up", "down"])
    assert load_dataset(file).label_names == ["down", "up"]


def test_unlabelled_rows_are_counted_apart_and_the_rest_keep_their_places(tmp_path, log):
    dataset = load_dataset(saved(tmp_path, "a.csv", "text,label\na,-1\nb,1\nc,-1\nd,0\n"), SENTIMENT)
    assert (rows(dataset), [dataset.source_index(i) for i in (0, 1)]) == ([("b", 1), ("d", 0)], [1, 3])
    assert "2 unlabelled rows" in log.text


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


@pytest.mark.parametrize("kind", [float, torch.tensor, np.float32, np.array])
def test_a_number_of_any_type_is_a_class(kind):
    found = labels_of(load_dataset(textattack.datasets.Dataset([("a", kind(1)), ("b", kind(0))]), SENTIMENT))
    assert (found, {*map(type, found)}) == ([1, 0], {int})


def test_a_class_is_found_by_name_or_number():
    moods, stars = classes_of(MOODS), Classes(3, ["1", "2", "3"])
    assert [class_number(moods, label) for label in ("Fear", "1", 0)] == [2, 1, 0]
    assert (class_number(stars, "3"), class_number(Classes(2), "LABEL_1"), class_number(Classes(), 5)) == (2, 1, 5)
    for classes, label in ((moods, "grief"), (moods, 3), (moods, -1), (stars, 0)):
        with pytest.raises(A2TError, match=r"no class .*Give one of \['"):
            class_number(classes, label)


@pytest.mark.parametrize("names", [["1", "2"], ["1", "0"]])
def test_a_class_label_column_holds_numbers_even_if_its_names_are_numerals(names):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=names))
    data = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [0, 1]}, features)
    assert [label for _, label in rows(load_dataset(data, SENTIMENT))] == [0, 1]


def test_a_label_is_one_class_however_its_letters_are_encoded():
    data = load_dataset(pd.DataFrame({"text": ["a b"] * 4, "label": ["gêné", "ge\u0302ne\u0301", "ok", "ｏｋ"]}))
    assert [data[index][1] for index in range(4)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,label\na,spam\nb,\nc,ham\nd\n"),
        ("a.jsonl", '{"text":"a","label":0}\n{"text":"b"}\n{"text":"c","label":1}\n{"text":"d","label":null}'),
    ],
)
def test_rows_whose_label_is_unknown_are_left_out_and_counted(tmp_path, log, name, content):
    data = load_dataset(saved(tmp_path, name, content), FILTER)
    assert (rows(data), data.source_indices) == ([("a", 0), ("c", 1)], [0, 2])
    assert "2 unlabelled rows of 4" in log.text


def test_a_column_that_is_named_after_a_class_says_where_that_class_holds():
    assert labels_of(load_dataset(frame([1, 0], "spam"), FILTER)) == [0, 1]
    assert labels_of(load_dataset(frame([1, 0], "ham"), FILTER)) == [1, 0]


def test_a_refusal_lists_only_as_many_classes_as_fit():
    many = BertConfig(id2label={number: f"a rather long name for intent {number}" for number in range(77)})
    with pytest.raises(A2TError, match=r"intent 0', .* and \d+ more") as refusal:
        load_dataset(frame(["other"]), many)
    assert len(str(refusal.value)) < 600
