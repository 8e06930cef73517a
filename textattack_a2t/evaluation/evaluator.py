"""One evaluation: check the models, attack each in turn, show each the others' examples, and summarise."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from textattack.shared import logger
from tqdm.auto import tqdm

from textattack_a2t.attacks import thresholds
from textattack_a2t.attacks.components.editable import AttackColumns
from textattack_a2t.attacks.components.evasions import texts_asked_once
from textattack_a2t.bridge.processes import Processes
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.data.rows import Rows
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation import candidates, threats, trust
from textattack_a2t.evaluation.attacks import plan
from textattack_a2t.evaluation.baselines import Built
from textattack_a2t.evaluation.building import AttackBuilder
from textattack_a2t.evaluation.clean import Threshold
from textattack_a2t.evaluation.comparing import Comparer, sample_size
from textattack_a2t.evaluation.gate import Gate
from textattack_a2t.evaluation.judging import load_judge, what_it_finds
from textattack_a2t.evaluation.measuring import Measurer, Protocol
from textattack_a2t.evaluation.models import Loader, Run, Source, find_runs, has_service
from textattack_a2t.evaluation.progress import STOCK, Progress
from textattack_a2t.evaluation.results import Measured, Result, Transfer, results_of
from textattack_a2t.evaluation.sample import HARMFUL, Sample
from textattack_a2t.evaluation.summarising import Summariser
from textattack_a2t.evaluation.transfer import measure_transfer
from textattack_a2t.models.model import Model
from textattack_a2t.models.task import Task
from textattack_a2t.options.attack import Options
from textattack_a2t.options.evaluation import EvaluationOptions
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.report.provenance import provenance
from textattack_a2t.report.robustness.verdict import verdict
from textattack_a2t.report.summary import AttackSummary, Goal, SampleSize, Settings, Summary

_AOPC_ROWS = 100
_TEXTS_BEHIND_A_SHIELD = 6  # The pieces that a shield makes of a text of usual length.
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left"


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to evaluate, and how."""

    models: Mapping[str, Sequence[Source]]  # Each model's seeds. The others are compared with the first model.
    rows: Rows
    settings: EvaluationOptions = field(default_factory=EvaluationOptions)
    goal: GoalOptions = field(default_factory=GoalOptions)
    options: Options = field(default_factory=Options)
    model_options: ModelOptions = field(default_factory=ModelOptions)
    shields: Mapping[str, str | Path] = field(default_factory=dict)  # By model, the folder of a shield in front of it.
    other_domains: Mapping[str, Rows] = field(default_factory=dict)
    warnings: Sequence[str] = ()  # The caller's own, to lead the report's.
    warn_of_few_rows: bool = False  # Leave it off after `check_evaluation`, which gives that warning.
    rows_were_learnt: bool = False  # Whether the first model may have learnt `rows`. Then no clean cost is given.
    training_rows: TableDataset | None = None  # To count the labels of the weak words in.
    training_records: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # For models that have no folder.


