"""From parsed flags to a model, a data set and an attack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack import Attack, ModelArgs
from textattack.dataset_args import DatasetArgs
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger, utils
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.assets.models import loading
from textattack_a2t.assets.python_files import is_python, python_value
from textattack_a2t.attacks import catalog
from textattack_a2t.attacks.components.editable import AttackColumns, confine
from textattack_a2t.bridge.plans import require_evasion
from textattack_a2t.commands.flags import DATA, FILE_ONLY, Flags, hints
from textattack_a2t.data.columns import find_columns
from textattack_a2t.data.dataset import TableDataset, classified, table_of
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.sources import TEST, TRAIN, read_hub, read_source
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError, spelled
from textattack_a2t.keys import is_url
from textattack_a2t.models import classifiers
from textattack_a2t.models.sources import task_of, wrapper_of
from textattack_a2t.models.wrappers import Task
from textattack_a2t.options.attack import Options
from textattack_a2t.options.serving import Serving


def hub_table(spec: str, split: str | None, defaults: Sequence[str]) -> Table:
    """`spec` is TextAttack's name^subset^split, of which only the name is needed."""
    name, subset, own_split = [*spec.split(ARGS_SPLIT_TOKEN), "", ""][:3]
    return read_hub(name, subset or None, split or own_split or defaults)


def refuse_data_flags(flags: Flags) -> None:
    if given := [spelled(name) for name in DATA if flags.get(name)]:
        raise A2TError(f"{given[0]} needs a data file or a named hub data set. Give one, or leave the flag out.")


def refuse_file_flags(flags: Flags) -> None:
    if given := [spelled(name) for name in FILE_ONLY if flags.get(name)]:
        raise A2TError(f"{given[0]} is for a data file. Give one with --dataset-from-file, or leave the flag out.")


@dataclass(frozen=True)
class Data:
    matched: Callable[[ModelWrapper | None], Dataset]  # With a model's classes.
    task: Task


def read_data(args: Any, flags: Flags, *, check_hub: bool) -> Data:
    """Read and check what can be without a model.

    Unless `check_hub` or a flag asks for more, TextAttack loads hub data sets, which need not be classification.
    """
    evade = flags.get("evade")
    check_hub |= evade is not None
    if args.dataset_from_file and not is_python(args.dataset_from_file):
        table = read_source(args.dataset_from_file, args.dataset_split or TEST, hints(flags))
    elif isinstance(args.dataset_from_huggingface, str) and (check_hub or any(map(flags.get, DATA))):
        refuse_file_flags(flags)
        table = hub_table(args.dataset_from_huggingface, args.dataset_split, TRAIN)
    elif evade is not None:
        table = table_of(_stock_dataset(args), None, hints(flags))
    else:
        refuse_data_flags(flags)
        stock = _stock_dataset(args)
        return Data(lambda _: stock, Task(len(stock.input_columns) > 1, stock.label_names))
    columns = find_columns(table, flags["input_columns"], flags["label_column"], unlabelled=evade is not None)
    AttackColumns(flags.get("attack_columns")).among(columns.inputs)

    def matched(wrapper: ModelWrapper | None) -> Dataset:
        dataset = classified(table, columns, flags["label_names"], classes_of(wrapper) if wrapper else None, evade)
        return filtered(dataset, args.filter_by_labels)

    return Data(matched, task_of(table, columns, flags["label_names"]))


def _stock_dataset(args: Any) -> Dataset:
    if args.dataset_from_file:
        return filtered(python_value(args.dataset_from_file, "dataset", Dataset), args.filter_by_labels)
    if not (name := args.dataset_from_huggingface or getattr(args, "model", args.dataset_by_model)):
        raise A2TError("There is no data. Give --dataset-from-file or --dataset-from-huggingface.")
    with loading("data set", str(name), "--dataset-from-huggingface"):
        return DatasetArgs._create_dataset_from_args(args)


def filtered(dataset: Dataset, labels: list[int] | None) -> Dataset:
    if labels:
        dataset.filter_by_labels_(labels)
        if not len(dataset):
            raise A2TError(f"No row has one of the labels {labels}. Filter by others.")
    return dataset


def load_model(args: ModelArgs, flags: Flags, task: Task) -> ModelWrapper:
    serving, url = Serving.among(flags), flags.get("model_from_url")
    if url is not None and (not is_url(url) or args.model_from_file or args.model_from_huggingface or args.model):
        raise A2TError("Give --model-from-url an address that starts with http:// or https://, and no other model.")
    serving.require_service(url is not None)
    return wrapper_of(url or _named_model(args), task, serving, "--model-from-file")


def _named_model(args: ModelArgs) -> Any:
    if args.model_from_file:
        if not is_python(args.model_from_file):
            raise A2TError(f"{args.model_from_file} is no Python file. Give --model-from-file one that sets `model`.")
        return args.model_from_file
    if not (name := args.model_from_huggingface or args.model):
        raise A2TError(
            "There is no model. Give --model-from-huggingface, --model-from-file, --model-from-url or --model."
        )
    if args.model_from_huggingface or (Path(name).is_dir() and not Path(name, "t5-wrapper-config.json").exists()):
        wrapper = classifiers.load_wrapper(name, "--model-from-huggingface")
    else:
        with loading("model", name, "--model-from-huggingface"):
            return ModelArgs._create_model_from_args(args)
    wrapper.model.to(utils.device)  # TextAttack would move it only to CUDA, whatever TA_DEVICE says.
    if classifiers.lacks_head(wrapper):
        logger.warning(f"{name} is not a classifier, so its answers are random. Train it with `textattack train`.")
    return wrapper


def build_attack(build: Callable[[], Attack | None], flags: Flags, dataset: Dataset | None) -> Attack | None:
    if "pad" in (flags.get("edits") or ()):
        require_evasion(flags.get("evade"))
    with Options.among(flags).as_defaults():
        attack = build()
        if attack:
            pairs = isinstance(dataset, TableDataset) and len(dataset.input_columns) > 1
            confine(attack, flags["attack_columns"], pairs=pairs)
    catalog.warn_of_unused(attack, flags)
    return attack
