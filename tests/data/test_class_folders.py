import pytest

from tests.data.helpers import (
    FILTER,
    MAIL,
    SENTIMENT,
    rows,
    saved,
)
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data import splits
from textattack_a2t.data.rows import load_rows
from textattack_a2t.data.split_names import TRAIN

BY_CLASS = sorted(MAIL, key=lambda row: -row[1])


def write(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        saved(folder, name, content)
    return folder


def documents(prefix=""):
    return {f"{prefix}{['spam', 'ham'][label]}/{n}_7.txt": f"{text}\r\n" for n, (text, label) in enumerate(MAIL)}


def test_a_folder_for_each_class(tmp_path):
    write(tmp_path, {**documents(), "README.md": "Some mail.", "ham/.DS_Store": b"\0\1", "unsup/0.txt": "Who knows"})
    assert rows(load_dataset(tmp_path, FILTER)) == BY_CLASS
    assert splits.find_validation_rows(load_rows(tmp_path, split=TRAIN), tmp_path) is None
    with pytest.raises(A2TError, match=r"ham/1_7.txt: the label 'ham' is not one"):
        load_dataset(tmp_path, SENTIMENT)


def test_such_a_folder_for_each_split(tmp_path, log):
    train = {"train/ham/a": "Two\nlines at the café".encode("cp1252"), "train/spam/b": "Win", "train/urls.txt": "a"}
    write(tmp_path, {**documents("test/"), **train})
    assert rows(load_dataset(tmp_path, FILTER)) == BY_CLASS
    assert rows(load_dataset(tmp_path, FILTER, split="train")) == [("Two\nlines at the café", 1), ("Win", 0)]
    assert "Windows-1252" in log.text


@pytest.mark.parametrize("pattern", ["{}.txt", "mail.{}", "test/{}.txt"])
def test_a_file_for_each_class(tmp_path, pattern):
    lines = {name: "".join(f"{t}\n\n" for t, y in MAIL if y == n) for n, name in enumerate(["spam", "ham"])}
    write(tmp_path, {"README.txt": "Some mail.", **{pattern.format(name): text for name, text in lines.items()}})
    assert rows(load_dataset(tmp_path, FILTER)) == BY_CLASS


@pytest.mark.parametrize(
    "contents",
    [
        {"shop.txt": "It broke at once\t0\nIt works well\t1\n", "films.txt": "A dull film\t0\nA fine film\t1\n"},
        {"shop.txt": "text,label\nIt broke at once,0\n", "films.txt": "text,label\nA fine film,1\n"},
        {"texts.txt": "It broke\nIt works\nIt is dull\nIt is fine\n", "gold.txt": "0\n1\n0\n1\n"},
        {f"part {number}.csv": "text,label\nIt works,1\n" for number in range(300)},
    ],
    ids=["tabs", "headers", "texts and labels", "many tables"],
)
def test_other_files_are_not_taken_for_classes_and_the_refusal_is_short(tmp_path, contents):
    with pytest.raises(A2TError, match="has no split 'test'") as refusal:
        load_dataset(write(tmp_path, contents))
    assert len(str(refusal.value)) < 600
