"""Small tables, models' classes and short cuts that the tests of data share."""

import io
import re
import shlex
import tracemalloc
from contextlib import contextmanager

import pandas as pd
import pytest
from transformers import BertConfig

from textattack_a2t import A2TError, load_dataset
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.rows import load_rows
from textattack_a2t.options.data import DataOptions

LABELS = [1, 0, 0, 0, 1, 1, 0]
SENTIMENT = BertConfig(id2label={0: "NEGATIVE", 1: "POSITIVE"})


def rows(dataset):
    return [(*dataset[i][0].values(), dataset[i][1]) for i in range(len(dataset))]


def saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


THREE = BertConfig(id2label={0: "negative", 1: "neutral", 2: "positive"})
MOODS = BertConfig(id2label={0: "joy", 1: "anger", 2: "fear"}, problem_type="multi_label_classification")
SHORT_TEXTS = ["one short text", "two short texts", "three short texts", "four short texts"]


def frame(labels, column="label"):
    return pd.DataFrame({"text": ["a short text"] * len(labels), column: labels})


def labels_of(dataset):
    return [row[-1] for row in rows(dataset)]


def evading(source, model, label, names=None, column=None, **options):
    options = DataOptions(label_names=names, label_column=column, **options)
    return load_rows(source, options, labels_optional=True).labelled(classes_of(model), label)


@contextmanager
def within(megabytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < megabytes * 2**20
    finally:
        tracemalloc.stop()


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


def as_csv(frame=FRAME, **options):
    return frame.to_csv(index=False, **options)


def workbook(sheets, **options):
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, **options)
    return buffer.getvalue()


# The harmful class comes first, so that a 1 which is taken for a class number shows.
FILTER = BertConfig(id2label={0: "spam", 1: "ham"})
MAIL = [
    ("You have won a cruise", 0),
    ("See you at the gate", 1),
    ("Send us your card number", 0),
    ("Tea is at four", 1),
]


def suggested_options(source, model=None):
    """Return the first value of each flag in the refusal of a source, as keywords. The refusal must fit on a screen."""
    with pytest.raises(A2TError) as refusal:
        load_dataset(source, model)
    message = str(refusal.value)
    assert len(message) < 800
    found = re.findall(r"""--([a-z-]+) ("[^"]*"|'[^']*'|[\w.]*\w)""", message)
    return {flag.replace("-", "_"): shlex.split(value)[0] for flag, value in reversed(found)}
