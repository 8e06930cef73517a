import json

import pandas as pd
import pytest

from tests import tiny
from tests.data.helpers import (
    FILTER,
    MAIL,
    rows,
    suggested_options,
)
from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data.rows import load_rows, load_rows_like
from textattack_a2t.options.data import DataOptions

PROMPT = {"role": "system", "content": "You read the mail and you say which kind it is."}


def annotation(number, text, label):
    result = {"kind": "choices", "value": {"picked": [label]}}
    return {"id": number, "data": {"the text": text}, "reviews": [{"skipped": False, "result": [result]}]}


def chat(number, text, label):
    turns = [{"role": "user", "content": text}, {"role": "assistant", "content": label}]
    return {"messages": [PROMPT, *turns] if number else turns}


def chat_in_a_string(number, text, label):
    turns = json.dumps([PROMPT, {"role": "user", "content": text}])
    return {"id": f"r{number}", "data": turns, "expected": {"spam": label == "spam"}}


def written(folder, shape):
    records = [shape(number, text, ["spam", "ham"][label]) for number, (text, label) in enumerate(MAIL)]
    return tiny.write_jsonl(folder / "a.jsonl", records)


@pytest.mark.parametrize("shape", [annotation, chat, chat_in_a_string])
def test_the_refusal_of_nested_rows_gives_paths_that_read_them(tmp_path, shape):
    file = written(tmp_path, shape)
    assert rows(load_dataset(file, FILTER, **suggested_options(file))) == MAIL


def test_a_filter_that_finds_one_item_gives_that_item(tmp_path):
    file = written(tmp_path, chat)
    paths = {"input_columns": "messages[?role=='user'].content", "label_column": "messages[-1].content"}
    assert rows(load_dataset(file, FILTER, **paths)) == MAIL
    assert load_rows_like(load_rows(file, DataOptions(**paths)), file).texts == [(text,) for text, _ in MAIL]


@pytest.mark.parametrize("path", ["messages[0].text", "messages[", "no such column"])
def test_a_path_that_finds_nothing_is_refused_with_one_that_does(tmp_path, path):
    with pytest.raises(A2TError, match=r"has no column .* first rows: --input-columns 'messages\[-2\].content'"):
        load_dataset(written(tmp_path, chat), input_columns=path)


def test_a_columns_own_name_comes_before_a_path():
    data = pd.DataFrame({"a.b": ["the column"], "a": [{"b": "the path"}], "label": [0]})
    assert rows(load_dataset(data, input_columns="a.b")) == [("the column", 0)]
