"""Batches shrink when a device runs out of memory, and grow again afterwards."""

import pytest
import torch

from textattack_a2t import A2TError
from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.batching import Tokens

ROWS = [Tokens([number] * 10) for number in range(600)]


class Device:
    """Has room for so many rows, and notes each batch's size and whether it fitted."""

    def __init__(self, room, error=torch.OutOfMemoryError):
        self.room = room
        self.error = error
        self.sizes = []
        self.failures = 0

    def run(self, batch):
        if len(batch) > self.room:
            self.failures += 1
            raise self.error
        self.sizes.append(len(batch))
        return batch


@pytest.mark.parametrize("error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS ...)")])
def test_batches_shrink_for_that_model_and_seldom_try_to_grow_while_memory_is_short(error):
    model = torch.nn.Linear(1, 1)
    device = Device(3, error)
    assert Runtime(model).in_batches(device.run, ROWS) == ROWS
    assert device.failures < len(device.sizes) / 15
    assert Runtime(model).tokens < 60 < Runtime(torch.nn.Linear(1, 1)).tokens


def test_batches_recover_after_a_passing_shortage():
    runtime = Runtime(torch.nn.Linear(1, 1))
    usual = runtime.tokens
    runtime.in_batches(Device(3).run, ROWS[:8])
    assert runtime.tokens < usual / 10
    for _ in range(2):
        runtime.in_batches(Device(1000).run, ROWS)
    assert runtime.tokens == usual


def test_one_text_that_does_not_fit_is_an_error_and_other_errors_pass_through():
    with pytest.raises(A2TError, match="no memory left for one text of 10 tokens"):
        Runtime(None).in_batches(Device(0).run, ROWS)
    with pytest.raises(RuntimeError, match="shapes"):
        Runtime(None).in_batches(Device(0, RuntimeError("shapes")).run, ROWS)
