"""Attacks and training reach the results that were recorded. scripts/freeze_release.py records them."""

import pytest
import torch

from tests.frozen.comparing import assert_holds
from tests.frozen.stored import FROZEN, TRAINED, margins, read_json, read_jsonl, run, train

ATTACKS = {file.stem: read_jsonl(file) for file in sorted(FROZEN.glob("*.jsonl"))}
CASES = [(recipe, line["case"]) for recipe, lines in ATTACKS.items() for line in lines if "command" in line]
TRAINING = read_json(TRAINED)


@pytest.mark.parametrize(("recipe", "case"), CASES)
def test_swaps_outcomes_and_queries(recipe, case):
    first, *golden = (line for line in ATTACKS[recipe] if line["case"] == case)
    run(first["command"], "--log-to-jsonl", "new.jsonl")
    found = {line["index"]: {"case": case, **line} for line in read_jsonl("new.jsonl")[1:]}
    assert len(golden) >= 4
    assert_holds([found[line["index"]] for line in golden], golden)


@pytest.mark.slow
@pytest.mark.parametrize("case", TRAINING)
def test_trained_model(case):
    golden = torch.tensor(TRAINING[case]["margins"])
    error = margins(train(TRAINING[case]["command"])) - golden
    moved = margins("models/filter") - golden
    assert error.norm() < 0.01 * moved.norm()
