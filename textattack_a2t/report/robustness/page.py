"""Put the robustness report together."""

from textattack_a2t.report.document import Block, Document, Note, Section, Table, record_section
from textattack_a2t.report.robustness import attacks, comparisons, weaknesses
from textattack_a2t.report.robustness.advice import advice_section, steps
from textattack_a2t.report.robustness.examples import ExampleLine, examples_section
from textattack_a2t.report.robustness.names import first_model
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
    if summary.evaded is None:
        subtitle = f"{len(data.row_ids):,} of the {data.rows:,} rows of {name}"
    else:
        subtitle = f"{len(data.row_ids):,} {summary.evaded} rows, from the {data.rows:,} rows of {name}"
    if len(summary.models) == 1:
        subtitle = f"The model {first_model(summary).name}, on {subtitle}"
    if data.unlabelled:
        subtitle += f", which has {data.unlabelled:,} more with no label"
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
    notes: list[Block] = [Note(note) for note in summary.notes]
    return Section(section.title, [*notes, *section.blocks])
