import csv
import gzip
import json

import datasets
import pandas as pd
import pytest
from transformers import BertConfig

from tests import tiny
from textattack_a2t import A2TError, load_dataset

TEXTS = ["Warm, and funny.", "It drags,\nthen ends.", "NA", '"Dull", she said; it isn’t.', "=1+1", " 007 ", "null"]
NAMES = ["positive", "negative", "Negative", "negative", "POSITIVE", " positive", "negative"]
LABELS = [1, 0, 0, 0, 1, 1, 0]
SENTIMENT = BertConfig(id2label={0: "NEGATIVE", 1: "POSITIVE"})


def rows(dataset):
    return [(*dataset[i][0].values(), dataset[i][1]) for i in range(len(dataset))]


def saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


WRITERS = {
    "a.csv": lambda frame: "\ufeff" + frame.to_csv(index=False),
    "a.CSV": lambda frame: frame.to_csv(lineterminator="\r\n", quoting=csv.QUOTE_ALL),
    "a.tsv": lambda frame: frame.to_csv(index=False, sep="\t"),
    "a.jsonl": lambda frame: frame.to_json(orient="records", lines=True, force_ascii=False) + "\n",
    "lines.json": lambda frame: frame.to_json(orient="records", lines=True),
    "records.json": lambda frame: frame.to_json(orient="records", indent=2),
    "columns.json": lambda frame: json.dumps(frame.to_dict("list")),
    "a.csv.gz": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "a.jsonl.gz": lambda frame: gzip.compress(frame.to_json(orient="records", lines=True).encode()),
    "a.parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("labels", [NAMES, LABELS, list(map(float, LABELS))], ids=["names", "integers", "floats"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(tmp_path, name, labels):
    file = saved(tmp_path, name, WRITERS[name](pd.DataFrame({"text": TEXTS, "label": labels})))
    assert rows(load_dataset(file, SENTIMENT)) == list(zip(TEXTS, LABELS, strict=True))


def test_in_a_tsv_without_quoting_quotation_marks_are_text(tmp_path):
    texts = ['"Half a quote', "plain", 'the other half"', '"Whole", he said']
    for count in (3, 4):
        file = saved(tmp_path, "a.tsv", "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts[:count]))
        assert rows(load_dataset(file)) == [(text, 1) for text in texts[:count]]


@pytest.mark.parametrize(
    ("record", "inputs"),
    [
        ({"id": 7, "Label": 1, "Text": "x"}, ("Text",)),
        ({"hypothesis": "b", "premise": "a", "label": 1}, ("premise", "hypothesis")),
        ({"s1": "A cat sleeps.", "s2": "A pet rests.", "gold": 1}, ("s1", "s2")),
        ({"body": "A fine little film.", "y": 1}, ("body",)),
    ],
)
def test_columns_are_inferred(tmp_path, record, inputs):
    dataset = load_dataset(tiny.write_jsonl(tmp_path / "a.jsonl", [record]))
    assert (dataset.input_columns, dataset[0][1]) == (inputs, 1)


def test_ambiguous_columns_are_listed_and_can_be_named(tmp_path):
    file = saved(tmp_path, "a.csv", "body,stars,id\nA fine little film.,5,0\nA very poor film.,1,1\n")
    with pytest.raises(A2TError, match=r"\['body', 'stars', 'id'\].*--input-columns and --label-column"):
        load_dataset(file)
    dataset = load_dataset(file, SENTIMENT, input_columns="body", label_column="stars", label_names=["1", "5"])
    assert rows(dataset) == [("A fine little film.", 1), ("A very poor film.", 0)]


def test_labels_in_another_order_are_matched_by_name(tmp_path):
    file = saved(tmp_path, "a.csv", "text,label\ngood,0\nbad,1\n")
    assert rows(load_dataset(file, SENTIMENT, label_names=["Positive", "Negative"])) == [("good", 1), ("bad", 0)]
    features = datasets.Features(
        text=datasets.Value("string"), label=datasets.ClassLabel(names=["positive", "negative"])
    )
    hub = datasets.Dataset.from_dict({"text": ["good", "bad"], "label": [0, 1]}, features)
    assert rows(load_dataset(hub, SENTIMENT)) == [("good", 1), ("bad", 0)]
    with pytest.raises(A2TError, match="do not match"):
        load_dataset(file, SENTIMENT, label_names=["positive", "other"])


def test_names_that_the_model_lacks_go_by_their_order(tmp_path):
    file = saved(tmp_path, "a.csv", "text,label\ngood,up\nbad,down\n")
    with pytest.raises(A2TError, match="--label-names"):
        load_dataset(file, BertConfig())
    dataset = load_dataset(file, BertConfig(), label_names=["up", "down"])
    assert (rows(dataset), dataset.label_names) == ([("good", 0), ("bad", 1)], ["up", "down"])
    assert load_dataset(file).label_names == ["down", "up"]


def test_unlabelled_rows_are_counted_apart_and_the_rest_keep_their_places(tmp_path, log):
    dataset = load_dataset(saved(tmp_path, "a.csv", "text,label\na,-1\nb,1\nc,-1\nd,0\n"), SENTIMENT)
    assert (rows(dataset), [dataset.source_index(i) for i in (0, 1)]) == ([("b", 1), ("d", 0)], [1, 3])
    assert "2 unlabelled rows" in log.text


def test_an_empty_text_is_kept_and_pointed_out(tmp_path, log):
    assert rows(load_dataset(saved(tmp_path, "a.csv", "text,label\ngood,1\n,0\n"))) == [("good", 1), ("", 0)]
    assert "row 2: 'text' is empty" in log.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\na,positive\nb,negatve\n", r"a.csv, row 2: the label 'negatve'.*'NEGATIVE', 'POSITIVE'"),
        ("a.csv", "text,label\na,1\nb,7\n", r"row 2: the label '7'.*0 to 1"),
        ("a.csv", "text,label\na,-100\n", r"row 1: the label '-100'"),
        ("a.csv", "text,label\na,0.5\n", r"row 1: the label '0.5'"),
        ("a.csv", "text,label\na,1\nb\n", r"row 2: the label is missing"),
        ("a.csv", "text,label\nfine, really,1\n", r"Expected 2 fields in line 2"),
        ("a.csv", "text,label\na,-1\n", r"every label"),
        ("a.csv", "text,text,label\na,b,1\n", r"two columns named 'text'"),
        ("a.csv", "text,label\n", r"has no rows"),
        ("a.csv", "", r"has no rows"),
        ("a.csv", "text,label\nхорошо,1\n".encode("cp1251"), r"line 2 is not UTF-8"),
        ("a.csv.gz", gzip.compress(b"text,label\na,1\n")[:-9], r"Cannot read"),
        ("a.jsonl", '{"text": "a", "label": 1}\n\n{"label": 0}\n', r"line 3: 'text' is missing"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "b", "label": [1]}\n', r"line 2: the label \[1\]"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": "b"\n', r"line 2 is not JSON"),
        ("a.jsonl", '{"text": "a\\ud83d", "label": 1}\n', r"half of a character"),
        ("a.json", '["a", "b"]', r"row 1 is not an object"),
        ("a.parquet", "text,label", r"Cannot read"),
        ("a.docx", "text", r"Cannot tell the format"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, name, content, message):
    with pytest.raises(A2TError, match=message) as error:
        load_dataset(saved(tmp_path, name, content), SENTIMENT)
    assert "\n" not in str(error.value)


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
