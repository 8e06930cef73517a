import pandas as pd
import pytest

from tests.data.helpers import rows, saved
from textattack_a2t import load_dataset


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
