import pandas as pd
import pytest

from tests.data.helpers import (
    EXPECTED,
    FRAME,
    SENTIMENT,
    rows,
    saved,
    workbook,
)
from textattack_a2t import load_dataset

NOTES = pd.DataFrame({"Column": ["text", "label"], "Meaning": ["What the customer wrote", "What we made of it"]})


@pytest.mark.parametrize(("title", "notes"), [("Read me", NOTES), ("Sheet1", NOTES[["Meaning"]])])
def test_a_sheet_of_notes_is_passed_over(tmp_path, title, notes):
    file = saved(tmp_path, "a.xlsx", workbook({title: notes, "Reviews": FRAME}))
    assert rows(load_dataset(file, SENTIMENT)) == EXPECTED


def test_any_sheet_can_be_named(tmp_path):
    file = saved(tmp_path, "a.xlsx", workbook({"Notes": FRAME, "Reviews": FRAME[:1]}))
    assert rows(load_dataset(file, SENTIMENT, split="notes")) == EXPECTED
