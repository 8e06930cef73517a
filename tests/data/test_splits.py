import pandas as pd
import pytest
import textattack

from tests.data.helpers import (
    rows,
    saved,
)
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data import splits
from textattack_a2t.data.rows import load_rows
from textattack_a2t.data.split_names import TRAIN


def numbered(count, copies=1):
    texts = [f"text {number}" for number in range(count)] * copies
    return load_dataset(pd.DataFrame({"text": texts, "label": 0}))


def test_a_tenth_of_the_rows_is_held_out_and_stored_runs_rely_on_which():
    rest, held = splits.hold_out_rows(numbered(30))
    assert held.source_indices == [12, 24, 27]
    assert sorted(rest.source_indices + held.source_indices) == list(range(30))
    assert splits.hold_out_rows(numbered(9))[1] is None


def test_copies_of_a_text_are_held_out_together():
    rest, held = splits.hold_out_texts(numbered(10, copies=3), 2)
    assert (len(rest), len(held), set(rest.texts) & set(held.texts)) == (24, 6, set())


def test_validation_rows_are_found_and_are_never_the_test_or_training_rows(tmp_path):
    for split in ("train", "test"):
        saved(tmp_path, f"{split}.csv", f"text,label\nfrom {split},0\n")
    train = load_rows(tmp_path, split=TRAIN)
    assert splits.find_validation_rows(train, tmp_path) is None
    assert splits.find_validation_rows(train, tmp_path / "train.csv", split="dev") is None
    with pytest.raises(A2TError, match="no split 'dev'"):
        splits.find_validation_rows(train, tmp_path, split="dev")
    saved(tmp_path, "dev.csv", "text,label\nfrom dev,0\n")
    assert splits.find_validation_rows(train, tmp_path).texts == [("from dev",)]
    pairs = pd.DataFrame({"text_a": ["a"], "text_b": ["b"], "label": [0]})
    with pytest.raises(A2TError, match="Name the ones to use"):
        splits.find_validation_rows(train, tmp_path, file=pairs)


def test_a_pairs_texts_are_matched_by_their_columns_names(log):
    train = textattack.datasets.Dataset([(("q", "a"), 0)], ("Question", "answer"))
    plain = textattack.datasets.Dataset([(("a", "q"), 1)], ("answer", "question"))
    for evaluation in (plain, load_dataset(plain)):
        turned = splits.in_order_of(train, evaluation)
        assert (type(turned), rows(turned)) == (type(evaluation), [("q", "a", 1)])
    other = textattack.datasets.Dataset([(("a", "q"), 1)], ("left", "right"))
    assert splits.in_order_of(train, other) is other
    assert "stand for the training columns" in log.text
