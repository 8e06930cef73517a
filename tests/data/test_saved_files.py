"""Files as people save them give the clean file's rows, or one line that names the cause."""

import gzip
import io
import json
import multiprocessing
import sys
import zipfile
from pathlib import Path

import datasets
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import tiny
from tests.data.test_data import LABELS, SENTIMENT, rows, saved
from textattack_a2t import A2TError, limits, load_dataset
from textattack_a2t.assets.synonyms import load_table

TEXTS = [
    "Warm, and funny.",
    "A café; it drags,\nthen ends.",
    "NA",
    '"Dull", it isn’t.',
    "=A fine one",
    " 007 ",
    "a | b c",
]
FRAME = pd.DataFrame({"text": TEXTS, "label": [["negative", "positive"][label] for label in LABELS]})
EXPECTED = list(zip(TEXTS, LABELS, strict=True))


def csv(frame=FRAME, **options):
    return frame.to_csv(index=False, **options)


def workbook(sheets, **options):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, **options)
    return buffer.getvalue()


SAVED = {
    "semicolons.csv": lambda: csv(sep=";"),
    "tabs.csv": lambda: csv(sep="\t"),
    "bars.txt": lambda: csv(sep="|"),
    "commas.tsv": csv,
    "hint.csv": lambda: "sep=;\r\n" + csv(sep=";"),
    "excel.csv": lambda: ("Reviews, March;\n;\n" + csv(sep=";", header=["Text", "LABEL"]) + ";\n").encode("cp1252"),
    "utf-16.txt": lambda: csv(sep="\t").encode("utf-16"),
    "utf-16-be.csv": lambda: csv().encode("utf-16-be"),
    "utf-16.jsonl": lambda: FRAME.to_json(orient="records", lines=True, force_ascii=False).encode("utf-16"),
    "title.csv": lambda: "Export of 3 May, by the shop, page 1\n\n" + csv(),
    "title-and-own-names.csv": lambda: "Export\n" + csv(header=["body", "verdict"]),
    "no-header.csv": lambda: csv(header=False),
    "no-header-numbers.tsv": lambda: csv(FRAME.assign(label=LABELS)[["label", "text"]], header=False, sep="\t"),
    "numbered-header.csv": lambda: csv(header=[0, 1]),
    "spaces.csv": lambda: csv(FRAME.assign(label=" " + FRAME["label"].str.title() + " "), header=[" Text ", " label"]),
    "blank-rows.csv": lambda: "\n,\n" + csv(FRAME[:3]) + "\n , \n" + csv(FRAME[3:], header=False) + "\n\n",
    "joined.csv": lambda: csv(FRAME[:3]) + csv(FRAME[3:]),
    "empty-columns.csv": lambda: csv(
        FRAME.assign(a="", b="")[["a", "text", "label", "b"]], header=["", "text", "label", ""]
    ),
    "old-mac.csv": lambda: csv(lineterminator="\r", quoting=1),
    "decimal-comma.csv": lambda: csv(FRAME.assign(label=[*map(float, LABELS)]), sep=";", decimal=","),
    "truth.csv": lambda: csv(FRAME.assign(label=[str(bool(label)).upper() for label in LABELS])),
    "pandas.json": FRAME.to_json,
    "wrapped.json": lambda: json.dumps({"version": 2, "data": FRAME.to_dict("records")}),
    "book.xlsx": lambda: workbook({"Sheet1": FRAME, "Sheet2": pd.DataFrame()}, startrow=2, startcol=1),
    "splits.xlsx": lambda: workbook({"Train": FRAME[:1], "Test": FRAME.assign(label=LABELS)}),
}


@pytest.mark.parametrize("name", SAVED)
def test_each_gives_the_clean_files_rows(tmp_path, name):
    assert rows(load_dataset(saved(tmp_path, name, SAVED[name]()), SENTIMENT)) == EXPECTED


