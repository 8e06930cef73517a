import pandas as pd
import pytest

from tests.data.helpers import (
    FILTER,
    MOODS,
    evading,
    frame,
    labels_of,
    saved,
    suggested_options,
)
from textattack_a2t import A2TError, load_dataset


@pytest.mark.parametrize("model", [FILTER, None])
@pytest.mark.parametrize("point", ".,")
def test_shares_are_named_as_the_cause_with_the_flag_that_cuts_them(tmp_path, model, point):
    shares = [share.replace(".", point) for share in ("1.0", "0.25", "0.5", "0.0")]
    file = saved(tmp_path, "a.csv", "comment;spam\n" + "".join(f"it is text {n};{s}\n" for n, s in enumerate(shares)))
    assert suggested_options(file, model) == {"label_threshold": "0.5"}
    assert labels_of(load_dataset(file, label_threshold=0.5)) == [1, 0, 1, 0]
    assert labels_of(load_dataset(file, FILTER, label_threshold=0.6)) == [0, 1, 1, 1]
    with pytest.raises(A2TError, match="shares of votes"):
        evading(file, FILTER, "spam")
    assert labels_of(evading(file, FILTER, "spam", label_threshold=0.5)) == [1, 0, 1, 0]


def test_a_column_of_shares_for_each_label():
    data = pd.DataFrame({"text": ["a short text"] * 2, "joy": [0.9, 0.1], "anger": [0.2, 0.6], "fear": [0.0, 1.0]})
    assert suggested_options(data, MOODS) == {"label_threshold": "0.5"}
    assert labels_of(load_dataset(data, MOODS, label_threshold=0.5)) == [(1, 0, 0), (0, 1, 1)]


def test_a_threshold_is_refused_for_other_numbers():
    with pytest.raises(A2TError, match=r"row 2: 'label' is 3.5, and --label-threshold"):
        load_dataset(frame([0.5, 3.5]), label_threshold=0.5)
    with pytest.raises(A2TError, match="--label-threshold is 50"):
        load_dataset(frame([0.5]), label_threshold=50)
