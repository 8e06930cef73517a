import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from tests.data.helpers import as_csv, saved, workbook
from textattack_a2t import A2TError, limits
from textattack_a2t.assets import synonyms
from textattack_a2t.assets.stop_words import load_stop_words
from textattack_a2t.assets.synonyms import load_table


def zipped(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


TABLE = {"bon": ["génial", "null"], "génial": ["bon", "null"], "null": ["génial", "bon"]}
VECTORS = "bon 1 0 0\ngénial 0.95 0.1 0\nnull 0.85 0.5 0\nmal 0 0 1\n"
LISTS = "".join(f"{word},{','.join(others)}\n" for word, others in TABLE.items())
LINKS = pd.DataFrame([(word, other) for word in TABLE for other in TABLE[word]], columns=["Word", "Synonym"])
TABLES = {
    "utf-16.json": json.dumps(TABLE, ensure_ascii=False).encode("utf-16"),
    "lists.csv": LISTS,
    "header.csv": ("My list;;\n\nword;synonym 1;synonym 2\n" + LISTS.replace(",", " ; ")).encode("cp1252"),
    "one-cell.tsv": "".join(f"{word}\t{', '.join(others)}\r\n" for word, others in TABLE.items()),
    "links.csv": as_csv(LINKS),
    "links.xlsx": workbook({"a": LINKS}),
    "fasttext.vec": "\ufeff4 3\r\n" + VECTORS.replace("\n", " \r\n") + "\r\n",
    "utf-16.txt": VECTORS.replace(" ", "\t").encode("utf-16"),
    "pandas.csv": "word,0,1,2\n" + VECTORS.replace(" ", ","),
    "glove.txt.gz": gzip.compress((VECTORS + ". . . 1 0 0\n").encode()),
    "archive.zip": zipped("../../outside.txt", VECTORS),
}


def test_stop_words_are_the_same_from_a_list_and_a_file(tmp_path):
    entries = ["customer service", "don't"]
    file = saved(tmp_path, "words.txt", "\n".join(entries))
    assert load_stop_words(entries) == load_stop_words(file) == ["customer", "service", "don't"]


@pytest.mark.parametrize("name", TABLES)
def test_synonym_tables_and_vectors(tmp_path, monkeypatch, name):
    monkeypatch.setenv("TA_CACHE_DIR", str(tmp_path / "a/b"))
    assert load_table(saved(tmp_path, name, TABLES[name])) == TABLE
    assert not list(tmp_path.rglob("outside.txt"))


def test_only_the_first_vectors_are_read(tmp_path, monkeypatch, log):
    monkeypatch.setattr(limits, "VECTOR_WORDS", 3)
    monkeypatch.setattr(limits, "TABLE_BYTES", 2**17)
    assert load_table(saved(tmp_path, "big.vec", VECTORS + "bien 1 0 0\n" * 99_999)) == TABLE
    assert "Only the first 3 words" in log.text


@pytest.mark.parametrize("start", ["// Synonyms\n", "```json\n"])
def test_json_under_another_line_is_not_read_as_a_csv(tmp_path, start):
    (tmp_path / "table.json").write_text(start + '{"good": ["fine", "nice"], "bad": ["poor"]}')
    with pytest.raises(A2TError, match="line 1"):
        load_table(tmp_path / "table.json")


ENGLISH_VECTORS = "good 1 0 0\nfine 0.95 0.1 0\nnull 0.85 0.5 0\nbad 0 0 1\n"
ENGLISH_TABLE = {"good": ["fine", "null"], "fine": ["good", "null"], "null": ["fine", "good"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("table.json", json.dumps(ENGLISH_TABLE).encode()),
        ("table.json.gz", gzip.compress(json.dumps(ENGLISH_TABLE).encode())),
        (
            "version-1.json",
            json.dumps({"format": "textattack-a2t/synonyms", "version": 1, "table": ENGLISH_TABLE}).encode(),
        ),
        ("vectors.txt", ENGLISH_VECTORS.encode()),
        ("vectors.vec", f"4 3\n{ENGLISH_VECTORS}".encode()),
    ],
)
def test_users_tables_and_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert synonyms.load_table(tmp_path / name) == ENGLISH_TABLE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"good": "fine"}', "the entry for 'good'"),
        ('{"format": "textattack-a2t/synonyms", "version": 99}', "Upgrade"),
        ('{"good": [', "Cannot read"),
        ("good fine nice", "Cannot read"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, content, message):
    (tmp_path / "table").write_text(content)
    with pytest.raises(A2TError, match=message):
        synonyms.load_table(tmp_path / "table")
