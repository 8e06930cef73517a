"""Records, their JSON and their diffs."""

import json

import pytest

from textattack_a2t.bridge.diffs import Swap, applied
from textattack_a2t.bridge.records import Record


def record(before, after, *swaps):
    return Record(3, "succeeded", (0, 1), {"text": before}, {"text": after}, swaps, 9, 2, (0, 1), (0, 0), seconds=0.5)


def test_a_record_comes_back_from_json_with_any_keys_that_it_does_not_know():
    made = record("so good", "so fine", Swap("text", 3, 7, "good", "fine", "synonym"))
    line = json.loads(json.dumps(made.to_json()))
    assert Record.from_json(line) == made and "seconds" not in line
    stored = {**made.to_json(timed=True), "judge": 0.25}
    assert Record.from_json(stored).to_json(timed=True) == stored


@pytest.mark.parametrize(
    ("swap", "words"),
    [
        (Swap("text", 0, 0, "", "one two three ", "pad"), 3),
        (Swap("text", 0, 4, "good", "g ood", "split"), 1),
        (Swap("text", 0, 4, "good", "", None), 1),
        (Swap("text", 0, 11, "is it good?", "1s it g00d?", "whole-text"), 2),
    ],
)
def test_words_that_are_added_count_as_words(swap, words):
    assert record("", "", swap).words_changed == words


def test_edits_include_what_a_stock_attack_inserted():
    swap = Swap("text", 9, 13, "good", "fine")
    assert record("the film good", "the film fine", swap).edits() == [swap]
    edits = record("the film good", "the very film fine", swap).edits()
    assert applied("the film good", edits) == "the very film fine"
    assert [edit.new.strip() for edit in edits] == ["very", "fine"]
