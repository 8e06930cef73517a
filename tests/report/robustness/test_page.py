"""The page says which rows its figures are from, and explains only what it shows."""

import re

from textattack_a2t.report.markdown import markdown
from textattack_a2t.report.robustness.page import document
from textattack_a2t.report.web import web_page


def test_the_subtitle_accounts_for_every_row(one_filter):
    one_filter.data.rows = 400
    one_filter.data.harmless_rows = 287
    assert document(one_filter, []).subtitle == (
        "The model “plain”, attacked on 30 of the 113 spam rows of the data frame. False positives are counted on its "
        "287 harmless rows."
    )


def test_seeds_and_changes_are_explained_only_where_there_are_some(filters, pairs):
    for phrase in ("± is the standard deviation", "percentage points", "texts that fooled the others"):
        assert phrase in filters.report.to_markdown()
        assert phrase not in pairs.report.to_markdown()


def test_added_words_are_told_apart_from_the_attack_that_also_adds_filler(padded):
    written = padded.report.to_markdown()
    assert "more than 24 words counts as overflow" in written
    assert "count additions of any length" in written


def test_a_mixture_is_named_as_one(one_filter):
    threats = one_filter.models["plain"].threats
    threats["misspelling and Unicode and padding"] = threats["misspelling"]
    written = markdown(document(one_filter, []))
    assert "### A mix of misspelling, Unicode and padding" in written and "and Unicode and" not in written


def test_a_caption_is_a_sentence(pairs):
    caption = r"Row \d+ is labelled “\S+”\. The .+ attack made the model answer “other”, in \d+ quer"
    assert re.search(caption, pairs.report.to_markdown())


def test_notes_on_the_run_are_folded(one_filter):
    one_filter.notes = ["18 rows are reused.", "<b> is reused."]
    made = document(one_filter, [])
    folded = re.search(r"<details><summary>2 notes on this run</summary>(.*?)</details>", web_page(made))
    assert "18 rows are reused." in folded[1] and "&lt;b&gt;" in folded[1]
    assert "- 18 rows are reused." in markdown(made)
