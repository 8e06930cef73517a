"""Put the robustness report together."""

from textattack_a2t.report.document import Document, Folded, Section, Table, record_section
from textattack_a2t.report.robustness import attacks, comparisons, weaknesses
from textattack_a2t.report.robustness.advice import advice_section, steps
from textattack_a2t.report.robustness.examples import ExampleLine, examples_section
from textattack_a2t.report.robustness.names import attackable_rows, counted, rows_of
from textattack_a2t.report.robustness.overview import overview_chart, overview_table
from textattack_a2t.report.robustness.threats import threats_section
from textattack_a2t.report.summary import Summary

_UNNAMED_DATA = ("The data set", "The data frame")


def document(summary: Summary, examples: list[ExampleLine]) -> Document:
    """Return the report's content. `summary.verdict` must be filled in, and `examples` are examples.jsonl's rows."""
    advice = steps(summary)
    return Document(
        title="Robustness report",
        subtitle=_subtitle(summary),
        verdict=summary.verdict,
        warnings=summary.warnings,
        table=overview_table(summary),
        chart=overview_chart(summary),
        first_step=advice[0] if advice else None,
        sections=[
            advice_section(advice),
            _gate_section(summary),
            threats_section(summary, examples),
            weaknesses.weak_words_section(summary),
            weaknesses.rules_section(summary),
            weaknesses.weak_classes_section(summary),
            examples_section(summary, examples),
        ],
        appendix=[
            comparisons.comparisons_section(summary),
            comparisons.worst_case_section(summary),
            comparisons.false_positives_section(summary),
            comparisons.other_domains_section(summary),
            attacks.each_attack_section(summary),
            attacks.cost_section(summary),
            attacks.judge_section(summary),
            attacks.transfer_section(summary),
            comparisons.interpretability_section(summary),
            attacks.swaps_section(summary),
            attacks.attacks_section(summary),
            _record_section(summary),
        ],
    )


def _subtitle(summary: Summary) -> str:
    """Say which rows were attacked."""
    data = summary.data
    name = data.name.lower() if data.name in _UNNAMED_DATA else data.name
    subtitle = f"{len(data.row_ids):,} of the {rows_of(summary, attackable_rows(summary))} of {name}"
    if len(summary.models) == 1:
        subtitle = f"The model “{next(iter(summary.models))}”, attacked on {subtitle}."
    else:
        subtitle = f"Each model was attacked on {subtitle}."
    if data.harmless_rows:
        subtitle += f" False positives are counted on its {counted(data.harmless_rows, 'harmless row')}."
    if data.unlabelled:
        subtitle += f" It also has {counted(data.unlabelled, 'row')} with no label."
    return subtitle


def _gate_section(summary: Summary) -> Section:
    """Say which of the gate's bars the last model cleared."""
    rows = [[check.name, "passed" if check.passed else "FAILED", check.message] for check in summary.gate]
    return Section("The gate", [Table(["Bar", "Result", "Why"], rows, labels=3)] if rows else [])


def _record_section(summary: Summary) -> Section:
    """Say what was measured, and with what."""
    rows = [
        ["Data", f"{summary.data.name}, SHA-256 {summary.data.sha256[:16]}"],
        ["Columns edited", ", ".join(summary.settings.attack_columns)],
    ]
    for name, model in summary.models.items():
        for run in model.runs:
            facts = [run.source]
            if run.weights_sha256:
                facts.append(f"SHA-256 {run.weights_sha256[:16]}")
            if run.shield:
                facts.append(f"behind the shield in {run.shield}")
            if not run.gradients:
                facts.append("with no gradients")
            rows.append([name, ", ".join(facts)])
    section = record_section(summary.to_json(), rows)
    if summary.notes:
        section.blocks.append(Folded(f"{counted(len(summary.notes), 'note')} on this run", summary.notes))
    return section
