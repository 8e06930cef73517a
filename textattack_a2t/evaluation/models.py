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

from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.running import row_index
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.dataset import classified
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.data.table import Table
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.keys import shown_url
from textattack_a2t.models import classifiers
from textattack_a2t.models.sources import is_stored, is_with_tokenizer, wrapper_of
from textattack_a2t.models.victims import victim_of
from textattack_a2t.models.wrappers import Task
from textattack_a2t.options.serving import Serving
from textattack_a2t.storage import hash_of

Source: TypeAlias = Any  # Whatever `wrapper_of` takes.
Models: TypeAlias = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]


@dataclass(eq=False)
class Run:
    """One seed of one model, and all that has been measured on it."""

    model: str
    source: Source
    number: int  # Among the model's seeds.
    location: str = ""
    serving: Serving = field(default_factory=Serving)
    has_gradients: bool = True
    decision: Decision = field(default_factory=Decision)
    false_positives: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    classes: Classes = field(default_factory=Classes)
    weights: str | None = None
    answers: str = ""  # A hash of its outputs on a few rows.
    identity: str = ""
    training: dict[str, Any] = field(default_factory=dict)
    seen: set[str] = field(default_factory=set)  # The attacks whose candidates it was trained on.
    saturated: float = 0.0
    bare: float = 0.0  # As `confidence.saturation` gives them.
    faults: list[str] = field(default_factory=list)
    predictions: list[Label] = field(default_factory=list)
    right: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    lines: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # By attack.
    crossed: dict[str, np.ndarray] = field(default_factory=dict)  # Rows on which another run's example fools it.
    transfer: dict[str, np.ndarray] = field(default_factory=dict)
    distances: dict[str, np.ndarray] = field(default_factory=dict)
    domains: dict[str, np.ndarray] = field(default_factory=dict)
    aopc: list[float] = field(default_factory=list)

    def connect(self, task: Task, serving: Serving) -> None:
        """All but a stored model become a wrapper now, and stay one."""
        source, self.serving = self.source, serving
        if not is_stored(source):
            self.source = wrapper_of(source, task, serving, "--models")
        named = isinstance(source, str | Path)
        self.location = (
            shown_url(str(source)) if named else getattr(self.source, "name", type(self.source.model).__name__)
        )

    def is_right(self, logits: np.ndarray, labels: Sequence[Label]) -> np.ndarray:
        return np.array([one == label for one, label in zip(self.decision.answers(logits), labels, strict=True)], bool)

    def visit(self, work: Callable[["Run", ModelWrapper, Victim], None]) -> None:
        """A wrapper is used where and as it is. Other models are in memory one at a time."""
        wrapper = self.source
        if not isinstance(wrapper, ModelWrapper):
            wrapper = wrapper_of(wrapper, Task(), self.serving, "--models")
            wrapper.model.to(utils.device)
        work(self, wrapper, victim_of(wrapper))
        if wrapper is not self.source:
            model = weakref.ref(wrapper.model)
            del wrapper
            if model() is not None:  # An attack and its search refer to each other.
                gc.collect()

    def identify(self, wrapper: ModelWrapper, victim: Victim, probes: list[tuple[str, ...]]) -> None:
        """Outputs tell apart what weights cannot: another tokenizer, length or wrapper."""
        outputs = Decision(victim.multi_label).shares(victim.logits_of(probes, [f"Model {self.model!r}"] * len(probes)))
        self.classes = Classes(outputs.shape[1], classes_of(wrapper).names, victim.multi_label)
        self.has_gradients = victim.has_gradients
        self.weights = fingerprints.of_weights(wrapper.model)
        shown = [type(wrapper).__name__, getattr(victim, "max_length", None), outputs.round(3).tolist()]
        self.answers = hash_of(shown)
        if isinstance(self.source, ModelWrapper):  # Two wrappers of one model may differ only under attack.
            shown += [self.model, self.number]
        lasting = self.weights or (victim.metered and self.location)  # Nothing tells whether a function has changed.
        self.identity = hash_of([lasting or uuid.uuid4().hex, *shown])
        if not isinstance(self.source, ModelWrapper):
            self.training = classifiers.training_record(self.source)


