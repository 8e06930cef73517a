"""Each threat is shown with an example of its own."""

from textattack_a2t.report.robustness.illustrations import illustrations
from textattack_a2t.report.summary import Summary

THREATS = ["misspelling", "Unicode"]


def test_threats_are_shown_on_different_rows(one_filter, filters):
    shown = illustrations(one_filter, THREATS, filters.report.examples)
    assert shown["misspelling"]["index"] != shown["Unicode"]["index"]
    assert shown["misspelling"]["attack"] == "leet" != shown["Unicode"]["attack"]
    assert all(line["outcome"] == "succeeded" for line in shown.values())


def test_a_threat_with_one_row_gets_it_and_a_row_is_repeated_only_if_it_must_be(one_filter, filters):
    lines = filters.report.examples
    row = illustrations(one_filter, ["misspelling"], lines)["misspelling"]["index"]
    shown = illustrations(one_filter, THREATS, [one for one in lines if one["attack"] == "leet" or one["index"] == row])
    assert shown["Unicode"]["index"] == row != shown["misspelling"]["index"]
    shown = illustrations(one_filter, THREATS, [line for line in lines if line["index"] == row])
    assert [line["index"] for line in shown.values()] == [row, row]


def test_filler_is_no_example_of_added_words(padded):
    summary = Summary.from_json(padded.report.summary)
    assert list(illustrations(summary, ["added words", "overflow"], padded.report.examples)) == ["overflow"]
