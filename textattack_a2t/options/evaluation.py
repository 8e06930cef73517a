"""The settings of a robustness report, and the bars of its gate."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack_a2t.comparison.rule import ALLOWANCE
from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.options.flags import flag, switch

Attacks = str | Sequence[str] | Mapping[str, str | Callable[..., Any]]
ALL_ROWS = -1
BELOW_THE_BAR = 3  # The exit status when the gate fails. 1 is bad input, and 2 is argparse's.


@dataclass(frozen=True)
class EvaluationOptions:
    """What a report measures, and where it goes."""

    attacks: Attacks | None = flag(
        "RECIPE",
        "Recipes, Python files, or the suites paper, evasion and all. The default is a2t a2t-strong a2t-mlm "
        "textfooler pwws.",
        nargs="+",
    )
    num_examples: int = flag("N", "How many rows to draw, or -1 for all. The default is 1000.", default=1000, type=int)
    random_seed: int = flag("SEED", "The seed that draws the rows. The default is 765.", default=765, type=int)
    output_dir: str | Path | None = flag(
        "FOLDER", "Where the report goes. A run that was cut off goes on from there. The default is report."
    )
    reuse_results: bool = switch(
        "Reuse a service's or a function's finished results in the output folder. The model must be unchanged.",
        default=False,
    )
    quick: bool = switch("Run each attack only on the rows that withstood the cheaper ones.", default=False)
    strict: bool = switch("Run each of our recipes under the strict preset too.", default=False)
    judge: Any = flag(
        "SCORER",
        "The scorer that checks the examples, or none. The default, nli, finds only contradictions.",
        default="auto",
    )
    aopc_rows: int | None = flag(
        "N", "How many rows LIME explains. The default is 100, or 0 if a model is at a URL.", type=int
    )
    query_budget: int | None = flag(
        "N", "The most queries for a row. The default is 2000 for our attacks and 5000 for others.", type=int
    )
    time_limit: float = flag(
        "SECONDS", "The most time for a row under a baseline, or inf. The default is 60.", default=60.0, type=float
    )
    max_clean_cost: float = flag(
        "POINTS",
        f"How much clean accuracy a model may lose, and still count as more robust. The default is {ALLOWANCE:g}.",
        default=ALLOWANCE,
        type=float,
    )

    def __post_init__(self) -> None:
        at_least(1, query_budget=self.query_budget)
        at_least(0, aopc_rows=self.aopc_rows, random_seed=self.random_seed, max_clean_cost=self.max_clean_cost)
        if self.num_examples != ALL_ROWS:
            at_least(1, num_examples=self.num_examples)
        if self.time_limit != math.inf:
            at_least(0, time_limit=self.time_limit)
        if self.quick and self.strict:
            raise A2TError(
                "Under --quick, the strict attacks would meet only rows that looser ones failed on. Give only one."
            )

    @property
    def folder(self) -> Path | None:
        """`output_dir` as a path, or None if nothing is to be written."""
        return Path(self.output_dir).expanduser() if self.output_dir else None


@dataclass(frozen=True)
class GateOptions:
    """The bars that the last model must clear."""

    fail_under: float | None = flag(
        "ACCURACY",
        f"Exit with status {BELOW_THE_BAR} if the last model's worst-case accuracy is under this, given as 0.4 or 40.",
        type=float,
    )
    fail_on_drop: float | None = flag(
        "POINTS",
        f"Exit with status {BELOW_THE_BAR} if it is this far below the first model's, or if the last model is clearly "
        "worse on clean rows.",
        type=float,
    )
    against: str | Path | None = flag(
        "FILE", "Compare with the last model of this summary.json, from a run with the same rows and attacks."
    )
    junit: str | Path | None = flag("FILE", "Write the gate's outcome to this file as JUnit XML.")

    def __post_init__(self) -> None:
        if not 0 <= (self.fail_under or 0) <= 100:
            raise A2TError(f"--fail-under is {self.fail_under}. Give a share such as 0.4, or a percentage such as 40.")
        if not 0 <= (self.fail_on_drop or 0) <= 100:
            raise A2TError(f"--fail-on-drop is {self.fail_on_drop}. Give points from 0 to 100, such as 2.")
        if self.against and self.fail_on_drop is None:
            raise A2TError("--against needs a bar. Give --fail-on-drop the points that may be lost.")
