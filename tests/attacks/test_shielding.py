"""Attacks run through a shield, at its threshold."""

from pathlib import Path

import pytest

from tests import tiny
from tests.shield.filters import spam_filter, write_spam_shield
from textattack_a2t import A2TError, attack

pytestmark = pytest.mark.slow
SPAM = "the jackpot is yours, call us"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_spam_shield(tmp_path_factory.mktemp("out") / "shield")


def test_a_disguise_that_fools_the_model_does_not_fool_its_shield(folder):
    def outcome(shield):
        found = attack(spam_filter, SPAM, "spam", "a2t-evasion", evade="spam", edits="invisible", shield=shield)
        return found.to_frame().outcome[0]

    assert (outcome(None), outcome(folder)) == ("succeeded", "failed")


def test_the_command_takes_the_shields_threshold_unless_it_is_given_one(cli, folder):
    Path("filter.py").write_text("from tests.shield.filters import spam_filter as model")
    tiny.write_jsonl("d.jsonl", [{"text": SPAM, "label": "spam"}])

    def logged(*flags):
        inputs = ["--model-from-file", "filter.py", "--dataset-from-file", "d.jsonl", "--shield", folder]
        goal = ["--evade", "spam", "--edits", "invisible"]
        cli("attack", "--recipe", "a2t-evasion", *inputs, *goal, "--log-to-jsonl", "a.jsonl", *flags)
        header, line = tiny.read_jsonl("a.jsonl")
        return header["shield"], round(header["threshold"], 6), line["outcome"]

    assert logged() == (str(folder), 0.25, "failed")
    assert logged("--threshold", 0.6) == (str(folder), 0.6, "failed")


def test_a_missing_shield_is_refused_before_the_model_is_asked(tmp_path):
    asked = []
    with pytest.raises(A2TError, match="Cannot read the shield"):
        attack(asked.append, SPAM, shield=tmp_path)
    assert asked == []
