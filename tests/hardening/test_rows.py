"""Dividing the rows among training, tuning and the report."""

import pandas as pd
import pytest

from textattack_a2t import A2TError, load_dataset
from textattack_a2t.hardening.rows import divided


def dataset(numbers, every=20):
    """Return a row for each number, of which one in `every` is harmful."""
    return load_dataset(
        pd.DataFrame({"text": [f"text {n}" for n in numbers], "label": [int(n % every == 0) for n in numbers]})
    )


@pytest.mark.parametrize(("rows", "held"), [(2000, 40), (6000, 100)])
def test_enough_harmful_rows_are_held_out(rows, held):
    whole = dataset(range(rows))
    assert sum(divided(whole, None, fine_tuned=True).test.labels) < 0.7 * held
    parts = divided(whole, None, fine_tuned=True, harmful=[1])
    assert sum(parts.test.labels) == held
    assert sorted(parts.training.texts + parts.test.texts) == sorted(whole.texts)


@pytest.mark.parametrize("fine_tuned", [True, False])
def test_held_out_rows_tune_only_if_the_model_cannot_have_learnt_them(fine_tuned):
    parts = divided(dataset(range(2000)), None, fine_tuned=fine_tuned)
    assert (parts.test_was_learnt, parts.tuning is None) == (fine_tuned, fine_tuned)


def test_evaluation_rows_that_are_training_rows_too_are_left_out():
    whole = dataset(range(1000))
    parts = divided(whole, dataset(range(800, 1400)), fine_tuned=True)
    assert (len(parts.tuning), len(parts.test), parts.test_was_learnt) == (200, 200, False)
    assert len({*whole.texts, *parts.tuning.texts, *parts.test.texts}) == 1400
    assert parts.notes == ["200 of the 600 evaluation rows are training rows too, and are left out."]


def test_too_few_texts_are_refused():
    with pytest.raises(A2TError, match="only 3 different texts"):
        divided(dataset([0, 1, 2] * 9), None, fine_tuned=True)
