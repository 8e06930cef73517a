"""From TextAttack's flags to the data and the model that they name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textattack import ModelArgs
from textattack.dataset_args import DatasetArgs
from textattack.datasets import Dataset
from textattack.shared import utils

from textattack_a2t.assets.models import loading
from textattack_a2t.assets.python_files import is_python, python_value
from textattack_a2t.attacks.components.editable import AttackColumns
from textattack_a2t.data.dataset import Evade
from textattack_a2t.data.labels import Classes
from textattack_a2t.data.rows import Rows, load_rows
from textattack_a2t.data.sources import HubDataset
from textattack_a2t.data.split_names import TRAIN
from textattack_a2t.errors import A2TError
from textattack_a2t.keys import is_url
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.model import Model
from textattack_a2t.models.task import Task
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.serving import ModelOptions


@dataclass(frozen=True)
class Data:
    """A command's data before the model is loaded: rows that we have read, or a data set that TextAttack has."""

    source: Rows | Dataset
    evade: Evade = None
    labels_to_keep: list[int] | None = None

    @property
    def task(self) -> Task:
        """What the data says about its model."""
        if isinstance(self.source, Rows):
            return Task.of(self.source)
        return Task(len(self.source.input_columns) > 1, self.source.label_names)

    def check_attack_columns(self, columns: str | Sequence[str] | None) -> None:
        """Refuse to attack a column that the rows lack."""
        if isinstance(self.source, Rows):
            AttackColumns(columns).among(self.source.input_columns)

    def matched(self, classes: Classes | None) -> Dataset:
        """Return the data set, with its labels matched to a model's classes."""
        if isinstance(self.source, Rows):
            return filtered(self.source.labelled(classes, self.evade), self.labels_to_keep)
        return self.source


def read_data(args: DatasetArgs, options: DataOptions, *, evade: Evade = None, check_hub: bool = False) -> Data:
    """Read the data, and check what can be checked without a model.

    Unless `check_hub` or a flag asks for more, TextAttack loads a hub data set, which need not be for classification.
    """
    evading = evade is not None
    is_on_hub = isinstance(args.dataset_from_huggingface, str)
    if args.dataset_from_file and not is_python(args.dataset_from_file):
        rows = load_rows(args.dataset_from_file, options, split=args.dataset_split, labels_optional=evading)
    elif is_on_hub and (check_hub or evading or options != DataOptions()):
        options.refuse_file_options()
        source = HubDataset(args.dataset_from_huggingface)
        rows = load_rows(source, options, split=args.dataset_split or TRAIN, labels_optional=evading)
    elif evading:
        rows = load_rows(_stock_dataset(args), options, labels_optional=True)
    else:
        options.refuse_any()
        return Data(_stock_dataset(args))
    return Data(rows, evade, args.filter_by_labels)


def _stock_dataset(args: DatasetArgs) -> Dataset:
    if args.dataset_from_file:
        return filtered(python_value(args.dataset_from_file, "dataset", Dataset), args.filter_by_labels)
    zoo_model = args.model if isinstance(args, ModelArgs) else args.dataset_by_model
    name = args.dataset_from_huggingface or zoo_model
    if not name:
        raise A2TError("There is no data. Give --dataset-from-file or --dataset-from-huggingface.")
    with loading("data set", str(name), "--dataset-from-huggingface"):
        return DatasetArgs._create_dataset_from_args(args)


def filtered(dataset: Dataset, labels: list[int] | None) -> Dataset:
    """Apply --filter-by-labels, and refuse to leave no row."""
    if labels:
        dataset.filter_by_labels_(labels)
        if not len(dataset):
            raise A2TError(f"No row has one of the labels {labels}. Filter by others.")
    return dataset


def load_named_model(args: ModelArgs, options: ModelOptions, task: Task, *, url: str | None = None) -> Model:
    """Load the model at `url`, or the one that TextAttack's flags name."""
    options.require_service(url is not None)
    name = args.model_from_huggingface or args.model
    if url is not None:
        if not is_url(url) or args.model_from_file or name:
            raise A2TError("Give --model-from-url an address that starts with http:// or https://, and no other model.")
        return load_model(url, options, task, flag="--model-from-url")
    if args.model_from_file:
        return load_model(args.model_from_file, options, task, flag="--model-from-file")
    if not name:
        raise A2TError(
            "There is no model. Give --model-from-huggingface, --model-from-file, --model-from-url or --model."
        )
    is_folder = Path(name).is_dir() and not Path(name, "t5-wrapper-config.json").exists()
    if args.model_from_huggingface or is_folder:
        return load_model(name, options, task, flag="--model-from-huggingface")
    with loading("model", name, "--model-from-huggingface"):
        from_the_zoo = ModelArgs._create_model_from_args(args)
    from_the_zoo.model.to(utils.device)
    return load_model(from_the_zoo, options, task, flag="--model")
