"""From parsed flags to a model, a data set and an attack."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from textattack import Attack, DatasetArgs, ModelArgs
from textattack.constraints.pre_transformation import InputColumnModification
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.assets.models import loading
from textattack_a2t.assets.presets import command_line
from textattack_a2t.commands.flags import ATTACK, DATA, Flags, spelled
from textattack_a2t.components.editable import AttackColumns
from textattack_a2t.components.running import parts_of
from textattack_a2t.data.columns import find_columns
from textattack_a2t.data.dataset import TableDataset, classified
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.tables import Table, read_file, read_hub
from textattack_a2t.errors import A2TError
from textattack_a2t.training.models import has_head


def is_python(file: str) -> bool:
    return file.split(ARGS_SPLIT_TOKEN)[0].endswith(".py")


def require_file(spec: str) -> None:
    """`spec` is TextAttack's file.py^variable."""
    if not Path(file := spec.split(ARGS_SPLIT_TOKEN)[0]).is_file():
        raise A2TError(f"There is no file {file}. Check its path.")


def hub_table(spec: str, split: str | None, defaults: Sequence[str]) -> Table:
    """`spec` is TextAttack's name^subset^split, of which only the name is needed."""
    name, subset, own_split = [*spec.split(ARGS_SPLIT_TOKEN), "", ""][:3]
    return read_hub(name, subset or None, [split or own_split] if split or own_split else defaults)


def refuse_data_flags(flags: Flags) -> None:
    if given := [spelled(name) for name in DATA if flags[name]]:
        raise A2TError(f"{given[0]} needs a data file or a named hub data set. Give one, or leave the flag out.")


def read_data(args: Any, flags: Flags, *, check_hub: bool) -> Callable[[ModelWrapper | None], Dataset]:
    """Read and check what can be without a model. The function that is returned matches the labels to one.

    Unless `check_hub` or a flag asks for more, TextAttack loads hub data sets, which need not be classification.
    """
    if args.dataset_from_file and not is_python(args.dataset_from_file):
        table = read_file(args.dataset_from_file)
    elif isinstance(args.dataset_from_huggingface, str) and (check_hub or any(flags[name] for name in DATA)):
        table = hub_table(args.dataset_from_huggingface, args.dataset_split, ["train"])
    else:
        refuse_data_flags(flags)
        if not (
            args.dataset_from_file or args.dataset_from_huggingface or getattr(args, "model", args.dataset_by_model)
        ):
            raise A2TError("There is no data. Give --dataset-from-file or --dataset-from-huggingface.")
        if args.dataset_from_file:
            require_file(args.dataset_from_file)
        stock = DatasetArgs._create_dataset_from_args(args)
        return lambda _: stock
    columns = find_columns(table, flags["input_columns"], flags["label_column"])
    AttackColumns(flags.get("attack_columns")).among(columns.inputs)

    def matched(wrapper: ModelWrapper | None) -> Dataset:
        dataset = classified(table, columns, flags["label_names"], classes_of(wrapper) if wrapper else None)
        return filtered(dataset, args.filter_by_labels)

    return matched


def filtered(dataset: Dataset, labels: list[int] | None) -> Dataset:
    if labels:
        dataset.filter_by_labels_(labels)
        if not len(dataset):
            raise A2TError(f"No row has one of the labels {labels}. Filter by others.")
    return dataset


def load_model(args: ModelArgs) -> ModelWrapper:
    if args.model_from_file:
        require_file(args.model_from_file)
        return ModelArgs._create_model_from_args(args)
    if not (name := args.model_from_huggingface or args.model):
        raise A2TError("There is no model. Give --model-from-huggingface, --model-from-file or --model.")
    with loading("model", name, "--model-from-huggingface"):
        wrapper = ModelArgs._create_model_from_args(args)
    config = getattr(wrapper.model, "config", None)
    if getattr(config, "architectures", None) and not has_head(config):
        logger.warning(f"{name} is not a classifier, so its answers are random. Train it with `textattack train`.")
    return wrapper


def build_attack(build: Callable[[], Attack | None], flags: Flags, dataset: Dataset | None) -> Attack | None:
    with command_line(flags):
        attack = build()
        if attack:
            _confine(attack, flags["attack_columns"], dataset)
    parts = parts_of(attack) if attack else []
    for name in ATTACK:
        # Our components keep each setting under its flag's name.
        used = name in ("assets", "attack_columns") or any(hasattr(part, name) for part in parts)
        if flags[name] is not None and not used:
            logger.warning(f"{spelled(name)} has no effect: nothing in this run uses it.")
    return attack


def _confine(attack: Attack, columns: list[str] | None, dataset: Dataset | None) -> None:
    """Stock recipes protect a pair's first column only if it is named "premise"."""
    constraints = attack.pre_transformation_constraints
    pairs = isinstance(dataset, TableDataset) and len(dataset.input_columns) > 1
    if (columns or pairs) and not any(isinstance(constraint, AttackColumns) for constraint in constraints):
        if columns:
            constraints[:] = [c for c in constraints if not isinstance(c, InputColumnModification)]
        constraints.append(AttackColumns(columns))
