import gzip
import json
import multiprocessing
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.helpers import (
    FRAME,
    as_csv,
    rows,
    saved,
    workbook,
)
from textattack_a2t import A2TError, limits, load_dataset


@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), min_size=1, max_size=4),
    st.sampled_from(",;|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_text_survives(tmp_path_factory, texts, separator, encoding):
    content = as_csv(pd.DataFrame({"text": texts, "label": 1}), sep=separator, lineterminator="\r\n").encode(encoding)
    assert rows(load_dataset(saved(tmp_path_factory.getbasetemp(), "any.csv", content))) == [(t, 1) for t in texts]


@pytest.mark.parametrize(
    ("limit", "value", "name", "content"),
    [
        ("TEXT_CHARACTERS", 20, "a.csv", as_csv),
        ("CELL_CHARACTERS", 20, "a.jsonl", lambda: json.dumps({"text": "a", "label": 0, "note": "x" * 21})),
        ("TABLE_ROWS", 6, "a.parquet", FRAME.to_parquet),
        ("TABLE_COLUMNS", 1, "a.csv", as_csv),
        ("TABLE_BYTES", 5000, "a.csv.gz", lambda: gzip.compress(as_csv().encode() * 99)),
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


@pytest.mark.slow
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


def test_utf8_is_read_as_such_however_untidy_its_text(tmp_path):
    for text in ["\x8c\x1bҼ\u2f8e", "fr\u200bее 𝐜ash 😀😀", "cafÃ© Ã¼ber"]:
        assert rows(load_dataset(saved(tmp_path, "a.csv", f"text,label\n{text},1\n"))) == [(text, 1)]


def test_a_named_encoding_is_used_and_a_fault_has_its_line(tmp_path):
    file = saved(tmp_path, "a.csv", "text,label\ngood,1\nхорошо,1\n".encode("cp1251"))
    assert rows(load_dataset(file, encoding="cp1251"))[1] == ("хорошо", 1)
    with pytest.raises(A2TError, match="line 3 is not UTF-8"):
        load_dataset(file, encoding="utf-8")
    with pytest.raises(A2TError, match="no encoding 'utf-9'"):
        load_dataset(file, encoding="utf-9")
