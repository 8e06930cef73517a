"""`textattack robustness`."""

import os
import re
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from textattack_a2t.assets import python_files
from textattack_a2t.commands import flags, inputs
from textattack_a2t.data.sources import TEST
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.keys import is_url, shown_url

BELOW_THE_BAR = 3  # 1 is bad input, and 2 is argparse's.
_FLAGS: flags.Table = {
    "models": {
        "nargs": "+",
        "required": True,
        "metavar": "NAME=MODEL",
        "help": "A hub id, a model's or a run's folder, a Python file or a URL. Seeds of one model: NAME=A,B,C. "
        "The others are compared with the first.",
    },
    "attacks": {
        "nargs": "+",
        "metavar": "RECIPE",
        "help": "Any recipe or Python file, or the suites paper, evasion and all. "
        "Left out: a2t a2t-strong a2t-mlm textfooler pwws.",
    },
    **flags.SAMPLED,
    "dataset_from_huggingface": {"metavar": "NAME", "help": "A hub data set, as name^subset^split."},
    "num_examples": {"type": int, "metavar": "N", "help": "Rows to draw, or -1 for all. Left out: 1000."},
    "output_dir": {"default": "report", "metavar": "FOLDER", "help": "A second run goes on from what is here."},
    "other_domains": {"nargs": "+", "metavar": "NAME=FILE", "help": "Data on which to measure clean accuracy too."},
    "quick": {**flags.SWITCH, "help": "Run each attack only on the rows that withstood the cheaper ones."},
    "judge": {"metavar": "SCORER", "help": "Rates the examples' meaning: a scorer, or none. Left out: nli."},
    "aopc_rows": {"type": int, "metavar": "N", "help": "Rows for LIME to explain. Left out: 100, or for a URL 0."},
    "query_budget": {"type": int, "metavar": "N", "help": "Left out: 2000 for ours, and 5000 for other attacks."},
    "time_limit": {
        "type": float,
        "metavar": "SECONDS",
        "help": "For a row under another search, or inf. Left out: 60.",
    },
    "fail_under": {
        "type": float,
        "metavar": "ACCURACY",
        "help": f"Exit with status {BELOW_THE_BAR} if the last model's worst-case accuracy is lower: 0.4, or 40.",
    },
    "fail_on_drop": {
        "type": float,
        "metavar": "POINTS",
        "help": f"Exit with status {BELOW_THE_BAR} if it is this far below the first model's, or that in --against.",
    },
    "against": {"metavar": "FILE", "help": "The summary.json of a run with the same rows and attacks."},
    "junit": {"metavar": "FILE", "help": "Write the outcome as JUnit XML."},
    **flags.DATA,
    **flags.ATTACK,
    **flags.VICTIM,
    "strict": {**flags.SWITCH, "help": "Run each of our recipes under the strict preset too."},
}


class RobustnessCommand:
    """Compare models under several attacks, and write a report."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        from textattack_a2t.evaluation.protocol import robustness  # Every command imports this module.

        options = flags.given(args)
        models: dict[str, list[str]] = {}
        for name, sources in flags.named(options.pop("models")):
            if name in models and name == shown_url(sources) != sources:
                raise A2TError("Two of --models are at one host. Give each a name, as in NAME=URL.")
            seeds = re.split(",(?=https?://)" if is_url(sources) else ",", sources)
            models.setdefault(name, []).extend([sources] if os.path.exists(sources) else filter(None, seeds))
        domains: dict[str, str] = {}
        for name, file in flags.named(options.pop("other_domains", ())):
            if name in domains:
                raise A2TError(f"--other-domains has the name {name!r} twice. Give each file its own, as in NAME=FILE.")
            domains[name] = file
        try:
            report = robustness(models, _data(options), other_domains=domains, **options)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command goes on from the rows that are finished.") from None
        print(visible(f"{report!r}\nThe report is {Path(args.output_dir, 'report.html')}."))
        if failed := [check["message"] for check in report.summary["gate"] if not check["passed"]]:
            print(visible(f"textattack: {' '.join(failed)}"), file=sys.stderr)
            sys.exit(BELOW_THE_BAR)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        flags.add_command(main_parser, "robustness", RobustnessCommand(), _FLAGS)


def _data(options: flags.Flags) -> Any:
    file, hub, split = (options.pop(f"dataset_{key}", None) for key in ("from_file", "from_huggingface", "split"))
    if bool(file) == bool(hub):
        raise A2TError("Give the data with either --dataset-from-file or --dataset-from-huggingface.")
    if hub:
        return inputs.hub_table(hub, split, TEST)
    options["split"] = split
    return python_files.python_value(file, "dataset") if python_files.is_python(file) else file
