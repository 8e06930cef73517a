"""Warnings for runs whose figures would mislead."""

import pytest
from textattack.models.wrappers import HuggingFaceModelWrapper

from tests import tiny

ROWS = [*tiny.reviews(30), ("the film was good .", 0)]


@pytest.mark.parametrize(("classes", "warned"), [(2, True), (77, False)])
def test_none_of_ten_is_below_chance_only_among_few_classes(build, log, classes, warned):
    wrapper = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=classes))
    rows = [(text, (wrapper([text]).argmax().item() + 1) % classes) for text, _ in tiny.reviews(10)]
    tiny.run_attack(build(wrapper), rows)
    assert ("far below chance" in log.text) == warned


def test_misleading_runs_get_a_warning(wrapper, build, log):
    tiny.run_attack(build(wrapper), ROWS)
    assert not [record for record in log.records if record.levelname == "WARNING"]
    tiny.run_attack(build(wrapper, synonyms={"buono": ["bello"]}), ROWS)
    assert "Few words have candidates" in log.text
    tiny.run_attack(build(wrapper), [(text, 1 - label) for text, label in ROWS])
    assert "far below chance" in log.text
    tiny.run_attack(build(wrapper), sorted(ROWS, key=lambda row: row[1]), num_examples=10)
    assert "hold one class" in log.text
