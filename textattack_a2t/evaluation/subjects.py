"""The models under evaluation, and the rows that they share."""

import random
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import utils

from textattack_a2t.assets import classifiers
from textattack_a2t.components import fingerprints
from textattack_a2t.components.running import row_index
from textattack_a2t.components.victims import default_batch_size, victim_of
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.dataset import classified
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.data.table import Table
from textattack_a2t.engine.victim import Victim
from textattack_a2t.errors import A2TError

Source: TypeAlias = str | Path | ModelWrapper
Models: TypeAlias = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]


@dataclass(eq=False)
class Run:
    """One seed of one model, and all that has been measured on it."""

    model: str
    source: Source
    number: int  # Among the model's seeds.
    classes: Classes = field(default_factory=Classes)
    weights: str | None = None
    identity: str = ""
    training: dict[str, Any] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    predictions: list[int] = field(default_factory=list)
    right: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    lines: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # By attack.
    transfer: dict[str, np.ndarray] = field(default_factory=dict)
    distances: dict[str, np.ndarray] = field(default_factory=dict)
    domains: dict[str, np.ndarray] = field(default_factory=dict)
    aopc: list[float] = field(default_factory=list)

    @property
    def location(self) -> str:
        return type(self.source.model).__name__ if isinstance(self.source, ModelWrapper) else str(self.source)

    @contextmanager
    def loaded(self) -> Iterator[tuple[ModelWrapper, Victim]]:
        """A wrapper is used where and as it is. Other models are in memory one at a time."""
        wrapper = self.source
        if not isinstance(wrapper, ModelWrapper):
            wrapper = classifiers.load_wrapper(wrapper, "--models")
            wrapper.model.to(utils.device)
        yield wrapper, victim_of(wrapper, default_batch_size(wrapper), gradients=False)

    def identify(self, wrapper: ModelWrapper, victim: Victim, probes: list[tuple[str, ...]]) -> None:
        """Outputs tell apart what weights cannot: another tokenizer, length or wrapper."""
        outputs = predicted(victim, probes, [f"Model {self.model!r}"] * len(probes))
        self.classes = Classes(outputs.shape[1], classes_of(wrapper).names)
        self.weights = fingerprints.of_weights(wrapper.model)
        shown = [type(wrapper).__name__, getattr(victim, "max_length", None), outputs.round(3).tolist()]
        if isinstance(self.source, ModelWrapper):  # Two wrappers of one model may differ only under attack.
            shown += [self.model, self.number]
        self.identity = fingerprints.of_values([self.weights or uuid.uuid4().hex, *shown])
        if not isinstance(self.source, ModelWrapper):
            self.training = classifiers.training_record(self.source)


class Sample:
    """A seeded sample of a table's labelled rows. A smaller sample is the start of a larger one."""

    def __init__(self, table: Table, columns: Columns, names: Sequence[str] | None, runs: list[Run]) -> None:
        self.name, self.size = table.name, len(table.columns[columns.label])
        sizes = {run.model: run.classes.size for run in runs}
        if len({run.classes.size for run in runs}) > 1:
            raise A2TError(f"The models have different numbers of classes: {sizes}. Compare models of the same task.")
        # A number in the file must mean the same class to every model, however each numbers its own.
        named = next(filter(None, (run.classes.names for run in runs)), None)
        names = names or table.class_names.get(columns.label) or named
        made: dict[str, Dataset] = {}
        for run in runs:
            if repr(run.classes) not in made:
                try:
                    made[repr(run.classes)] = classified(table, columns, names, run.classes)
                except A2TError as error:
                    raise A2TError(f"Model {run.model!r}: {error}") from error
        self.datasets = {run: made[repr(run.classes)] for run in runs}
        self.first = self.datasets[runs[0]]
        self.indices: list[int] = []

    def draw(self, size: int, seed: int) -> "Sample":
        order = random.Random(seed).sample(range(len(self.first)), len(self.first))
        self.indices = order if size == -1 else order[:size]
        return self

    @property
    def ids(self) -> list[int]:
        return [row_index(self.first, index) for index in self.indices]

    @property
    def texts(self) -> list[tuple[str, ...]]:
        return [tuple(self.first[index][0].values()) for index in self.indices]

    def labels(self, run: Run) -> np.ndarray:
        return np.array([self.datasets[run][index][1] for index in self.indices], dtype=int)

    def predictions(self, victim: Victim) -> np.ndarray:
        return predicted(victim, self.texts, [f"{self.name}, the row at index {i}" for i in self.ids]).argmax(1)


def runs_of(models: Models) -> list[Run]:
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str | Path | ModelWrapper) else models
        models = {(f"model {n}" if isinstance(m, ModelWrapper) else str(m)): m for n, m in enumerate(listed, 1)}
    runs = []
    for name, sources in models.items():
        for number, source in enumerate(sources if isinstance(sources, list | tuple) else [sources]):
            if not isinstance(source, str | Path | ModelWrapper):
                raise A2TError(
                    f"Model {name!r} is a {type(source).__name__}. Give a hub id, a folder or a TextAttack wrapper."
                )
            runs.append(Run(str(name), source, number))
    if not runs:
        raise A2TError("There is no model. Give --models some, as in natural=out1 hardened=out2.")
    return runs


def predicted(victim: Victim, rows: list[tuple[str, ...]], names: list[str]) -> np.ndarray:
    """Probabilities, [rows, classes]."""
    outputs = torch.stack(list(victim.predict([victim.clip(row) for row in rows]))).double().numpy()
    if len(broken := np.flatnonzero(~np.isfinite(outputs).all(1))):
        raise A2TError(f"{names[broken[0]]}: the outputs are NaN or infinite. Check the weights, or use float32.")
    return outputs