@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), min_size=1, max_size=4),
    st.sampled_from(",;|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives(tmp_path_factory, texts, separator, encoding):
    content = csv(pd.DataFrame({"text": texts, "label": 1}), sep=separator, lineterminator="\r\n").encode(encoding)
    assert rows(load_dataset(saved(tmp_path_factory.getbasetemp(), "any.csv", content))) == [(t, 1) for t in texts]


@pytest.mark.parametrize(
    ("content", "options", "count"),
    [
        ("utterance,intent\nhi,greeting\nthanks,gold\n" + "why is that,question\nit is so,statement\n" * 3, {}, 8),
        ("the vote was close,politics\nthey won the cup,sport\nshe ran very fast,sport\n", {}, 3),
        ("what is it for,question\nit is for you,answer\nwho is it from,question\n", {}, 3),
        ("text,spam\nhello,ham\nbuy,spam\n", {}, 2),
        ("body,spam\nhello,ham\nbuy,spam\n", {"input_columns": "Body"}, 2),
        ("text,label,negative,positive\na,1,0,1\n", {}, 1),
        (",body,stars\n0,a very good film,1\n1,a very bad film,0\n", {}, 2),
        ("body\tstars\nit has wit, class, and charm\t1\n", {}, 1),
        ("What did you make of it?,Liked\nIt was good fun,1\n", {}, 1),
    ],
)
def test_no_row_is_taken_for_a_header_and_no_header_for_a_row(tmp_path, content, options, count):
    assert len(load_dataset(saved(tmp_path, "a.csv", content), **options)) == count


@pytest.mark.parametrize("names", [["1", "2"], ["1", "0"]])
def test_a_class_label_column_holds_numbers_even_if_its_names_are_numerals(names):
    features = datasets.Features(text=datasets.Value("string"), label=datasets.ClassLabel(names=names))
    data = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [0, 1]}, features)
    assert [label for _, label in rows(load_dataset(data, SENTIMENT))] == [0, 1]


@pytest.mark.parametrize("path", ["{}.csv", "data/{}-00000-of-00001.csv", "{}/0000.csv"])
def test_a_split_is_found_by_its_full_name(tmp_path, path):
    for split in ("validation_matched", "validation_mismatched", "train"):
        (file := tmp_path / path.format(split)).parent.mkdir(exist_ok=True)
        file.write_text(f"text,label\nfrom {split},0\nmore,1\n")
    rows = load_dataset(tmp_path, split="validation_matched")
    assert (len(rows), rows[0][0]["text"]) == (2, "from validation_matched")


def test_folds_are_not_joined_as_shards_are(tmp_path):
    for fold in (tmp_path / "fold1", tmp_path / "fold2"):
        fold.mkdir()
        saved(fold, "train.csv", csv())
    with pytest.raises(A2TError, match="several files for one split"):
        load_dataset(tmp_path)


def test_objects_and_folders_of_splits(tmp_path):
    whole = datasets.Dataset.from_pandas(FRAME)
    splits = datasets.DatasetDict(train=whole.select([0]), test=whole)
    splits.save_to_disk(tmp_path / "saved")
    (tmp_path / "hub/data").mkdir(parents=True)
    for name, part in (("train-0-of-1", FRAME[:1]), ("test-0-of-2", FRAME[:3]), ("test-1-of-2", FRAME[3:])):
        part.to_parquet(tmp_path / f"hub/data/{name}.parquet", index=False)
    for source in (FRAME.set_axis(range(9, 2, -1)), whole, splits, tmp_path / "saved", tmp_path / "hub"):
        assert rows(load_dataset(source, SENTIMENT)) == EXPECTED
    assert rows(load_dataset(tmp_path / "hub", SENTIMENT, split="train")) == EXPECTED[:1]
    with pytest.raises(A2TError, match=r"no split 'dev'.*\['test', 'train'\]"):
        load_dataset(tmp_path / "hub", split="dev")
    FRAME.to_csv(tmp_path / "hub/test.csv")
    with pytest.raises(A2TError, match="several files for one split"):
        load_dataset(tmp_path / "hub")
    with pytest.raises(A2TError, match="row 3: 'text' is missing"):
        load_dataset(pd.read_csv(io.StringIO(csv())))


