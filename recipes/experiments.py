"""Training and evaluating what a recipe asks for."""

import json
import random
from pathlib import Path
from typing import Any

import datasets
import transformers
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper

import textattack_a2t as a2t

Config = dict[str, Any]
Summaries = dict[tuple[str, str], Config]  # By model and data set.


class Experiments:
    def __init__(self, setup: Config, scale: Config, data: Path | None, folder: Path) -> None:
        self._setup, self._scale, self._data, self._folder = setup, scale, data, folder
        self._splits: dict[tuple[str, str], Dataset] = {}

    def run(self, name: str, recipe: Config) -> Summaries:
        jobs = {}
        for model in recipe["models"]:
            for data in recipe["data"]:
                allowed = (
                    self._scale["only"].get(f"{model}/{data}", []) if "only" in self._scale else recipe["defences"]
                )
                if defences := [defence for defence in recipe["defences"] if defence in allowed]:
                    jobs[model, data] = defences
                    # Missing data is reported before hours of training.
                    self._split(data, "train"), self._split(data, "validation"), self._tests(data)
        return {job: self._evaluated(name, recipe, *job, defences) for job, defences in jobs.items()}

    def _evaluated(self, name: str, recipe: Config, model: str, data: str, defences: list[str]) -> Config:
        seeds, folder = self._scale["seeds"], self._folder / model / data
        runs = {defence: [self._trained(model, data, defence, seed) for seed in seeds] for defence in defences}
        (test, other), settings = self._tests(data), {**self._scale["evaluation"], **self._scale["assets"]}
        if "aopc" not in recipe["measures"]:
            settings["aopc_rows"] = 0
        # Recipes share this folder, and with it the rows that have been attacked.
        settings.update(output_dir=folder / "report", other_domains={"other": other}, judge="none")
        report = a2t.robustness(runs, test, attacks=recipe["attacks"], **settings)
        (folder / f"{name}.html").write_text(report.to_html(), encoding="utf-8")
        return report.summary

    def _trained(self, model: str, data: str, defence: str, seed: int) -> Path:
        folder = self._folder / model / data / defence / f"seed-{seed}"
        state = folder / "state" / "run.json"
        if state.exists() and json.loads(state.read_bytes())["finished"]:
            return folder
        settings = {"num_warmup_steps": self._setup["data"][data]["warmup"], **self._scale.get("training", {})}
        settings.update(self._setup["defences"][defence], random_seed=seed, output_dir=str(folder), resume=True)
        train, assets = self._split(data, "train"), dict(self._scale["assets"])
        masked_lm = assets.pop("masked_lm", None)
        if method := settings.pop("augmentation", None):
            options = self._scale.get("augmentation", {})
            train = a2t.augment(train, method, random_seed=seed, masked_lm=masked_lm, **options)

        transformers.set_seed(seed)
        name, classes = self._scale["models"][model], 1 + max(train[index][1] for index in range(len(train)))
        wrapper = HuggingFaceModelWrapper(
            transformers.AutoModelForSequenceClassification.from_pretrained(name, num_labels=classes),
            transformers.AutoTokenizer.from_pretrained(name),
        )
        if (recipe := settings.pop("attack", None)) == "A2TMLM":
            assets = {**{key: asset for key, asset in assets.items() if key != "synonyms"}, "masked_lm": masked_lm}
        attack = recipe and getattr(a2t, recipe).build(wrapper, **assets)
        args = a2t.TrainingArgs(save_last=False, **settings)
        a2t.Trainer(wrapper, "classification", attack, train, self._split(data, "validation"), args).train()
        return folder

    def _tests(self, data: str) -> tuple[Dataset, Dataset]:
        return self._split(data, "test"), self._split(self._setup["data"][data]["other_domain"], "test")

    def _split(self, data: str, split: str) -> Dataset:
        """Its classes are left unnamed, since two domains number them alike and name them differently."""
        if (data, split) not in self._splits:
            about = self._setup["data"][data]
            source, *bounds = self._scale.get("splits", {}).get(data, about["splits"])[split]
            loaded = a2t.load_dataset(self._data / data if self._data else _from_hub(about["hub"]), split=source)
            order = random.Random(0).sample(range(len(loaded)), len(loaded))
            start, stop = bounds or (0, len(order))
            if stop > len(order):
                raise a2t.A2TError(
                    f"This scale needs {stop} {source} rows of {data}, which has {len(order)}. Add rows."
                )
            rows = [(tuple(texts.values()), label) for texts, label in map(loaded.__getitem__, order[start:stop])]
            self._splits[data, split] = Dataset(rows, input_columns=loaded.input_columns)
        return self._splits[data, split]


def _from_hub(name: str) -> datasets.DatasetDict:
    try:
        return datasets.load_dataset(name)
    except (OSError, ValueError) as error:
        raise a2t.A2TError(f"Cannot download the data set {name}. Give --data a folder that holds it.") from error
