"""The old way in, until its callers use `loading.load_model`."""

from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_a2t.data.cells import key_of, whole_of
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.labels import UNLABELLED, names_in
from textattack_a2t.data.table import Table
from textattack_a2t.engine.victims.function import single
from textattack_a2t.models.loading import is_stored, load_model
from textattack_a2t.models.task import SAMPLE_SIZE, Task
from textattack_a2t.models.wrapper import is_with_tokenizer
from textattack_a2t.options.serving import ModelOptions

__all__ = ["is_stored", "is_with_tokenizer", "task_of", "wrapper_of"]


def task_of(table: Table, columns: Columns, names: Any) -> Task:
    cells = table.columns.get(columns.label, ())
    labels = {key_of(c): str(c) for c in cells if isinstance(c, str | int) and whole_of(c) != UNLABELLED}
    rows = list(zip(*(table.columns[column] for column in columns.inputs), strict=True))
    sample = list(map(single, rows[:: 1 + len(rows) // SAMPLE_SIZE]))
    return Task(len(columns.inputs) > 1, names_in(table, columns.label, names), list(labels.values()), sample)


def wrapper_of(model: Any, task: Task, serving: ModelOptions, flag: str) -> ModelWrapper:
    return load_model(model, serving, task, flag=flag).wrapper