def test_every_command_takes_a_folder_and_an_encoding(cli, files, tmp_path):
    (tmp_path / "data").mkdir()
    for split, count in (("train", 8), ("dev", 2), ("test", 3)):
        frame = pd.DataFrame([(f"{text} хорошо", label) for text, label in tiny.reviews(count)])
        frame.to_csv(f"data/reviews_{split}.csv", header=["text", "label"], index=False, encoding="cp1251")
    data = ["--dataset-from-file", "data", "--encoding", "cp1251", *files.flags]
    cli("train", "--model", files.victim, *data, "--epochs", 1, "--output-dir", "out")
    cli("attack", "--recipe", "a2t", "--model-from-huggingface", "out", *data, "--log-to-jsonl", "a.jsonl", "-n", -1)
    cli("robustness", "--models", "out", *data, "--attacks", "a2t", "--aopc-rows", 0, "--dataset-split", "dev")
    assert tiny.read_jsonl("out/metrics.jsonl")[0]["eval_accuracy"] is not None
    assert [line["original"]["text"][-6:] for line in tiny.read_jsonl("a.jsonl")[1:]] == ["хорошо"] * 3
    assert len(tiny.read_jsonl("report/examples.jsonl")) == 1 + 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nnaïve,1\n".encode() + b"caf\xe9,1\n", "line 3 is not UTF-8"),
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


@pytest.mark.parametrize(
    ("limit", "value", "name", "content"),
    [
        ("TEXT_CHARACTERS", 20, "a.csv", csv),
        ("CELL_CHARACTERS", 20, "a.jsonl", lambda: json.dumps({"text": "a", "label": 0, "note": "x" * 21})),
        ("TABLE_ROWS", 6, "a.parquet", FRAME.to_parquet),
        ("TABLE_COLUMNS", 1, "a.csv", csv),
        ("TABLE_BYTES", 5000, "a.csv.gz", lambda: gzip.compress(csv().encode() * 99)),
        ("TABLE_BYTES", 5000, "a.parquet", pd.concat([FRAME] * 999, ignore_index=True).to_parquet),
        ("TABLE_BYTES", 9000, "a.xlsx", lambda: workbook({"a": FRAME})),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, value, name, content):
    file = saved(tmp_path, name, content())
    load_dataset(file)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(A2TError, match=f"over the limit of .*{value:,}"):
        load_dataset(file)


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
    "links.csv": csv(LINKS),
    "links.xlsx": workbook({"a": LINKS}),
    "fasttext.vec": "\ufeff4 3\r\n" + VECTORS.replace("\n", " \r\n") + "\r\n",
    "utf-16.txt": VECTORS.replace(" ", "\t").encode("utf-16"),
    "pandas.csv": "word,0,1,2\n" + VECTORS.replace(" ", ","),
    "glove.txt.gz": gzip.compress((VECTORS + ". . . 1 0 0\n").encode()),
    "archive.zip": zipped("../../outside.txt", VECTORS),
}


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


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("unpacks-to-10-GB.csv.gz", lambda: gzip.compress(b"a,1\n" * 2**20) * 2500),
        ("long-text.csv", lambda: "text,label\n" + "word " * (limits.TEXT_CHARACTERS // 5 + 1) + ",1\n"),
        ("huge-cell.jsonl", lambda: json.dumps({"text": "a", "label": 0, "x": "x" * (limits.CELL_CHARACTERS + 1)})),
        ("wide.csv", lambda: ("a," * 10**6 + "\n") * 3),
        ("tall.csv", lambda: "text,label\n" + "a,1\n" * (limits.TABLE_ROWS + 1)),
    ],
)
def test_the_real_limits_refuse_within_a_gigabyte_and_a_minute(tmp_path, name, content):
    def load():
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        with pytest.raises(A2TError, match="over the limit"):
            load_dataset(file)

    file = saved(tmp_path, name, content())
    (child := multiprocessing.get_context("fork").Process(target=load)).start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.parametrize("start", ["// Synonyms\n", "```json\n"])
def test_json_under_another_line_is_not_read_as_a_csv(tmp_path, start):
    (tmp_path / "table.json").write_text(start + '{"good": ["fine", "nice"], "bad": ["poor"]}')
    with pytest.raises(A2TError, match="line 1"):
        load_table(tmp_path / "table.json")


def test_a_label_is_one_class_however_its_letters_are_encoded():
    data = load_dataset(pd.DataFrame({"text": ["a b"] * 4, "label": ["gêné", "ge\u0302ne\u0301", "ok", "ｏｋ"]}))
    assert [data[index][1] for index in range(4)] == [0, 0, 1, 1]
