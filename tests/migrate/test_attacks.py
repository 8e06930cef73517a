"""Pickles of earlier releases name modules that have since moved. Their checkpoints are resumed in tests/frozen."""

import importlib
import pickle

import pytest

from textattack_a2t.bridge import diagnostics, loggers, results, span_text


@pytest.mark.parametrize(
    ("module", "name", "present"),
    [
        ("components.results", "OutOfBudgetAttackResult", results.OutOfBudgetAttackResult),
        ("components.diagnostics", "Screens", diagnostics.Screens),
        ("components.span_text", "restore", span_text.restore),
        ("data.loggers", "JsonlLogger", loggers.JsonlLogger),
    ],
)
def test_an_old_name_unpickles_as_todays_object(module, name, present):
    assert pickle.loads(f"ctextattack_a2t.{module}\n{name}\n.".encode()) is present


def test_no_other_module_appears():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("textattack_a2t.components.swaps")
