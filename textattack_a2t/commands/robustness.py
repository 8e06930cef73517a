"""`textattack robustness`."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textattack_a2t.assets import python_files
from textattack_a2t.commands import flags, parallel
from textattack_a2t.data.sources import HubDataset
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.keys import is_url, shown_url
from textattack_a2t.options.attack import Options
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.evaluation import BELOW_THE_BAR, EvaluationOptions, GateOptions
from textattack_a2t.options.flags import FlagTable, flags_of
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.serving import ModelOptions

_OUTPUT_DIR = "report"
_FLAGS: FlagTable = {
    "models": {
        "nargs": "+",
        "required": True,
        "metavar": "NAME=MODEL",
        "help": "The models, each a hub id, a folder, a file or a URL. NAME=A,B,C gives several seeds of one model. "
        "The others are compared with the first.",
    },
    "shield": {"nargs": "+", "metavar": "NAME=FOLDER", "help": "Attack the model of that name behind this shield."},
    **flags.SAMPLED,
    "dataset_from_huggingface": {"metavar": "NAME", "help": "A data set on the hub, as name^subset^split."},
    "other_domains": {
        "nargs": "+",
        "metavar": "NAME=FILE",
        "help": "More data on which to measure clean accuracy, and under --evade false positives.",
    },
    # The last class to declare a flag gives its help, so --strict and --random-seed have the evaluation's.
    **flags_of(DataOptions, Options, GoalOptions, ModelOptions, EvaluationOptions, GateOptions),
    **parallel.FLAG,
}


class RobustnessCommand:
    """Compare models under several attacks, and write a report."""

    @parallel.in_processes
    def run(self, args: Namespace) -> None:
        """Write the report, print its verdict, and exit with the gate's status."""
        from textattack_a2t.evaluation.protocol import robustness  # Every command imports this module.

        options = {"output_dir": _OUTPUT_DIR, **flags.given(args)}
        models = _models(options.pop("models"))
        options["other_domains"] = _by_name(options.get("other_domains", ()), "--other-domains")
        options["shield"] = _shields(options.get("shield", ()), list(models))
        options["split"] = options.pop("dataset_split", None)
        data = _data(options.pop("dataset_from_file", None), options.pop("dataset_from_huggingface", None))
        try:
            report = robustness(models, data, **options)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command goes on from the rows that are finished.") from None
        print(visible(f"{report.to_text()}\nThe report is {Path(options['output_dir'], 'report.html')}."))
        checks = report.summary["gate"]
        failed = [check["message"] for check in checks if not check["passed"]]
        if failed:
            print(visible(f"textattack: {' '.join(failed)}"), file=sys.stderr)
            sys.exit(BELOW_THE_BAR)
        if checks:
            print(visible(" ".join(["The gate is passed.", *(check["message"] for check in checks)])))

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        flags.add_command(main_parser, "robustness", RobustnessCommand(), _FLAGS)


def _models(given: Sequence[str]) -> dict[str, list[str]]:
    """Return each model's seeds from `--models`. A name that comes twice gains seeds."""
    models: dict[str, list[str]] = {}
    for name, sources in flags.named(given):
        if name in models and name == shown_url(sources) != sources:
            raise A2TError("Two of --models are at one host. Give each a name, as in NAME=URL.")
        if os.path.exists(sources):
            seeds = [sources]
        else:
            seeds = re.split(",(?=https?://)" if is_url(sources) else ",", sources)
        models.setdefault(name, []).extend(filter(None, seeds))
    return models


def _by_name(given: Sequence[str], flag: str) -> dict[str, str]:
    """Return the values of a flag that takes NAME=VALUE, and refuse a name that comes twice."""
    values: dict[str, str] = {}
    for name, value in flags.named(given):
        if name in values:
            raise A2TError(f"{flag} has the name {name!r} twice. Give each name once.")
        values[name] = value
    return values


def _shields(given: Sequence[str], models: Sequence[str]) -> dict[str, str]:
    """Return each shield's folder by its model. With one model, the folder needs no name."""
    shields = _by_name(given, "--shield")
    if len(models) == 1 and list(shields) == list(given) and len(given) == 1:
        return {models[0]: given[0]}
    return shields


def _data(file: str | None, hub_name: str | None) -> Any:
    """Return the data's source, as `robustness` takes it."""
    if bool(file) == bool(hub_name):
        raise A2TError("Give the data with either --dataset-from-file or --dataset-from-huggingface.")
    if hub_name:
        return HubDataset(hub_name)
    return python_files.python_value(file, "dataset") if file and python_files.is_python(file) else file
