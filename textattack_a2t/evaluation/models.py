"""The models under evaluation. A stored one is loaded only while it is worked on."""

import gc
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any, TypeAlias

from textattack_a2t.data.labels import Classes
from textattack_a2t.data.rows import Rows
from textattack_a2t.errors import A2TError
from textattack_a2t.keys import is_url, shown_url
from textattack_a2t.models.classifiers import training_record
from textattack_a2t.models.identity import files_hash
from textattack_a2t.models.loading import check_stored, is_stored, load_model
from textattack_a2t.models.model import Model
from textattack_a2t.models.shielded import ShieldFolder
from textattack_a2t.models.task import Task
from textattack_a2t.models.wrapper import is_with_tokenizer
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.storage import hash_of

Source: TypeAlias = Any  # Whatever `load_model` takes.
Models: TypeAlias = Source | Sequence[Source] | Mapping[str, Source | Sequence[Source]]
_FLAG = "--models"


@dataclass(frozen=True, eq=False)
class Run:
    """One seed of one model."""

    name: str  # The model's name in the report.
    number: int  # Among the model's seeds, from 0.
    source: str | Path | Model  # Saved weights, or a model that stays in memory.
    classes: Classes
    training: Mapping[str, Any] = field(default_factory=dict)  # The arguments of the run that trained it.
    shield: ShieldFolder | None = None  # A shield to put in front of it.

    @property
    def location(self) -> str:
        """Where the model came from, in a form that is safe to show."""
        return self.source.name if isinstance(self.source, Model) else str(self.source)

    @property
    def has_gradients(self) -> bool:
        """Whether the model gives gradients, as every stored one does."""
        return not isinstance(self.source, Model) or self.source.victim.has_gradients


class Loader:
    """Loads the runs' models, and keeps at most one stored model in memory."""

    def __init__(self, options: ModelOptions, task: Task) -> None:
        self._options = options
        self._task = task
        self._current: tuple[Run, Model] | None = None

    def load(self, run: Run) -> Model:
        """Return a run's model, behind its shield if it has one. The caller must have let go of the one before."""
        if self._current is None or self._current[0] is not run:
            self._release()
            model = load_model(run.source, self._options, self._task, flag=_FLAG)
            if run.shield:  # The report's advice is for the kind of model behind.
                model = replace(run.shield.in_front_of(model), kind=model.kind, can_train=model.can_train)
            self._current = (run, model)
        return self._current[1]

    def _release(self) -> None:
        """Free the present model's memory, if it can be loaded again."""
        if self._current is None or isinstance(self._current[0].source, Model):
            return
        wrapper = weakref.ref(self._current[1].wrapper)
        self._current = None
        if wrapper() is not None:  # An attack and its search refer to each other.
            gc.collect()


def named_sources(models: Models) -> dict[str, Sequence[Source]]:
    """Return each model's name and its seeds. A model that was given no name gets one from its source."""
    if not isinstance(models, Mapping):
        unnamed = _listed(models)
        models = {}
        for number, source in enumerate(unnamed, 1):
            name = shown_url(str(source)) if isinstance(source, str | Path) else f"model {number}"
            if models.setdefault(name, source) != source:
                raise A2TError("Two of the models are at one host. Give each a name, as in {NAME: URL}.")
    named = {str(name): _listed(sources) for name, sources in models.items()}
    if not named:
        raise A2TError("There is no model. Give --models some, as in natural=out1 hardened=out2.")
    for name, seeds in named.items():
        if not seeds:
            raise A2TError(f"Model {name!r} is only a name. Give it a hub id or a folder, as in {name}=out1.")
    return named


def has_service(named: Mapping[str, Sequence[Source]]) -> bool:
    """Return whether any of the models is at a URL."""
    sources = (source for seeds in named.values() for source in seeds)
    return any(source.kind == "service" if isinstance(source, Model) else is_url(source) for source in sources)


def find_runs(
    named: Mapping[str, Sequence[Source]],
    rows: Rows,
    options: ModelOptions,
    *,
    shields: Mapping[str, str | Path],
    training_records: Mapping[str, Mapping[str, Any]],
) -> list[Run]:
    """Check every model, and return one run for each seed. Of a stored model, only the config is read."""
    for name in shields:
        if name not in named:
            raise A2TError(f"--shield names the model {name!r}. Give it one of {list(named)}, as in NAME=FOLDER.")
    trusted = bool(options.trust_remote_code)
    folders = {name: ShieldFolder(folder, trust_remote_code=trusted) for name, folder in shields.items()}
    task = Task.of(rows)
    runs = []
    for name, seeds in named.items():
        for number, source in enumerate(seeds):
            if is_stored(source):
                classes = check_stored(source, options, task, flag=_FLAG)
                location: str | None = str(source)
            else:
                source = load_model(source, options, task, flag=_FLAG)
                classes = _counted_classes(source, rows)
                location = source.location
            if name in folders and folders[name].shield.data["classes"] != classes.size:
                raise A2TError(f"The shield in {folders[name].path} was made for other classes than {name!r} has.")
            training = training_records.get(name) or (training_record(location) if location else {})
            runs.append(Run(name, number, source, classes, training, folders.get(name)))
        if len(seeds) > 1:
            _refuse_copies(seeds, runs[-len(seeds) :], rows)
    return runs


def _listed(sources: Any) -> Sequence[Source]:
    """Return one source or several as a list. A model with its tokenizer is one source."""
    return sources if isinstance(sources, list | tuple) and not is_with_tokenizer(sources) else [sources]


def _counted_classes(model: Model, rows: Rows) -> Classes:
    """Return a model's classes. One that does not say how many it has is asked about a row."""
    if model.classes.size:
        return model.classes
    return model.classes._replace(size=model.probabilities(rows.texts[:1]).shape[1])


def _refuse_copies(sources: Sequence[Source], runs: Sequence[Run], rows: Rows) -> None:
    """Raise if two of a model's seeds are the same, since they would pass for seeds that agree."""
    hashes = [_content_hash(run, rows) for run in runs]
    for one, other in combinations(range(len(runs)), 2):
        if sources[one] == sources[other] or (hashes[one] and hashes[one] == hashes[other]):
            raise A2TError(
                f"Model {runs[one].name!r} has the same weights twice, in {runs[one].location} and "
                f"{runs[other].location}. Seeds are separate training runs: give each once."
            )


def _content_hash(run: Run, rows: Rows) -> str | None:
    """Return a hash that copies of a model share, or None if that cannot be told without loading it."""
    if isinstance(run.source, Model):
        weights = run.source.identity.weights
        return weights and hash_of([weights, run.source.probabilities(rows.texts[:8]).round(3).tolist()])
    folder = Path(run.source).expanduser()
    if (folder / "best_model").is_dir():
        folder /= "best_model"
    if not folder.is_dir():
        return None
    files = sorted([*folder.glob("*.safetensors"), *folder.glob("*model*.bin"), *folder.glob("tokenizer.json")])
    return hash_of(map(files_hash, files)) if files else None
