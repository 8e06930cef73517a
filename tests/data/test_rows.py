import pandas as pd
import pytest

from tests.data.helpers import (
    FILTER,
    FRAME,
    frame,
    rows,
    saved,
)
from textattack_a2t import A2TError, limits
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.rows import load_rows, load_rows_like, load_texts, rows_of_texts
from textattack_a2t.options.data import DataOptions


def test_texts_in_a_call_meet_a_files_limits(monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 10)
    with pytest.raises(A2TError, match="The text at index 1 is over the limit of 10 characters"):
        rows_of_texts(["short", "rather too long"])
    with pytest.raises(A2TError, match=r"index 0 holds .* half of a character"):
        rows_of_texts([("fine", "a\ud83d")])


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (FRAME, None, "is a table"),
        ([], None, "no texts"),
        (["a", ("b", "c")], None, "index 1"),
        (["a", "b"], [0], "2 texts and 1 labels"),
    ],
)
def test_other_bad_texts_in_a_call(texts, labels, message):
    with pytest.raises(A2TError, match=message):
        rows_of_texts(texts, labels)


def test_what_rows_tell_before_there_is_a_model():
    found = load_rows(frame(["Spam", "ham", "", "-1", "ham"]), DataOptions(label_names=["ham", "spam"]))
    assert (len(found), found.input_columns, found.has_labels) == (5, ("text",), True)
    assert (found.distinct_labels, found.label_names) == (["Spam", "ham"], ["ham", "spam"])
    assert rows(rows_of_texts("one text", "ham").labelled(classes_of(FILTER))) == [("one text", 1)]


def test_further_files_must_have_as_many_texts(tmp_path):
    assert load_texts(saved(tmp_path, "a.txt", "one, two\nthree\n"), ["body"]).texts == [("one, two",), ("three",)]
    with pytest.raises(A2TError, match="Name them alike"):
        load_texts(tmp_path / "a.txt", ["premise", "hypothesis"])
    with pytest.raises(A2TError, match="data of the same task"):
        load_rows_like(load_rows(FRAME), pd.DataFrame({"text_a": ["a"], "text_b": ["b"], "label": [0]}))
