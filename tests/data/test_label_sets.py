import json

import datasets
import numpy as np
import pandas as pd
import pytest
from transformers import BertConfig

from tests import tiny
from tests.data.helpers import (
    FILTER,
    MOODS,
    SHORT_TEXTS,
    THREE,
    evading,
    frame,
    labels_of,
    rows,
    saved,
)
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.rows import load_rows

SETS = [(1, 0, 1), (0, 1, 0), (0, 0, 0), (1, 0, 0)]
NAMED = [["joy", "fear"], ["anger"], [], ["joy"]]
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
    data, file = pd.DataFrame({"comment": SHORT_TEXTS, **LAYOUTS[name]}), folder / name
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
        list(zip(SHORT_TEXTS, SETS, strict=True)),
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
    data = load_dataset(
        datasets.Dataset.from_dict({"text": SHORT_TEXTS, "labels": [[2, 0], [1], [], [2]]}, features), MOODS
    )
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


@pytest.mark.parametrize("joiner", "#|;")
@pytest.mark.parametrize("labels", [["spam#money", "chat", "money#spam"], ["spam#money", "chat", "spam#money", "spam"]])
def test_joined_labels_are_a_set_and_no_class_of_their_own(labels, joiner):
    data = load_dataset(frame([label.replace("#", joiner) for label in labels]))
    assert data.classes == Classes(3, ["chat", "money", "spam"], True)
    assert labels_of(data)[:3] == [(0, 1, 1), (1, 0, 0), (0, 1, 1)]


def test_a_joiner_may_belong_to_a_name():
    assert load_dataset(frame(["C#", "C", "F#", "this|that"])).classes == Classes(4, ["C", "C#", "F#", "this|that"])
    model = BertConfig(id2label={0: "fare", 1: "fare#time", 2: "time"})
    assert labels_of(load_dataset(frame(["fare#time", "fare", "time"]), model)) == [1, 0, 2]


def test_a_key_that_a_row_lacks_is_unknown_and_not_no(tmp_path, log):
    marks = [{"joy": 1, "anger": 0, "fear": 0}, {"anger": 1, "fear": 0}, {"joy": 0, "anger": 0, "fear": 1}]
    file = tiny.write_jsonl(tmp_path / "a.jsonl", [{"text": f"text {n}", **row} for n, row in enumerate(marks)])
    assert rows(load_dataset(file, MOODS)) == [("text 0", (1, 0, 0)), ("text 2", (0, 0, 1))]
    assert "1 unlabelled rows of 3" in log.text
    assert [len(evading(file, MOODS, label)) for label in ("joy", "anger")] == [2, 3]


@pytest.mark.parametrize(
    "labels",
    [
        {"spam": [1, 0, 1], "abuse": [0, 0, 1]},
        {"labels": [["spam"], [], ["spam", "abuse"]]},
        {"labels": [[1, 0], [0, 0], [1, 1]]},
    ],
    ids=["columns", "lists", "vectors"],
)
@pytest.mark.parametrize("evade", [None, "spam"])
def test_a_model_that_does_not_say_that_it_is_multi_label_is_refused_on_such_rows(labels, evade):
    data = load_rows(pd.DataFrame({"text": ["a short text"] * 3, **labels}))
    with pytest.raises(A2TError, match=r"row 2 has 0 of the model's classes .* add --multi-label"):
        data.labelled(Classes(2, ["spam", "abuse"]), evade)
    expected = [1, 0, 1] if evade else [(1, 0), (0, 0), (1, 1)]
    assert data.labelled(Classes(2, ["spam", "abuse"], True), evade).labels == expected


def test_one_hot_columns_serve_a_model_that_picks_one_class():
    data = pd.DataFrame({"text": ["a short text"] * 2, "ham": [0, 1], "spam": [1, 0]})
    assert labels_of(load_dataset(data, FILTER)) == [0, 1]
