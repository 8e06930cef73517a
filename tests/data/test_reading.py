"""Files that need a flag, rows that could be lost, and what reading may cost."""

import gzip
import io
import json
import tracemalloc
from contextlib import contextmanager

import openpyxl
import pandas as pd
import pytest
from transformers import BertConfig

from tests import tiny
from tests.data.test_data import SENTIMENT, rows, saved
from textattack_a2t import A2TError, audit_constraint, limits, load_dataset
from textattack_a2t.assets.stop_words import load_stop_words
from textattack_a2t.data import columns, delimited


@pytest.mark.parametrize("first", ["hello,greeting", "text,farewell", "review,greeting"])
def test_a_doubtful_header_is_stated_with_the_flags_that_keep_the_row(tmp_path, log, first):
    file = saved(tmp_path, "a.csv", f"{first}\nsee you all soon,farewell\nthank you very much,thanks\n")
    assert len(load_dataset(file)) == 2
    assert "is taken for a header" in log.text and "--input-columns column2 --label-column column1" in log.text
    kept = load_dataset(file, input_columns="column1", label_column="column2")
    assert [text for text, _ in rows(kept)] == [first.split(",")[0], "see you all soon", "thank you very much"]


@pytest.mark.parametrize(("header", "options"), [("text,intent", {}), ("body,intent", {"label_column": "intent"})])
def test_a_sure_header_gets_no_warning(tmp_path, log, header, options):
    assert len(load_dataset(saved(tmp_path, "a.csv", f"{header}\nsee you soon,bye\nhi,hello\n"), **options)) == 2
    assert not log.text


@pytest.mark.parametrize("header", ["text,label,,", ",text,label,Unnamed: 3,Unnamed: 4"])
def test_rows_that_run_over_are_listed(tmp_path, log, header):
    body = ["all is here,1,,", "one,0, and more, and more", "all is here,0,,", "two,1,,more"]
    lines = [f"{index},{line}" for index, line in enumerate(body)] if header.startswith(",") else body
    assert len(load_dataset(saved(tmp_path, "a.csv", "\n".join([header, *lines])))) == 4
    assert "the rows [2, 4] run over" in log.text


@pytest.mark.parametrize("quoting", [0, 1])
@pytest.mark.parametrize("order", [["text", "label"], ["label", "text"]])
@pytest.mark.parametrize("header", [True, False])
def test_files_joined_with_their_byte_order_marks(tmp_path, quoting, order, header):
    frame = pd.DataFrame({"text": ["see you at six", "win a big prize"], "label": ["ham", "spam"]})[order]
    part = frame.to_csv(index=False, header=header, quoting=quoting if header else 0).encode("utf-8-sig")
    data = load_dataset(saved(tmp_path, "a.csv", part * 2))
    assert (data.label_names, [label for _, label in rows(data)]) == (["ham", "spam"], [0, 1, 0, 1])


def test_a_format_that_the_name_does_not_say(tmp_path):
    file = saved(tmp_path, "inbox", 'ham\tShe said "no and left\nspam\tWin a "free" prize\nham\tSee you there\n')
    with pytest.raises(A2TError, match="--data-format"):
        load_dataset(file)
    assert rows(load_dataset(file, data_format="TSV"))[:2] == [('She said "no and left', 0), ('Win a "free" prize', 1)]
    with pytest.raises(A2TError, match="--data-format is 'doc'"):
        load_dataset(file, data_format="doc")
    for name, flag in (("a.txt", "jsonl"), ("a.jsonl", "tsv")):  # One flag serves files of several formats.
        assert rows(load_dataset(saved(tmp_path, name, '{"text": "a", "label": 1}'), data_format=flag)) == [("a", 1)]


@pytest.mark.parametrize("header", ["", "label;text\n"])
def test_another_quotation_mark(tmp_path, header):
    lines = "sport;'It ran late; nobody left.'\narts;A new novel is out.\nsport;'He said \"it''s over\"; we went.'\n"
    file = saved(tmp_path, "a.csv", header + lines + "arts;The show opens in May.\n")
    with pytest.raises(A2TError, match="--quote-char"):
        load_dataset(file)
    found = rows(load_dataset(file, quote_char="'"))
    assert found[::2] == [("It ran late; nobody left.", 1), ('He said "it\'s over"; we went.', 1)]


def test_no_quotation_mark(tmp_path):
    file = saved(tmp_path, "a.csv", 'text,label\n"Alien" is great,1\n')
    with pytest.raises(A2TError, match="--quote-char"):
        load_dataset(file)
    assert rows(load_dataset(file, quote_char="none")) == [('"Alien" is great', 1)]
    with pytest.raises(A2TError, match="--quote-char is 'ab'"):
        load_dataset(file, quote_char="ab")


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