class Sample:
    """A seeded sample of a table's labelled rows. A smaller sample is the start of a larger one.

    Under evasion it is drawn from the rows that have the label.
    """

    def __init__(
        self,
        table: Table,
        columns: Columns,
        names: Sequence[str] | None,
        runs: list[Run],
        evade: str | int | None = None,
    ) -> None:
        self.name, self.size, self.evade = table.name, table.size, evade
        sizes = {run.model: run.classes.size for run in runs}
        if evade is None and len({run.classes.multi_label for run in runs}) > 1:
            raise A2TError("Only some of the models are multi-label. Compare them on one label, with --evade.")
        if evade is None and len({run.classes.size for run in runs}) > 1:
            raise A2TError(f"The models have different numbers of classes: {sizes}. Compare models of the same task.")
        # A number in the file must mean the same class to every model, however each numbers its own.
        named = next(filter(None, (run.classes.names for run in runs)), None)
        names = names or table.class_names.get(columns.label) or (named if len({*sizes.values()}) == 1 else None)
        made: dict[str, Dataset] = {}
        for run in runs:
            if repr(run.classes) not in made:
                try:
                    made[repr(run.classes)] = classified(table, columns, names, run.classes, evade)
                except A2TError as error:
                    raise A2TError(f"Model {run.model!r}: {error}") from error
        self.datasets = {run: made[repr(run.classes)] for run in runs}
        self.first = self.datasets[runs[0]]
        self.indices: list[int] = []

    def draw(self, size: int, seed: int) -> "Sample":
        order = random.Random(seed).sample(range(len(self.first)), len(self.first))
        if self.evade is not None:
            order = [index for index in order if self.first[index][1] == 1]
        self.indices = order if size == -1 else order[:size]
        return self

    @property
    def evaded(self) -> str | None:
        return None if self.evade is None else self.first.label_names[1]

    @property
    def ids(self) -> list[int]:
        return [row_index(self.first, index) for index in self.indices]

    @property
    def texts(self) -> list[tuple[str, ...]]:
        return [tuple(self.first[index][0].values()) for index in self.indices]

    def labels(self, run: Run) -> list[Label]:
        return [self.datasets[run][index][1] for index in self.indices]

    def logits(self, victim: Victim) -> np.ndarray:
        return victim.logits_of(self.texts, [f"{self.name}, the row at index {i}" for i in self.ids])


def runs_of(models: Models) -> list[Run]:
    if not isinstance(models, Mapping):
        named = [
            (shown_url(str(m)) if isinstance(m, str | Path) else f"model {n}", m)
            for n, m in enumerate(_listed(models), 1)
        ]
        if any(dict(named)[name] != model for name, model in named):
            raise A2TError("Two of the models are at one host. Give each a name, as in {NAME: URL}.")
        models = dict(named)
    runs = []
    for name, sources in models.items():
        if not (seeds := _listed(sources)):
            raise A2TError(f"Model {name!r} is only a name. Give it a hub id or a folder, as in {name}=out1.")
        runs += [Run(str(name), source, number) for number, source in enumerate(seeds)]
    if not runs:
        raise A2TError("There is no model. Give --models some, as in natural=out1 hardened=out2.")
    return runs


def _listed(sources: Any) -> Sequence[Source]:
    return sources if isinstance(sources, list | tuple) and not is_with_tokenizer(sources) else [sources]


def refuse_copies(runs: list[Run]) -> None:
    """Copies of one seed would pass for seeds that agree."""
    for one, other in combinations(runs, 2):
        copied = one.weights and (one.weights, one.answers) == (other.weights, other.answers)
        if one.model == other.model and (copied or one.source == other.source):
            raise A2TError(
                f"Model {one.model!r} has the same weights twice, in {one.location} and {other.location}. "
                "Seeds are separate training runs: give each once."
            )