class Evaluator:
    """Carries out a request. Making one finds all that can be found wrong before the first attack."""

    def __init__(self, request: Request, gate: Gate, processes: Processes) -> None:
        self._started = time.perf_counter()
        self._request = request
        self._gate = gate
        self._processes = processes
        settings, goal, options = request.settings, request.goal, request.options
        evading = goal.evade is not None
        make_plan = partial(plan, settings.attacks, strict=settings.strict, edits=options.edits, evading=evading)
        planned = make_plan()  # A wrong name is refused before any model is loaded.
        request.model_options.require_service(has_service(request.models))
        self._runs = find_runs(
            request.models,
            request.rows,
            request.model_options,
            shields=request.shields,
            training_records=request.training_records,
        )
        if request.shields and any(run.has_gradients for run in self._runs):
            planned = make_plan(black_box_too=True)
        self.sample = Sample(request.rows, self._runs, goal.evade, settings.num_examples, settings.random_seed)
        domains = {
            name: Sample(rows, self._runs, goal.evade, settings.num_examples, settings.random_seed, needs_evaded=False)
            for name, rows in request.other_domains.items()
        }
        thresholds.harmless_rows(self.sample.first, goal)  # It raises if a threshold cannot be set.

        columns = AttackColumns(options.attack_columns).among(request.rows.input_columns)
        builder = AttackBuilder(planned, self.sample, settings, replace(options, edits=None, attack_columns=columns))
        self._loader = Loader(request.model_options, Task.of(request.rows))
        self._built = self._build_early(builder)
        self._trained_on = self._find_trained_on(builder)
        attacks = self._described(builder)
        judge, judge_warnings = load_judge(settings.judge, attacks)
        aopc_rows = settings.aopc_rows
        if aopc_rows is None:
            aopc_rows = 0 if has_service(request.models) else _AOPC_ROWS
        asked_once = sum(texts_asked_once(built.attack) for built in self._built[self._runs[0]].values())
        self._protocol = Protocol(builder, attacks, domains, goal, judge, aopc_rows, len(self._runs), asked_once)
        self._warnings = [
            *gate.require_comparable(self.sample.describe(), attacks, self.sample.evaded, self._settings(None)),
            *judge_warnings,
        ]

    def announce(self) -> None:
        """Before the long work, say what will be edited, what a service will be sent, and if the rows are too few."""
        columns, edited = list(self.sample.rows.input_columns), self._protocol.builder.columns
        if len(edited) < len(columns):
            logger.info(f"Of the columns {columns}, only {edited} will be edited, by every attack.")
        for run in self._runs:
            if isinstance(run.source, Model):
                run.source.announce_cost(self.most_texts() * (_TEXTS_BEHIND_A_SHIELD if run.shield else 1))
        if self._request.warn_of_few_rows and self._sample_size():
            self.warn_if_rows_are_few()

    def warn_if_rows_are_few(self) -> None:
        """If the sample is too small to show a difference between models, say so, and how many rows would."""
        size = sample_size(len(self.sample), self._gate.options.fail_on_drop)
        if not size.is_enough:
            logger.warning(_too_few_rows(size, self.sample))

    def most_texts(self) -> float:
        """Return the most texts that one model may be asked about."""
        return self._protocol.most_texts()

    def measure(self, progress: Progress) -> list[Result]:
        """Attack every run, and then show each the examples that were found against the others.

        So a stored model is loaded twice, and the last one, which is still in memory for the second round, once.
        """
        measured: list[Measured] = []
        total = self._protocol.cost() * len(self._runs)
        with tqdm(total=total, bar_format=_BAR, smoothing=0, dynamic_ncols=True) as bar:
            for run in self._runs:
                matched_rate = self._matched_rate(measured) if self._is_matched(run) else None
                measured.append(self._measure(run, Threshold(self._shield_threshold(run), matched_rate), progress, bar))
        transfers = self._processes.on_main(lambda: self._transfers(measured))
        return results_of(measured, transfers)

    def summarise(self, results: Sequence[Result]) -> Summary:
        """Turn the results into the report's figures, warnings, verdict and gate."""
        request, protocol = self._request, self._protocol
        measured = [result.measured for result in results]
        attacks = {name: _with_findings(name, attack, measured) for name, attack in protocol.attacks.items()}
        summariser = Summariser(
            results=results,
            sample=self.sample,
            attacks=attacks,
            trained_on=self._trained_on,
            judge_boundary=protocol.judge.boundary if protocol.judge else None,
            training_rows=request.training_rows,
            is_quick=request.settings.quick,
        )
        models = {name: summariser.summarise(name) for name in request.models}
        first, *others = models
        for name in others:
            comparer = Comparer(summariser, first, name, request.settings.max_clean_cost, request.rows_were_learnt)
            models[name].against_first = comparer.compare()
        kinds = [kind for attack in attacks.values() for kind in attack.kinds]
        is_matched = any(self._is_matched(run) for run in self._runs)
        summary = Summary(
            **provenance(),
            seconds=time.perf_counter() - self._started,
            settings=self._settings(self._matched_rate(measured) if is_matched else None),
            data=self.sample.describe(),
            other_domains={name: domain.describe() for name, domain in protocol.domains.items()},
            evaded=self.sample.evaded,
            sample_size=self._sample_size(),
            attacks=attacks,
            untried_threats=threats.untried(kinds, evading=self.sample.is_evading),
            models=models,
            notes=[note for one in measured for note in one.notes],
        )
        doubts = trust.warnings_about(summary, summariser.models, self.sample, protocol.builder.editable_texts)
        summary.warnings = [*request.warnings, *doubts, *self._warnings]
        summary.verdict = verdict(summary)
        summary.gate = self._gate.checks(summary)
        return summary

    def finish(self) -> None:
        """Close the account of each service."""
        for run in self._runs:
            if isinstance(run.source, Model):
                run.source.finish()

    def _build_early(self, builder: AttackBuilder) -> dict[Run, dict[str, Built]]:
        """Build the attacks now for the first model, and for every model that is in memory anyway."""
        first, *others = self._runs
        in_memory = [run for run in others if isinstance(run.source, Model)]
        return {run: builder.build(run, self._loader.load(run)) for run in (*in_memory, first)}

    def _find_trained_on(self, builder: AttackBuilder) -> dict[str, set[str]]:
        """Return, for each model, the attacks whose candidates any of its seeds was trained on."""
        trained_on: dict[str, set[str]] = {run.name: set() for run in self._runs}
        for name, built in self._built[self._runs[0]].items():
            for run in self._runs:
                if candidates.was_trained_on(run.training, builder.planned[name].recipe, built.attack):
                    trained_on[run.name].add(name)
        return trained_on

    def _described(self, builder: AttackBuilder) -> dict[str, AttackSummary]:
        """Describe the attacks, in the order in which they will run."""
        attacks = {name: builder.describe(name, built) for name, built in self._built[self._runs[0]].items()}
        if not self._request.settings.quick:
            return attacks

        def turn(name: str) -> tuple[bool, bool, int]:
            """An attack that a verdict may leave out must not take rows away from those that it rests on."""
            is_seen = any(name in seen for seen in self._trained_on.values())
            return attacks[name].search == STOCK, is_seen, builder.planned[name].cost

        return {name: attacks[name] for name in sorted(attacks, key=turn)}

    def _measure(self, run: Run, threshold: Threshold, progress: Progress, bar: tqdm) -> Measured:
        """Measure one run. Nothing refers to its model afterwards but the loader."""
        model = self._loader.load(run)
        attacks = self._built.pop(run, None) or self._protocol.builder.build(run, model)
        return Measurer(self._protocol, run, model, threshold, progress, bar, self._processes).measure(attacks)

    def _transfers(self, measured: Sequence[Measured]) -> list[Transfer]:
        """Show each run the others' examples, starting from the last, which is still in memory."""
        found = {
            place: measure_transfer(place, self._loader.load(self._runs[place]).victim, measured, self.sample)
            for place in reversed(range(len(measured)))
        }
        return [found[place] for place in range(len(measured))]

    def _shield_threshold(self, run: Run) -> float | None:
        """Return the threshold of a run's shield, if it has one for the evaded labels and the flags leave it."""
        goal = self._request.goal
        # Beside a model with no shield, --threshold is that model's, from which the shield's was calibrated.
        is_overridden = goal.threshold is not None and all(one.shield for one in self._runs)
        if not run.shield or not self.sample.is_evading or is_overridden or goal.false_positive_rate is not None:
            return None
        return run.shield.threshold_for(self.sample.dataset(run).evaded)

    def _is_matched(self, run: Run) -> bool:
        """Return whether a run's threshold is moved to the false-positive rate of the model it is compared with."""
        goal = self._request.goal
        was_told = goal.threshold is not None or goal.false_positive_rate is not None
        if was_told or self._shield_threshold(run) is not None or not self.sample.harmless:
            return False
        return self._gate.earlier_false_positive_rate is not None or run.name != self._runs[0].name

    def _matched_rate(self, measured: Sequence[Measured]) -> float:
        """Return the false-positive rate of the model of `--against`, or else of the first model."""
        if self._gate.earlier_false_positive_rate is not None:
            return self._gate.earlier_false_positive_rate
        of_first = [one.clean.answers.harmless for one in measured if one.run.name == self._runs[0].name]
        return float(np.mean(np.array(of_first) == HARMFUL))

    def _sample_size(self) -> SampleSize | None:
        """Judge whether the sample can show a difference, if there is anything to compare."""
        if len(self._request.models) < 2 and not self._gate.options.against:
            return None
        return sample_size(len(self.sample), self._gate.options.fail_on_drop)

    def _settings(self, matched_rate: float | None) -> Settings:
        """Return the settings as the summary records them."""
        request, protocol = self._request, self._protocol
        settings, goal, judge = request.settings, request.goal, protocol.judge
        return Settings(
            num_examples=settings.num_examples,
            random_seed=settings.random_seed,
            quick=settings.quick,
            query_budget=settings.query_budget,
            time_limit=None if settings.time_limit == math.inf else settings.time_limit,
            aopc_rows=protocol.aopc_rows,
            attack_columns=protocol.builder.columns,
            judge=judge.name if judge else None,
            aim=Goal(evade=goal.stored_evade, threshold=goal.threshold, false_positive_rate=goal.false_positive_rate),
            judge_finds=what_it_finds(judge) if judge else None,
            max_clean_cost=settings.max_clean_cost,
            rows_were_learnt=request.rows_were_learnt,
            max_characters=request.options.max_characters,
            matched_false_positive_rate=matched_rate,
        )


def _too_few_rows(size: SampleSize, sample: Sample) -> str:
    """Say what a small sample can show, and how to get one that would do."""
    kind = f"{sample.evaded} rows" if sample.is_evading else "rows"
    available = len(sample.attackable)
    fix = f"Give -n {size.rows_needed}." if available >= size.rows_needed else f"The data has only {available:,}."
    return visible(
        f"{size.rows:,} {kind} can show a difference between models only if it is about "
        f"{100 * size.smallest_difference:.0f} points or more. To show one of {100 * size.wanted_difference:g} points "
        f"takes about {size.rows_needed:,}. {fix}"
    )


def _with_findings(name: str, attack: AttackSummary, measured: Sequence[Measured]) -> AttackSummary:
    """Add to an attack's description what running it has shown."""
    passing = (one.attacks[name].words_that_pass for one in measured)
    return replace(
        attack,
        black_box=attack.black_box or not any(one.has_gradients for one in measured),
        words_that_pass=next((share for share in passing if share is not None), None),
    )