def test_the_commands_take_the_file_flags(cli, files, tmp_path, log):
    texts, labels = zip(*tiny.reviews(6), strict=True)
    saved(tmp_path, "texts", "".join(f"{n};'{text};'\n" for n, text in enumerate(texts)))
    saved(tmp_path, "labels", "".join(f"{label}\n" for label in labels))
    data = ["--data-format", "csv", "--quote-char", "'", "--labels-from-file", "labels"]
    cli("eval", "--model-from-huggingface", files.victim, "--dataset-from-file", "texts", *data, "-n", -1)
    assert "Correct 6/6" in log.text
    with pytest.raises(SystemExit, match="--data-format is for a data file"):
        cli("peek-dataset", "--dataset-from-huggingface", "some/name", *data)


def test_the_audit_takes_the_file_keywords(files, tmp_path):
    pairs = saved(tmp_path, "pairs", "text1,text2\n" + "'a good, film',a fine film\n'a good, film',a bad film\n" * 2)
    options = {"data_format": "csv", "quote_char": "'", "labels_from_file": saved(tmp_path, "same", "1\n0\n1\n0\n")}
    report = audit_constraint([f"encoder:{files.encoder}"], pairs=pairs, **options)
    found = {(line["original"], line["edited"], line["same"]) for line in report.examples}
    assert found == {("a good, film", "a fine film", True), ("a good, film", "a bad film", False)}


def test_stop_words_are_the_same_from_a_list_and_a_file(tmp_path):
    entries = ["customer service", "don't"]
    file = saved(tmp_path, "words.txt", "\n".join(entries))
    assert load_stop_words(entries) == load_stop_words(file) == ["customer", "service", "don't"]


@pytest.fixture
def short_cells(monkeypatch):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 2**15)
    monkeypatch.setattr(delimited, "_SAMPLE_CHARACTERS", 2**15, raising=False)


@contextmanager
def within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "first", "row"),
    [
        ("a.csv.gz", 'text,label\n"a, b",1\n', "some words of a text,1\n"),
        ("a.tsv.gz", 'text\tlabel\n"a\t1\n', "some words of a text\t1\n"),  # The mark is never closed.
        ("a.jsonl.gz", "", '{"text": "a", "label": 1}\n'),
    ],
)
@pytest.mark.usefixtures("short_cells")
def test_too_many_rows_are_refused_without_holding_the_file(tmp_path, monkeypatch, name, first, row):
    file = saved(tmp_path, name, gzip.compress((first + row * 300_000).encode()))
    monkeypatch.setattr(limits, "TABLE_ROWS", 1000)
    with within(2), pytest.raises(A2TError, match="over the limit of 1,000 rows"):
        load_dataset(file)


def test_a_mark_that_is_never_closed_does_not_swallow_the_file(tmp_path, short_cells):
    file = saved(tmp_path, "a.csv", 'text,label\ngood,1\n"a,1\n' + "some words of a text,1\n" * 100_000)
    with within(2), pytest.raises(A2TError, match=r"line 3: a cell is over the limit.*close the quotation mark"):
        load_dataset(file)


def test_too_many_objects_in_one_list_are_refused_before_they_are_made(tmp_path, monkeypatch):
    file = saved(tmp_path, "a.json", json.dumps({"data": [{"text": "ab", "label": 1}] * 50_000}))
    monkeypatch.setattr(limits, "TABLE_ROWS", 1000)
    with within(6), pytest.raises(A2TError, match="over the limit of 1,000 rows"):
        load_dataset(file)


def far_note(count):
    sheet = (book := openpyxl.Workbook()).active
    for row in [("text", "label"), *[("good", 1)] * count]:
        sheet.append(row)
    sheet["XFD3"] = "a note"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("commas.csv", lambda count: "text,label" + "," * 2000 + "\n" + "good,1\n" * count),
        ("names.csv", lambda count: "text,label," + ",".join(map(str, range(2000))) + "\n" + "good,1\n" * count),
        ("keys.jsonl", lambda count: "".join(f'{{"text": "good", "label": 1, "{n}": 0}}\n' for n in range(count))),
        ("note.xlsx", far_note),
    ],
)
def test_absent_cells_take_no_memory(tmp_path, name, content):
    file = saved(tmp_path, name, content(2000))
    with within(8):  # 2,000 rows of 2,000 pointers take 30.
        data = load_dataset(file, SENTIMENT)
    assert rows(data) == [("good", 1)] * 2000


def test_each_of_many_columns_is_looked_at_a_few_times(tmp_path, monkeypatch):
    looks, is_prose = [], columns.is_prose
    monkeypatch.setattr(columns, "is_prose", lambda cells: looks.append(1) or is_prose(cells))
    frame = pd.DataFrame({f"c{n}": [n, n + 2] for n in range(200)})
    with pytest.raises(A2TError, match="and 150 more hold the text"):
        load_dataset(saved(tmp_path, "a.csv", frame.to_csv(index=False)), BertConfig())
    assert 200 <= len(looks) <= 3 * 200
