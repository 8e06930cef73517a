"""Training and evaluating what a recipe asks for."""

import json
import random
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import datasets
import transformers
from filelock import FileLock
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper

import textattack_a2t as a2t

Config = dict[str, Any]
Jobs = dict[tuple[str, str], list[str]]  # The defences for each model and data set.


class Experiments:
    """The models and reports of one scale. Each is kept in `folder`, and made only if it is not there yet."""

    def __init__(self, setup: Config, scale: Config, data: Path | None, folder: Path) -> None:
        self._setup = setup
        self._scale = scale
        self._data = data
        self._folder = folder
        self._splits: dict[tuple[str, str], Dataset] = {}

    def jobs(self, recipe: Config, only: Sequence[str] = ()) -> Jobs:
        """Return what a recipe needs at this scale. `only` narrows it to paths such as `bert/mr` or `bert/mr/a2t`."""
        jobs = {}
        for model, data in product(recipe["models"], recipe["data"]):
            allowed = self._job(model, data).get("defences", []) if "jobs" in self._scale else recipe["defences"]
            defences = [defence for defence in recipe["defences"] if defence in allowed]
            if only and model not in only and f"{model}/{data}" not in only:
                defences = [defence for defence in defences if f"{model}/{data}/{defence}" in only]
            jobs[model, data] = defences
        return {job: defences for job, defences in jobs.items() if defences}

    def require_data(self, jobs: Jobs) -> None:
        """Read every split that these jobs need, so that missing data is reported before any training."""
        for _, data in jobs:
            self._split(data, "train")
            self._split(data, "validation")
            self._tests(data)

    def evaluated(self, recipe: Config, model: str, data: str, defences: list[str]) -> Any:
        """Return the robustness report of these defences, which are trained if need be."""
        seeds = self._scale["seeds"]
        job = self._job(model, data)
        runs = {defence: [self._trained(model, data, defence, seed) for seed in seeds] for defence in defences}
        test, other = self._tests(data)
        settings = {**self._scale["assets"], **_merged("evaluation", self._scale, job, recipe)}
        if "aopc" not in recipe["measures"]:
            settings["aopc_rows"] = 0
        # Recipes share this folder, and with it the rows that have been attacked.
        settings.update(output_dir=self._folder / model / data / "report", other_domains={"other": other}, judge="none")
        attacks = [attack for attack in recipe["attacks"] if attack not in job.get("without", ())]
        return a2t.robustness(runs, test, attacks=attacks, **settings)

    def _trained(self, model: str, data: str, defence: str, seed: int) -> Path:
        """Return the folder of one training run, which is carried out first if it has not finished."""
        folder = self._folder / model / data / defence / f"seed-{seed}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):  # Another process may need the same model.
            state = folder / "state" / "run.json"
            if not (state.exists() and json.loads(state.read_bytes())["finished"]):
                self._train(model, data, defence, seed, folder)
        return folder

    def _train(self, model: str, data: str, defence: str, seed: int, folder: Path) -> None:
        """Train one model under one defence."""
        job = self._job(model, data)
        settings = {"num_warmup_steps": self._setup["data"][data]["warmup"], **_merged("training", self._scale, job)}
        settings.update(self._setup["defences"][defence], **self._scale.get("defences", {}).get(defence, {}))
        train = self._split(data, "train")
        train = _rows(train, range(len(train))[: job.get("train_rows")])
        assets = dict(self._scale["assets"])
        masked_lm = assets.pop("masked_lm", None)
        method = settings.pop("augmentation", None)
        if method:
            share = {"gamma": settings.pop("gamma")} if "gamma" in settings else {}
            options = {**self._scale.get("augmentation", {}), **share}
            train = a2t.augment(train, method, random_seed=seed, masked_lm=masked_lm, **options)

        start = self._scale["models"][model]
        first = {**self._scale, **job}.get("start_from", defence)
        if first != defence:
            start = self._trained(model, data, first, seed) / "best_model"
        transformers.set_seed(seed)
        classes = 1 + max(train[index][1] for index in range(len(train)))
        wrapper = HuggingFaceModelWrapper(
            transformers.AutoModelForSequenceClassification.from_pretrained(start, num_labels=classes),
            transformers.AutoTokenizer.from_pretrained(start),
        )
        recipe = settings.pop("attack", None)
        if recipe == "A2TMLM":
            assets.pop("synonyms", None)
            assets["masked_lm"] = masked_lm
        attack = getattr(a2t, recipe).build(wrapper, **assets) if recipe else None
        args = a2t.TrainingArgs(save_last=False, random_seed=seed, output_dir=str(folder), resume=True, **settings)
        a2t.Trainer(wrapper, "classification", attack, train, self._split(data, "validation"), args).train()

    def _job(self, model: str, data: str) -> Config:
        """Return the scale's own settings for a model on a data set."""
        return self._scale.get("jobs", {}).get(f"{model}/{data}", {})

    def _tests(self, data: str) -> tuple[Dataset, Dataset]:
        """Return a data set's test rows, and those of its other domain."""
        return self._split(data, "test"), self._split(self._setup["data"][data]["other_domain"], "test")

    def _split(self, data: str, split: str) -> Dataset:
        """Return the rows that this scale uses as a split, drawn in a fixed order."""
        if (data, split) not in self._splits:
            about = self._setup["data"][data]
            splits = self._scale.get("splits", {}).get(data, about["splits"])
            source, *bounds = splits[split]
            loaded = a2t.load_dataset(self._data / data if self._data else _from_hub(about["hub"]), split=source)
            order = random.Random(0).sample(range(len(loaded)), len(loaded))
            most = splits.get("max_words")
            if most:
                order = [index for index in order if len(" ".join(loaded[index][0].values()).split()) <= most]
            start, stop = bounds or (0, len(order))
            if stop > len(order):
                short = f" of at most {most} words" if most else ""
                raise a2t.A2TError(
                    f"This scale needs {stop} {source} rows{short} from {data}, which has {len(order)}. Add rows."
                )
            self._splits[data, split] = _rows(loaded, order[start:stop])
        return self._splits[data, split]


def _rows(dataset: Dataset, indices: Iterable[int]) -> Dataset:
    """Return some rows, with their classes unnamed, since two domains number them alike and name them differently."""
    rows = [(tuple(texts.values()), label) for texts, label in map(dataset.__getitem__, indices)]
    return Dataset(rows, input_columns=dataset.input_columns)


def _merged(section: str, *configs: Config) -> Config:
    """Merge one section of several configs. A later config overrides an earlier one."""
    return {key: value for config in configs for key, value in config.get(section, {}).items()}


def _from_hub(name: str) -> datasets.DatasetDict:
    """Download a data set from the hub."""
    try:
        return datasets.load_dataset(name)
    except (OSError, ValueError) as error:
        raise a2t.A2TError(f"Cannot download the data set {name}. Give --data a folder that holds it.") from error
