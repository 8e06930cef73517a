import json

import pytest

from tests.data.helpers import rows, saved, within
from textattack_a2t import A2TError, limits, load_dataset


@pytest.mark.parametrize(
    "shape",
    [
        list,
        lambda part: [{"text": text, "label": label} for text, label in part],
        lambda part: {"text": [text for text, _ in part], "label": [label for _, label in part]},
    ],
    ids=["lists", "objects", "columns"],
)
def test_splits_in_one_json_file(tmp_path, shape):
    train, test = [("wake me at six", 0), ("will it rain", 1)], [("is it snowing", 1), ("stop the alarm", 0)]
    file = saved(tmp_path, "a.json", json.dumps({"train": shape(train), "test": shape(test), "names": ["a", "b"]}))
    assert (rows(load_dataset(file)), rows(load_dataset(file, split="train"))) == (test, train)
    with pytest.raises(A2TError, match=r"no split 'dev'.*\['train', 'test'\]"):
        load_dataset(file, split="dev")


def test_too_many_objects_in_one_list_are_refused_before_they_are_made(tmp_path, monkeypatch):
    file = saved(tmp_path, "a.json", json.dumps({"data": [{"text": "ab", "label": 1}] * 50_000}))
    monkeypatch.setattr(limits, "TABLE_ROWS", 1000)
    with within(6), pytest.raises(A2TError, match="over the limit of 1,000 rows"):
        load_dataset(file)
