"""The paper's whole evaluation in one call."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from textattack.shared import logger

from textattack_a2t.assets.models import sharing
from textattack_a2t.bridge.processes import Processes
from textattack_a2t.data.rows import load_rows, load_rows_like
from textattack_a2t.errors import known_options
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation import exports
from textattack_a2t.evaluation.evaluator import Evaluator, Request
from textattack_a2t.evaluation.gate import Gate
from textattack_a2t.evaluation.models import Models, named_sources
from textattack_a2t.evaluation.progress import Progress
from textattack_a2t.options.attack import Options
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.evaluation import EvaluationOptions, GateOptions
from textattack_a2t.options.flags import keywords_of, options_from
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.report.folder import claimed
from textattack_a2t.report.output import Report
from textattack_a2t.report.robustness.page import document
from textattack_a2t.report.summary import FORMAT

OPTION_CLASSES = (DataOptions, Options, GoalOptions, ModelOptions, EvaluationOptions, GateOptions)
OPTIONS = (*keywords_of(*OPTION_CLASSES), "trust_remote_code")
_NO_BARS = GateOptions()


def robustness(
    models: Models,
    dataset: Any,
    *,
    split: str | None = None,
    other_domains: Mapping[str, Any] | None = None,
    shield: Mapping[str, str | Path] | None = None,
    **options: Any,
) -> Report:
    """Compare models under attack, on the same rows. The result shows as a page in a notebook.

    Args:
        models: Name → any model that `attack` takes, or a training run's folder; or a list of these, which are
            one model trained with different seeds. The others are compared with the first model.
        dataset: Whatever `load_dataset` reads, or a TextAttack data set.
        split: Of a folder of splits. By default the first of test, validation and train that exists.
        other_domains: Name → data, on which clean accuracy is measured too, and under `evade` false positives.
        shield: A model's name → the folder of a shield to put in front of it.
        options: The flags of `textattack robustness`, such as `attacks`, `num_examples`, `evade` and `fail_on_drop`.
            `attacks` may also map a name to a function from a wrapper to an `Attack`. Nothing is written unless
            `output_dir` is given. `summary["gate"]` says which bars were cleared.
    """
    known_options(options, OPTIONS)
    if options.get("time_limit", 0) is None:
        options["time_limit"] = math.inf
    if options.get("judge", "") is None:
        options["judge"] = "none"
    settings = options_from(EvaluationOptions, options)
    goal = options_from(GoalOptions, options)
    attack_options = Options.among({**options, "strict": None})  # Here `strict` adds attacks, and changes none.
    named = named_sources(models)
    gate = _started_gate(options_from(GateOptions, options), len(named), settings)

    evading = goal.evade is not None
    rows = load_rows(dataset, options_from(DataOptions, options), split=split, labels_optional=evading)
    domains = {
        name: load_rows_like(rows, data, labels_optional=evading) for name, data in (other_domains or {}).items()
    }
    request = Request(
        models=named,
        rows=rows,
        settings=settings,
        goal=goal,
        options=attack_options,
        model_options=options_from(ModelOptions, options),
        shields=shield or {},
        other_domains=domains,
        warn_of_few_rows=True,
    )
    return evaluate(request, gate)


def evaluate(request: Request, gate: Gate | None = None) -> Report:
    """Carry out an evaluation, write its report if it has a folder, and return it."""
    processes = Processes.join()
    folder = request.settings.folder
    gate = gate or Gate(_NO_BARS, len(request.models), folder)
    with request.options.as_defaults(), sharing(), ExitStack() as held:
        evaluator = Evaluator(request, gate, processes)
        processes.on_main(lambda: held.enter_context(claimed(folder, FORMAT)))
        evaluator.announce()
        progress = Progress(folder if processes.is_main else None, reuse_finished=request.settings.reuse_results)
        results = evaluator.measure(progress)

        summary = evaluator.summarise(results)
        for warning in summary.warnings:
            logger.warning(visible(warning))
        examples = exports.example_lines(results)
        report = Report(summary.to_json(), document(summary, examples), exports.frame_of(summary), examples)

        def write() -> None:
            if folder:
                failures = exports.failure_lines(results, evaluator.sample)
                report.write(folder, exports.report_files(examples, failures, request.settings.random_seed, folder))
                progress.finish()
            gate.finish(summary)
            evaluator.finish()

        processes.on_main(write)
    return report


def check_evaluation(request: Request) -> float:
    """Check a request without running any attack, and return the most texts that one model may be asked to score.

    Raise what `evaluate` would raise before its first attack, and warn if the rows are too few to compare models on.
    Call it before training, so that a bad request fails early.
    """
    processes = Processes.join()
    folder = request.settings.folder

    def try_the_folder() -> None:
        with claimed(folder, FORMAT):
            pass

    with request.options.as_defaults(), sharing():
        evaluator = Evaluator(request, Gate(_NO_BARS, len(request.models), folder), processes)
    processes.on_main(try_the_folder)
    evaluator.warn_if_rows_are_few()
    return evaluator.most_texts()


def _started_gate(options: GateOptions, models: int, settings: EvaluationOptions) -> Gate:
    """Return the gate, which checks the results against CI's bars, such as `fail_on_drop`.

    Mark its JUnit file as failed now, so that a run that crashes cannot pass.
    """
    gate = Gate(options, models, settings.folder)
    Processes.join().on_main(gate.start)
    return gate
