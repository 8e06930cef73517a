import pytest

from tests.data.helpers import (
    FILTER,
    frame,
    labels_of,
    saved,
)
from textattack_a2t import A2TError, load_dataset


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["positive", "negatve", "positive"], r"row 2: the rare label 'negatve'"),
        ([0, 1, 1, 7], r"row 4: the label '7'"),
        ([*["good", "awful"] * 10, "awfull"], r"row 21: the rare label 'awfull'"),
    ],
)
def test_a_slip_does_not_become_a_class_of_a_new_model(tmp_path, labels, message):
    with pytest.raises(A2TError, match=message):
        load_dataset(saved(tmp_path, "a.csv", "text,label\n" + "".join(f"x,{label}\n" for label in labels)))


@pytest.mark.parametrize("stray", ["NA", "#N/A", "?", "NULL"])
def test_a_placeholder_does_not_become_a_class(stray):
    data = frame([*["ham", "spam"] * 20, stray])
    for model in (None, FILTER):
        assert (len(load_dataset(data, model)), load_dataset(data, model).classes.size) == (40, 2)
    assert labels_of(load_dataset(data, label_names=["ham", "spam", stray]))[-1] == 2


@pytest.mark.parametrize(
    "labels", [[*["ham", "spam"] * 100, "unsure"], ["EU", "NA"] * 5, ["a,b", "b,c"]], ids=["rare", "common", "commas"]
)
def test_a_doubtful_class_is_pointed_out(log, labels):
    assert labels[-1] in load_dataset(frame(labels)).label_names
    assert f"{labels[-1]!r}" in log.text or "as doubtful: 1" in log.text
