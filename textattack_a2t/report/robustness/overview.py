"""The small table and the chart on the report's first screen."""

from collections.abc import Callable

from textattack_a2t.comparison.statistics import Difference, Estimate
from textattack_a2t.report.cells import EMPTY
from textattack_a2t.report.document import Bar, BarChart, BarGroup, Cell, Table
from textattack_a2t.report.robustness.names import (
    called,
    capitalised,
    first_model,
    last_model,
    listed,
    opening,
    shield_of,
    still_right,
)
from textattack_a2t.report.robustness.threats import meaning_of, name_of, untried_note, worst_first
from textattack_a2t.report.summary import Comparison, ModelSummary, Summary


def overview_table(summary: Summary) -> Table:
    """Give each model's figures with no attack and under all attacks, and its change from the first model."""

    def row(
        title: str, figure: Callable[[ModelSummary], Estimate | None], change: Callable[[Comparison], Difference | None]
    ) -> list[str | Cell]:
        cells: list[str | Cell] = [title]
        for model in summary.models.values():
            cells.append(_cell(figure(model), change(model.against_first) if model.against_first else None))
        return cells

    measure = capitalised(summary.measure)
    rows = [
        row(f"{measure}, no attack", lambda one: one.clean_accuracy, lambda gaps: gaps.clean_accuracy),
        row(f"{measure}, all attacks", lambda one: one.worst_case_accuracy, _whole_worst_case(summary)),
    ]
    if any(map(_overflow_matters, summary.models.values())):
        title = f"{measure}, all but overflow"
        rows.append(
            row(title, lambda one: one.worst_case_without_overflow, lambda gaps: gaps.worst_case_without_overflow)
        )
    if first_model(summary).model.false_positive_rate:
        rows.append(row("False positives", lambda one: one.false_positive_rate, lambda gaps: gaps.false_positive_rate))
    if any(one.own_threshold for one in summary.models.values()):
        rows.append(row("False positives, own threshold", _own_false_positives, lambda _: None))
    return Table(["", *summary.models], rows, " ".join(_table_notes(summary)))


def overview_chart(summary: Summary) -> BarChart:
    """Draw what each threat leaves of each model, with the last model's worst threat first."""
    models = summary.models.values()
    last = last_model(summary).model
    groups = [BarGroup("No attack", [bar(model.clean_accuracy) for model in models])]
    for threat, under in worst_first(last).items():
        title = capitalised(name_of(threat))
        if any(last.attacks[attack].trained_on for attack in under.attacks):
            title += " (trained on)"
        bars = [bar(model.threats[threat].worst_case_accuracy) for model in models]
        groups.append(BarGroup(title, bars, meaning_of(threat).hint))
    title = f"{still_right(summary)} under each threat"
    return BarChart(title, list(summary.models), groups, untried_note(summary))


def bar(estimate: Estimate | None, *, longest: float | None = None) -> Bar | None:
    """Return a share's bar, or with `longest` the bar of a number on a scale that ends there."""
    if estimate is None:
        return None
    scale = longest or 1.0
    label = f"{estimate.value:.2f}" if longest else f"{estimate.value:.1%}"
    if estimate.low is None or estimate.high is None:
        return Bar(estimate.value / scale, label)
    return Bar(estimate.value / scale, label, (max(0, estimate.low / scale), min(1, estimate.high / scale)))


def _own_false_positives(model: ModelSummary) -> Estimate | None:
    """Return a model's false-positive rate at the threshold that it came with."""
    return model.own_threshold.false_positive_rate if model.own_threshold else model.false_positive_rate


def _overflow_matters(model: ModelSummary) -> bool:
    """Tell whether overflow fooled a model on rows that withstood every other threat."""
    without = model.worst_case_without_overflow
    return without is not None and without.value > model.worst_case_accuracy.value


def _whole_worst_case(summary: Summary) -> Callable[[Comparison], Difference | None]:
    """Return a reader of the change in the worst case, which gives None if that change leaves some attacks out."""
    return lambda gaps: gaps.worst_case_accuracy if len(gaps.compared_attacks) == len(summary.attacks) else None


def _cell(figure: Estimate | None, change: Difference | None) -> Cell:
    if figure is None:
        return EMPTY
    value = f"{figure.value:.1%}"
    if change is None:
        return Cell(value)
    if round(100 * change.value, 1) == 0:
        return Cell(value, "(same)")
    doubt = "" if change.significant else ", may be chance"
    return Cell(value, f"({100 * change.value:+.1f}{doubt})")


def _table_notes(summary: Summary) -> list[str]:
    """Say what the rows and the columns of the table stand for."""
    first = first_model(summary).name
    notes = []
    if summary.evaded is not None:
        notes.append(
            f"Recall is the share of {summary.evaded} rows that are caught, and false positives are harmless rows that "
            "are flagged."
        )
    if len(summary.models) > 1:
        notes.append(f"Changes from {first} are in points.")
    if summary.settings.matched_false_positive_rate is not None:
        notes.append(f"Thresholds are moved to give the false-positive rate of {first}.")
    if summary.settings.rows_were_learnt:
        notes.append(f"No clean cost is given, since {first} may have learnt these rows.")
    notes += _shield_notes(summary)
    seeds = {len(model.runs) for model in summary.models.values()}
    if max(seeds) > 1:
        notes.append("A model with several seeds is shown as their mean.")
    return notes


def _shield_notes(summary: Summary) -> list[str]:
    """Tell the models that stand behind a shield apart from those that do not."""
    alone = {called(summary, name): model for name, model in summary.models.items() if not shield_of(model)}
    notes = []
    for name, model in summary.models.items():
        if shield_of(model):
            twin = next((other for other in alone if _is_same(alone[other], model)), "tested")
            notes.append(f"{opening(called(summary, name))} is {twin} behind a shield, which undoes disguises first.")
    if notes and alone:
        notes.append(f"There is no shield in front of {listed(alone, 'or')}.")
    return notes


def _is_same(one: ModelSummary, other: ModelSummary) -> bool:
    """Tell whether two entries are one model: by their weights, or where they have none by their source."""
    first = one.runs[0]
    second = other.runs[0]
    if first.weights_sha256 and second.weights_sha256:
        return first.weights_sha256 == second.weights_sha256
    return first.source == second.source
