"""`attack()`, and what it returns."""

import numpy as np
import pandas as pd
import pytest

from tests import tiny
from tests.attacks.filters import two_harmful_classes
from textattack_a2t import A2TError, attack


def test_a_text_that_is_too_long_for_a_file_is_refused_before_the_model_is_asked(files):
    asked = []
    with pytest.raises(A2TError, match="text at index 1"):
        attack(asked.append, ["good", "word " * 1_200_000], **files.options)
    assert asked == []


def test_a_random_head_is_refused(files):
    with pytest.raises(A2TError, match="textattack train"):
        attack(files.base, ["the film was good"], **files.options)


def test_the_frame_has_plain_strings_and_the_callers_names(files):
    texts = [text for text, _ in tiny.reviews(8)]
    names = ["negative", "positive"] * 4
    frame = attack(files.victim, texts, names, **files.options).to_frame()
    assert list(frame.original) == texts
    assert list(frame.label) == list(frame.original_output) == names
    won = frame[frame.outcome == "succeeded"]
    assert len(won) and all(won.perturbed != won.original) and all(won.perturbed_output != won.label)
    assert set(won.perturbed_output) <= set(names) and {type(text) for text in frame.perturbed} == {str}


def test_numbers_stay_numbers_and_a_pair_keeps_both_texts(files):
    frame = attack(files.victim, [("the film", "was good")], [1], **files.options).to_frame()
    assert frame.label[0] == 1
    assert frame.original[0] == {"first": "the film", "second": "was good"}


def test_under_evasion_the_frame_names_the_harmful_labels(files):
    options = {**files.options, "min_similarity": -1, "evade": ["spam", "scam"]}
    frame = attack(two_harmful_classes, ["the bad story"], ["scam"], **options).to_frame()
    assert (frame.label[0], frame.perturbed_output[0]) == ("spam or scam", "not spam or scam")


def test_an_error_names_the_keyword(files):
    with pytest.raises(A2TError, match=r"^`min_similarity` is 7"):
        attack(files.victim, "good", min_similarity=7)


def test_the_frame_has_the_logs_columns_and_the_display_marks_edits(cli, files):
    found = attack(files.victim, pd.Series(["the film was good <script>"], index=[7]), np.array([1]), **files.options)
    flags = ["--model-from-huggingface", files.victim, "--dataset-from-file", files.data, *files.flags, "-n", 1]
    cli("attack", "--recipe", "a2t", *flags, "--log-to-jsonl", "log.jsonl")
    assert list(found.to_frame()) == list(tiny.read_jsonl("log.jsonl")[1])
    assert "<mark>good</mark> &lt;script&gt;" in found._repr_html_() and "[[" in repr(found)


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [([], None, "no texts"), (["a", None], None, "index 1"), (["a", "b"], [0], "2 texts and 1 labels")],
)
def test_bad_texts(texts, labels, message):
    with pytest.raises(A2TError, match=message):
        attack(len, texts, labels)
