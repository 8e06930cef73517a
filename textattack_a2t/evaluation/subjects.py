"""The models under evaluation, and the rows that they share."""

import gc
import random
import uuid
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import utils

from textattack_a2t.assets import classifiers
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.running import row_index
from textattack_a2t.bridge.victims import victim_of
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.dataset import classified
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.data.table import Table
from textattack_a2t.engine.victims import Victim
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
    answers: str = ""  # A hash of its outputs on a few rows.
    identity: str = ""
    training: dict[str, Any] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)  # The attacks whose candidates it was trained on.
    saturated: float = 0.0
    bare: float = 0.0  # As `confidence.saturation` gives them.
    faults: list[str] = field(default_factory=list)
    predictions: list[int] = field(default_factory=list)
    right: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    lines: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # By attack.
    crossed: dict[str, np.ndarray] = field(default_factory=dict)  # Rows on which another run's example fools it.
    transfer: dict[str, np.ndarray] = field(default_factory=dict)
    distances: dict[str, np.ndarray] = field(default_factory=dict)
    domains: dict[str, np.ndarray] = field(default_factory=dict)
    aopc: list[float] = field(default_factory=list)

    @property
    def location(self) -> str:
        return type(self.source.model).__name__ if isinstance(self.source, ModelWrapper) else str(self.source)

    def visit(self, work: Callable[["Run", ModelWrapper, Victim], None]) -> None:
        """A wrapper is used where and as it is. Other models are in memory one at a time."""
        wrapper = self.source
        if not isinstance(wrapper, ModelWrapper):
            wrapper = classifiers.load_wrapper(wrapper, "--models")
            wrapper.model.to(utils.device)
        work(self, wrapper, victim_of(wrapper))
        if wrapper is not self.source:
            model = weakref.ref(wrapper.model)
            del wrapper
            if model() is not None:  # An attack and its search refer to each other.
                gc.collect()

    def identify(self, wrapper: ModelWrapper, victim: Victim, probes: list[tuple[str, ...]]) -> None:
        """Outputs tell apart what weights cannot: another tokenizer, length or wrapper."""
        outputs = predicted(victim, probes, [f"Model {self.model!r}"] * len(probes))
        self.classes = Classes(outputs.shape[1], classes_of(wrapper).names)
        self.weights = fingerprints.of_weights(wrapper.model)
        shown = [type(wrapper).__name__, getattr(victim, "max_length", None), outputs.round(3).tolist()]
        self.answers = fingerprints.of_values(shown)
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

    def outputs(self, victim: Victim) -> np.ndarray:
        return predicted(victim, self.texts, [f"{self.name}, the row at index {i}" for i in self.ids])


def runs_of(models: Models) -> list[Run]:
    if not isinstance(models, Mapping):
        listed = [models] if isinstance(models, str | Path | ModelWrapper) else models
        models = {(f"model {n}" if isinstance(m, ModelWrapper) else str(m)): m for n, m in enumerate(listed, 1)}
    runs = []
    for name, sources in models.items():
        seeds = sources if isinstance(sources, list | tuple) else [sources]
        if not seeds:
            raise A2TError(f"Model {name!r} is only a name. Give it a hub id or a folder, as in {name}=out1.")
        for number, source in enumerate(seeds):
            if not isinstance(source, str | Path | ModelWrapper):
                raise A2TError(
                    f"Model {name!r} is a {type(source).__name__}. Give a hub id, a folder or a TextAttack wrapper."
                )
            runs.append(Run(str(name), source, number))
    if not runs:
        raise A2TError("There is no model. Give --models some, as in natural=out1 hardened=out2.")
    return runs


def refuse_copies(runs: list[Run]) -> None:
    """Copies of one seed would pass for seeds that agree."""
    for one, other in combinations(runs, 2):
        copied = one.weights and (one.weights, one.answers) == (other.weights, other.answers)
        if one.model == other.model and (copied or one.source == other.source):
            raise A2TError(
                f"Model {one.model!r} has the same weights twice, in {one.location} and {other.location}. "
                "Seeds are separate training runs: give each once."
            )


def predicted(victim: Victim, rows: list[tuple[str, ...]], names: list[str]) -> np.ndarray:
    """Probabilities, [rows, classes]."""
    outputs = victim.probabilities([victim.clip(row) for row in rows])
    if len(broken := np.flatnonzero(~np.isfinite(outputs).all(1))):
        raise A2TError(f"{names[broken[0]]}: the outputs are NaN or infinite. Check the weights, or use float32.")
    return outputs
