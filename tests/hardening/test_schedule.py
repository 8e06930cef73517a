"""Training settings that follow from the model and the rows."""

import pytest

from textattack_a2t.hardening import schedule


@pytest.mark.parametrize(("rows", "batch", "rate"), [(5000, None, 5e-5), (200, None, 2.5e-5), (5000, 2, 1.25e-5)])
def test_the_rate_falls_with_the_batch(rows, batch, rate):
    given = {"per_device_train_batch_size": batch} if batch else {}
    assert schedule.settings(768, rows, given)["learning_rate"] == pytest.approx(rate)
