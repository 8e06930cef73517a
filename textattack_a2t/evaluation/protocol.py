"""The paper's whole evaluation in one call."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from textattack.shared import logger

from textattack_a2t.assets.models import sharing
from textattack_a2t.attacks.components.editable import AttackColumns
from textattack_a2t.bridge import fingerprints
from textattack_a2t.data.columns import Columns, find_columns
from textattack_a2t.data.dataset import table_of
from textattack_a2t.data.sources import Hints
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError, at_least, known_options
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation import attacks as attack_plans
from textattack_a2t.evaluation import exports, page, trust
from textattack_a2t.evaluation.gate import Gate
from textattack_a2t.evaluation.judging import judge_of
from textattack_a2t.evaluation.measuring import Measurer, Settings
from textattack_a2t.evaluation.models import Models, Run, Sample, refuse_copies, runs_of
from textattack_a2t.evaluation.summary import summarise
from textattack_a2t.evaluation.verdict import verdict
from textattack_a2t.keys import is_url
from textattack_a2t.models import wrappers
from textattack_a2t.models.sources import task_of
from textattack_a2t.options.attack import FLAGS, Options
from textattack_a2t.options.goal import AIM, GoalOptions
from textattack_a2t.options.serving import SERVING, Serving
from textattack_a2t.report.folder import claimed
from textattack_a2t.report.output import Report, provenance

FORMAT, VERSION = "textattack-a2t/robustness", 1
OPTIONS = (*FLAGS, *AIM, *SERVING, "trust_remote_code")
_PROBES = 8


def robustness(
    models: Models,
    dataset: Any,
    *,
    attacks: Sequence[str] | Mapping[str, Any] | None = None,
    num_examples: int = 1000,
    output_dir: str | Path | None = None,
    other_domains: Mapping[str, Any] | None = None,
    quick: bool = False,
    strict: bool = False,
    judge: Any = "auto",
    aopc_rows: int | None = None,
    query_budget: int | None = None,
    time_limit: float | None = 60.0,
    random_seed: int = 765,
    input_columns: str | Sequence[str] | None = None,
    label_column: str | None = None,
    label_names: Sequence[str] | None = None,
    attack_columns: str | Sequence[str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
    data_format: str | None = None,
    quote_char: str | None = None,
    labels_from_file: str | Path | None = None,
    fail_under: float | None = None,
    fail_on_drop: float | None = None,
    against: str | Path | None = None,
    junit: str | Path | None = None,
    **options: Any,
) -> Report:
    """Compare models under attack, on the same rows. The result shows as a page in a notebook.

    Args:
        models: Name → any model that `attack` takes, or a training run's folder; or a list of these, which are
            seeds of one model. The first model is the one that the others are compared with.
        dataset: Whatever `load_dataset` reads, or a TextAttack data set.
        attacks: Recipes, suites and Python files, or name → a recipe or a function from a wrapper to an `Attack`.
        num_examples: The size of the seeded sample, or -1 for every row.
        output_dir: Where the report goes, and the finished rows that a second call will not attack again.
        other_domains: Name → data, on which clean accuracy is measured too.
        quick: Run each attack only on the rows that withstood the cheaper ones.
        strict: Run each of our recipes under the strict preset too.
        judge: The scorer that rates the examples, as in `audit_constraint`, or "none".
        aopc_rows: How many rows LIME explains, at 1,000 queries each. By default 100, or none if a model is a URL.
        query_budget: For every attack. By default the paper's: 2,000 for ours and 5,000 for others.
        time_limit: Seconds for one row under another search than ours, or None for no limit.
        fail_under, fail_on_drop, against, junit: As the flags. `summary["gate"]` says which bars were cleared.
        options: As for `attack`: a goal such as `evade`, limits, assets, and how to reach a service.
    """
    warn = options.pop("_warn", lambda _: [])  # `harden` has warnings of its own on the summary.
    known_options(options, OPTIONS)
    at_least(1, query_budget=query_budget, num_examples=1 if num_examples == -1 else num_examples)
    time_limit = None if time_limit == math.inf else time_limit
    if quick and strict:
        raise A2TError(
            "Under --quick, the strict attacks would meet only rows that looser ones failed on. Give only one."
        )
    at_least(0, aopc_rows=aopc_rows, time_limit=time_limit, random_seed=random_seed)
    hints = Hints.of(
        encoding,
        input_columns,
        label_column,
        data_format=data_format,
        quote_char=quote_char,
        labels_from_file=labels_from_file,
    )
    runs, aim, serving = runs_of(models), GoalOptions.among(options), Serving.among(options)
    serving.require_service(metered := any(is_url(run.source) for run in runs))
    aopc_rows = (0 if metered else 100) if aopc_rows is None else aopc_rows
    planned = attack_plans.plan(attacks, strict=strict, edits=options.pop("edits", None), evading=aim.evade is not None)
    folder = Path(output_dir).expanduser() if output_dir else None
    gate = Gate(fail_under, fail_on_drop, against, junit)
    gate.prepare(len({run.model for run in runs}), FORMAT, folder)
    table = dataset if isinstance(dataset, Table) else table_of(dataset, split, hints)
    columns = find_columns(table, input_columns, label_column, unlabelled=aim.evade is not None)
    edited = AttackColumns(attack_columns).among(columns.inputs)
    if len(edited) < len(columns.inputs):
        logger.info(f"Of the columns {list(columns.inputs)}, only {edited} will be edited, by every attack.")
    others = {
        name: _domain(table_of(data, None, hints.for_other_file()), columns, aim)
        for name, data in (other_domains or {}).items()
    }
    settings = Settings(num_examples, random_seed, quick, query_budget, time_limit, aopc_rows, edited, aim)

    with Options.among({**options, "attack_columns": edited}).as_defaults(), sharing():
        probes = list(zip(*(table.columns[column][:_PROBES] for column in columns.inputs), strict=True))
        task = task_of(table, columns, label_names)
        for run in runs:
            run.connect(task, serving)
            run.visit(functools.partial(Run.identify, probes=probes))
        refuse_copies(runs)
        sample = Sample(table, columns, label_names, runs, aim.evade).draw(num_examples, random_seed)
        domains = {
            n: Sample(*found, label_names, runs, aim.evade).draw(num_examples, random_seed)
            for n, found in others.items()
        }
        measurer = Measurer(runs, planned, sample, domains, settings, folder)
        for run in runs:
            run.visit(measurer.examine)
        gate.require_comparable(_described(sample), measurer.described, sample.evaded, dataclasses.asdict(settings))
        measurer.judge, notes = judge_of(judge, measurer.described)
        with claimed(folder, FORMAT):
            measurer.measure()
            report = _report(measurer, columns, notes, gate, warn)
            if folder:
                report._write(folder, exports.files_of(report.examples, random_seed, folder))
    gate.write(report.summary)
    for run in runs:
        wrappers.finish(run.source)
    return report


def _report(
    measurer: Measurer, columns: Columns, notes: list[str], gate: Gate, warn: Callable[[Any], list[str]]
) -> Report:
    runs, sample, domains, settings = measurer.runs, measurer.sample, measurer.domains, measurer.settings
    summary = {
        "format": FORMAT,
        "version": VERSION,
        **provenance(),
        "settings": {**dataclasses.asdict(settings), "judge": measurer.judge and measurer.judge.name},
        "data": {**_described(sample), "columns": list(columns.inputs), "label_names": sample.first.label_names},
        "other_domains": {name: _described(domain) for name, domain in domains.items()},
        "evaded": sample.evaded,
        "attacks": measurer.described,
        "models": summarise(runs, measurer.described, measurer.judge, quick=settings.quick),
    }
    summary["warnings"] = [
        *warn(summary),
        *trust.warnings_about(summary, runs, sample, measurer.edited),
        *dict.fromkeys(measurer.notes),
        *notes,
    ]
    summary["verdict"], summary["gate"] = verdict(summary), gate.checks(summary)
    for warning in summary["warnings"]:
        logger.warning(visible(warning))
    return Report(summary, page.document(summary, runs), exports.frame_of(summary), exports.examples_of(runs))


def _domain(table: Table, like: Columns, aim: GoalOptions) -> tuple[Table, Columns]:
    inputs = like.inputs if table.columns.keys() >= set(like.inputs) else None
    columns = find_columns(
        table, inputs, like.label if like.label in table.columns else None, unlabelled=aim.evade is not None
    )
    if len(columns.inputs) != len(like.inputs):
        raise A2TError(
            f"{table.name} has the text columns {list(columns.inputs)}, and the main data has {list(like.inputs)}. "
            "Give --other-domains data of the same task."
        )
    return table, columns


def _described(sample: Sample) -> dict[str, Any]:
    digest = fingerprints.of_dataset(sample.first)
    return {
        "name": sample.name,
        "sha256": digest,
        "rows": len(sample.first),
        "unlabelled": sample.size - len(sample.first),
        "row_ids": sample.ids,
    }
