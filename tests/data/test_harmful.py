import pandas as pd
import pytest
from transformers import BertConfig

from tests.data.helpers import (
    MOODS,
    SENTIMENT,
    SHORT_TEXTS,
    THREE,
    evading,
    frame,
    labels_of,
)
from textattack_a2t import A2TError
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.data.rows import load_rows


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
    data = pd.DataFrame({"text": SHORT_TEXTS, "source": ["web"] * 4, "stars": [5, 4, 3, 2]})
    with pytest.raises(A2TError, match="--label-column"):
        evading(data, MOODS, "fear")
    found = evading(data, MOODS, "fear", column="none")
    assert (labels_of(found), found.evaded, found.label_names) == ([1] * 4, (2,), ["not fear", "fear"])


@pytest.mark.parametrize(
    "data",
    [
        frame(["fear", "joy", "anger"]),
        frame([2, 0, 1]),
        frame(["fear", "calm", "anger"]),
        frame([["joy", "fear"], [], ["fear", "surprise"]]),
        frame([1, 0, 1]),
        pd.DataFrame({"text": ["a short text"] * 4, "fear": [1, 0, -1, 0], "anger": [0, 0, 1, -1]}),
    ],
    ids=["names", "numbers", "one other name", "lists", "yes or no", "columns"],
)
@pytest.mark.parametrize("multi_label", [False, True])
def test_a_row_is_harmful_if_it_has_any_of_several_labels(data, multi_label):
    classes = Classes(3, ["joy", "anger", "fear"], multi_label)
    found = load_rows(data).labelled(classes, ["Fear", 1, "anger"])
    assert (found.labels, found.evaded) == ([1, 0, 1], (2, 1))
    assert found.label_names == ["not fear or anger", "fear or anger"]


def test_a_slip_for_the_harmful_label_in_a_list_is_refused():
    with pytest.raises(A2TError, match="row 2: the label 'angerr'"):
        evading(frame([["anger"], ["angerr"]]), MOODS, "anger")


@pytest.mark.parametrize("label", ["harmless", "joy", 0])
def test_other_rows_may_all_be_harmless(label):
    assert load_rows(frame([label] * 2)).labelled(classes_of(MOODS), "fear", needs_evaded=False).labels == [0, 0]
