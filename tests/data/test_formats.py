import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest

from tests.data.helpers import EXPECTED, FRAME, LABELS, SENTIMENT, as_csv, rows, saved, within, workbook
from textattack_a2t import A2TError, limits, load_dataset

AWKWARD_TEXTS = [
    "Warm, and funny.",
    "It drags,\nthen ends.",
    "NA",
    '"Dull", she said; it isn’t.',
    "=1+1",
    " 007 ",
    "null",
]
SPELLINGS = ["positive", "negative", "Negative", "negative", "POSITIVE", " positive", "negative"]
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


def far_note(count):
    sheet = (book := openpyxl.Workbook()).active
    for row in [("text", "label"), *[("good", 1)] * count]:
        sheet.append(row)
    sheet["XFD3"] = "a note"
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


SAVED = {
    "semicolons.csv": lambda: as_csv(sep=";"),
    "tabs.csv": lambda: as_csv(sep="\t"),
    "bars.txt": lambda: as_csv(sep="|"),
    "commas.tsv": as_csv,
    "hint.csv": lambda: "sep=;\r\n" + as_csv(sep=";"),
    "excel.csv": lambda: ("Reviews, March;\n;\n" + as_csv(sep=";", header=["Text", "LABEL"]) + ";\n").encode("cp1252"),
    "utf-16.txt": lambda: as_csv(sep="\t").encode("utf-16"),
    "utf-16-be.csv": lambda: as_csv().encode("utf-16-be"),
    "utf-16.jsonl": lambda: FRAME.to_json(orient="records", lines=True, force_ascii=False).encode("utf-16"),
    "title.csv": lambda: "Export of 3 May, by the shop, page 1\n\n" + as_csv(),
    "title-and-own-names.csv": lambda: "Export\n" + as_csv(header=["body", "verdict"]),
    "no-header.csv": lambda: as_csv(header=False),
    "no-header-numbers.tsv": lambda: as_csv(FRAME.assign(label=LABELS)[["label", "text"]], header=False, sep="\t"),
    "numbered-header.csv": lambda: as_csv(header=[0, 1]),
    "spaces.csv": lambda: as_csv(
        FRAME.assign(label=" " + FRAME["label"].str.title() + " "), header=[" Text ", " label"]
    ),
    "blank-rows.csv": lambda: "\n,\n" + as_csv(FRAME[:3]) + "\n , \n" + as_csv(FRAME[3:], header=False) + "\n\n",
    "joined.csv": lambda: as_csv(FRAME[:3]) + as_csv(FRAME[3:]),
    "empty-columns.csv": lambda: as_csv(
        FRAME.assign(a="", b="")[["a", "text", "label", "b"]], header=["", "text", "label", ""]
    ),
    "old-mac.csv": lambda: as_csv(lineterminator="\r", quoting=1),
    "decimal-comma.csv": lambda: as_csv(FRAME.assign(label=[*map(float, LABELS)]), sep=";", decimal=","),
    "truth.csv": lambda: as_csv(FRAME.assign(label=[str(bool(label)).upper() for label in LABELS])),
    "pandas.json": FRAME.to_json,
    "wrapped.json": lambda: json.dumps({"version": 2, "data": FRAME.to_dict("records")}),
    "book.xlsx": lambda: workbook({"Sheet1": FRAME, "Sheet2": pd.DataFrame()}, startrow=2, startcol=1),
    "splits.xlsx": lambda: workbook({"Train": FRAME[:1], "Test": FRAME.assign(label=LABELS)}),
}


@pytest.mark.parametrize("labels", [SPELLINGS, LABELS, list(map(float, LABELS))], ids=["names", "integers", "floats"])
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(tmp_path, name, labels):
    file = saved(tmp_path, name, WRITERS[name](pd.DataFrame({"text": AWKWARD_TEXTS, "label": labels})))
    assert rows(load_dataset(file, SENTIMENT)) == list(zip(AWKWARD_TEXTS, LABELS, strict=True))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\na,positive\nb,negatve\n", r"a.csv, row 2: the label 'negatve'.*'NEGATIVE', 'POSITIVE'"),
        ("a.csv", "text,label\na,1\nb,7\n", r"row 2: the label '7'.*0 to 1"),
        ("a.csv", "text,label\na,-100\n", r"row 1: the label '-100'"),
        ("a.csv", "text,label\na,0.5\n", r"row 1: 'label' is '0.5'.*shares"),
        ("a.csv", "text,label\nfine, really,1\n", r"Expected 2 fields in line 2"),
        ("a.csv", "text,label\na,-1\n", r"every label"),
        ("a.csv", "text,text,label\na,b,1\n", r"two columns named 'text'"),
        ("a.csv", "text,label\n", r"has no rows"),
        ("a.csv", "", r"has no rows"),
        ("a.csv", "text,label\nочень хороший фильм,1\n".encode("cp1251"), r"in neither Unicode nor.*--encoding"),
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


def test_a_format_that_the_name_does_not_say(tmp_path):
    file = saved(tmp_path, "inbox", 'ham\tShe said "no and left\nspam\tWin a "free" prize\nham\tSee you there\n')
    with pytest.raises(A2TError, match="--data-format"):
        load_dataset(file)
    assert rows(load_dataset(file, data_format="TSV"))[:2] == [('She said "no and left', 0), ('Win a "free" prize', 1)]
    with pytest.raises(A2TError, match="--data-format is 'doc'"):
        load_dataset(file, data_format="doc")
    for name, flag in (("a.txt", "jsonl"), ("a.jsonl", "tsv")):  # One flag serves files of several formats.
        assert rows(load_dataset(saved(tmp_path, name, '{"text": "a", "label": 1}'), data_format=flag)) == [("a", 1)]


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


@pytest.mark.parametrize("name", SAVED)
def test_each_gives_the_clean_files_rows(tmp_path, name):
    assert rows(load_dataset(saved(tmp_path, name, SAVED[name]()), SENTIMENT)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nit’s “fine” 😍,1\n".encode() + b"caf\xe9,1\n", "in neither Unicode nor"),
        ("a.csv", 'text,label\n"open,1\nnext,0\n', "Put each text in quotation marks, and close them"),
        ("a.csv", "text,label\n" + "a,1\n" * 300 + "b, c,1\n", "Expected 2 fields in line 302"),
        ("a.csv", 'text,label\na,1\n"Great,1\ndull,0\n6" tall,0\n', "line 3: a quotation mark is out of place"),
        ("a.csv", 'text,label\n"Alien" is great,1\n', "line 2: a quotation mark"),
        ("a.csv", "text,label\na\0b,1\n", "NUL"),
        ("a.csv", "1,A fine film indeed,0\n2,A poor film indeed,1\n", r"\['column1', 'text', 'column3'\]"),
        ("a.xlsx", "text,label\n", "Cannot read"),
        ("a.xlsx", workbook({"One": FRAME, "Two": FRAME}), r"Name one of \['One', 'Two'\]"),
        ("a.json", "[" * 100_000, "Cannot read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_is_refused(tmp_path, name, content, message):
    with pytest.raises(A2TError, match=message):
        load_dataset(saved(tmp_path, name, content))
