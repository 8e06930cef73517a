import pandas as pd
import pytest
from transformers import BertConfig

from tests import tiny
from tests.data.helpers import (
    FILTER,
    MAIL,
    SENTIMENT,
    evading,
    frame,
    labels_of,
    rows,
    saved,
    suggested_options,
)
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data import columns


@pytest.mark.parametrize(
    ("record", "inputs"),
    [
        ({"id": 7, "Label": 1, "Text": "x"}, ("Text",)),
        ({"hypothesis": "b", "premise": "a", "label": 1}, ("premise", "hypothesis")),
        ({"s1": "A cat sleeps.", "s2": "A pet rests.", "gold": 1}, ("s1", "s2")),
        ({"body": "A fine little film.", "y": 1}, ("body",)),
    ],
)
def test_columns_are_inferred(tmp_path, record, inputs):
    dataset = load_dataset(tiny.write_jsonl(tmp_path / "a.jsonl", [record]))
    assert (dataset.input_columns, dataset[0][1]) == (inputs, 1)


def test_ambiguous_columns_are_listed_and_can_be_named(tmp_path):
    file = saved(tmp_path, "a.csv", "body,stars,id\nA fine little film.,5,0\nA very poor film.,1,1\n")
    with pytest.raises(A2TError, match=r"\['body', 'stars', 'id'\].*--input-columns and --label-column"):
        load_dataset(file)
    dataset = load_dataset(file, SENTIMENT, input_columns="body", label_column="stars", label_names=["1", "5"])
    assert rows(dataset) == [("A fine little film.", 1), ("A very poor film.", 0)]


def test_an_empty_text_is_kept_and_pointed_out(tmp_path, log):
    assert rows(load_dataset(saved(tmp_path, "a.csv", "text,label\ngood,1\n,0\n"))) == [("good", 1), ("", 0)]
    assert "row 2: 'text' is empty" in log.text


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


def test_each_of_many_columns_is_looked_at_a_few_times(tmp_path, monkeypatch):
    looks, is_prose = [], columns.is_prose
    monkeypatch.setattr(columns, "is_prose", lambda cells: looks.append(1) or is_prose(cells))
    frame = pd.DataFrame({f"c{n}": [n, n + 2] for n in range(200)})
    with pytest.raises(A2TError, match=r"and 1\d\d more hold the text"):
        load_dataset(saved(tmp_path, "a.csv", frame.to_csv(index=False)), BertConfig())
    assert 200 <= len(looks) <= 3 * 200


def reviewed(folder, labels, answers):
    lines = zip(MAIL, labels, answers, strict=True)
    return tiny.write_jsonl(folder / "a.jsonl", [{"text": t, "label": y, "answer": a} for (t, _), y, a in lines])


def test_a_label_that_was_only_asked_about_is_refused_with_a_path_that_reads_it(tmp_path):
    file = reviewed(tmp_path, ["spam"] * 4, ["accept", "reject", "accept", "ignore"])
    options = suggested_options(file, FILTER)
    assert rows(load_dataset(file, FILTER, **options)) == MAIL[:3]
    assert labels_of(evading(file, FILTER, "spam", column=options["label_column"])) == [1, 0, 1]
    assert load_dataset(file, **options).label_names == ["not spam", "spam"]
    assert labels_of(load_dataset(file, FILTER, label_column="label")) == [0] * 4


def test_of_several_labels_that_were_asked_about_only_the_accepted_are_known(tmp_path):
    file = reviewed(tmp_path, ["spam", "ham", "ham", "spam"], ["accept", "accept", "reject", "reject"])
    assert rows(load_dataset(file, FILTER, **suggested_options(file, FILTER))) == MAIL[:2]


@pytest.mark.parametrize(
    ("labels", "answers"), [(["spam"] * 4, ["accept"] * 4), (["spam", "ham"] * 2, ["yes", "no", "no", "yes"])]
)
def test_other_columns_of_answers_are_passed_over(tmp_path, labels, answers):
    assert len(load_dataset(reviewed(tmp_path, labels, answers), FILTER)) == 4


def test_a_reports_failures_load_with_no_flags(tmp_path):
    lines = [{"body": "fr33 cash", "label": "spam", "id": f"x{n}", "attack": "a2t"} for n in range(3)]
    assert rows(load_dataset(tiny.write_jsonl(tmp_path / "failures.jsonl", lines), FILTER)) == [("fr33 cash", 0)] * 3
