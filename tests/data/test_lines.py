import pytest

from tests.data.helpers import (
    FILTER,
    MAIL,
    evading,
    labels_of,
    rows,
    saved,
)
from textattack_a2t import A2TError, load_dataset

LINES = "__label__spam You have won a cruise\r\n\n__label__ham  See you at the gate\nNobody has labelled this\n"


@pytest.mark.parametrize("name", ["mail.valid", "mail.txt"])
def test_fasttexts_lines_load_with_no_flag(tmp_path, name):
    file = saved(tmp_path, name, LINES)
    assert rows(load_dataset(file, FILTER)) == rows(load_dataset(tmp_path, FILTER)) == MAIL[:2]


def test_a_line_may_have_several_labels_anywhere(tmp_path):
    file = saved(tmp_path, "mail", "Tea is at four __label__ham\n__label__spam __label__money Send us money\n")
    data = load_dataset(file, data_format="fasttext")
    assert rows(data) == [("Tea is at four", (1, 0, 0)), ("Send us money", (0, 1, 1))]
    with pytest.raises(A2TError, match=r"line 2: the label .* is a list.*--evade"):
        load_dataset(file, FILTER, data_format="fasttext")
    assert labels_of(evading(file, FILTER, "spam", data_format="fasttext")) == [0, 1]


def test_a_file_with_no_such_label_is_refused(tmp_path):
    with pytest.raises(A2TError, match="no word that starts with __label__"):
        load_dataset(saved(tmp_path, "mail", "Tea is at four\n"), data_format="fasttext")
