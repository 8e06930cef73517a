import pytest

from tests.data.helpers import rows, saved
from textattack_a2t import A2TError, load_dataset


def test_labels_in_another_file(tmp_path):
    texts = ["text", '"quiet, he said', "", "a\tb; c"]
    file = saved(tmp_path, "test_text.txt", "\r\n".join(texts) + "\r\n")
    labels = saved(tmp_path, "test_labels.txt", "0\n1\n0\n1\n")
    for source in (file, tmp_path):
        assert rows(load_dataset(source, labels_from_file=labels)) == list(zip(texts, [0, 1, 0, 1], strict=True))
    for source in (tmp_path, saved(tmp_path, "other.txt", "what a fine day\nthis queue is long\n")):
        with pytest.raises(A2TError, match="--labels-from-file"):
            load_dataset(source)
    with pytest.raises(A2TError, match=r"has 2 rows, and .* has 4"):
        load_dataset(tmp_path / "other.txt", labels_from_file=labels)


def test_a_table_of_labels_must_have_the_same_ids(tmp_path):
    file = saved(tmp_path, "a.csv", "id,text\n7,good\n8,bad\n")
    found = load_dataset(file, labels_from_file=saved(tmp_path, "b.csv", "id,label\n7,1\n8,0\n"))
    assert rows(found) == [("good", 1), ("bad", 0)]
    with pytest.raises(A2TError, match="differ in their column 'id'"):
        load_dataset(file, labels_from_file=saved(tmp_path, "b.csv", "id,label\n8,0\n7,1\n"))
