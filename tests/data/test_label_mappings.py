import pandas as pd
import pytest

from tests.data.helpers import (
    FILTER,
    MAIL,
    MOODS,
    frame,
    labels_of,
    rows,
    saved,
)
from textattack_a2t import load_dataset
from textattack_a2t.data.labels import Classes


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_mapping_in_which_one_class_holds_is_that_class(tmp_path, name):
    data = pd.DataFrame([{"text": text, "cats": {"ham": float(label), "spam": 1.0 - label}} for text, label in MAIL])
    content = data.to_csv(index=False) if name == "a.csv" else data.to_json(orient="records", lines=True)
    file = saved(tmp_path, name, content)
    assert rows(load_dataset(file, FILTER)) == rows(load_dataset(file, FILTER, label_column="cats.spam")) == MAIL
    assert load_dataset(file).classes == Classes(2, ["ham", "spam"])


def test_any_other_mapping_is_a_column_for_each_class():
    data = frame([{"joy": True, "anger": False, "fear": True}, {"joy": 0, "anger": 0, "fear": 0}, {"joy": 1}])
    assert labels_of(load_dataset(data, MOODS)) == labels_of(load_dataset(data)) == [(1, 0, 1), (0, 0, 0)]
    assert labels_of(load_dataset(frame([{"spam": True}, {"spam": False}]), FILTER)) == [0, 1]
