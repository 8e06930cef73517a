"""The statistics behind the verdict: each comparison in full, the worst cases, and the false positives."""

from collections.abc import Iterator

from textattack_a2t.comparison.statistics import Difference
from textattack_a2t.report.cells import EMPTY, gap, interval, number, p_value, percent, share, threshold
from textattack_a2t.report.document import Block, Cell, Heading, Note, Section, Table
from textattack_a2t.report.robustness.names import called, capitalised, first_model, listed, opening
from textattack_a2t.report.robustness.threats import name_of
from textattack_a2t.report.summary import Comparison, ModelSummary, Summary

Row = list[str | Cell]


def against(summary: Summary) -> str:
    """Return the heading of a column of differences from the first model."""
    return f"Change from {next(iter(summary.models))}"


def comparisons_section(summary: Summary) -> Section:
    """Give the evidence for each model's verdict, and its limits."""
    blocks: list[Block] = []
    for name, model in summary.models.items():
        if model.against_first:
            blocks.append(Heading(f"{opening(called(summary, name))} against {first_model(summary).name}"))
            blocks.append(" ".join(_evidence(summary, model, model.against_first)))
    single = [called(summary, name) for name, model in summary.models.items() if len(model.runs) == 1]
    if blocks and single:
        which = "each model" if len(single) == len(summary.models) else listed(single)
        blocks.append(Note(f"There is one training run of {which}, so the intervals do not cover the choice of seed."))
    if summary.sample_size:
        smallest = 100 * summary.sample_size.smallest_difference
        blocks.append(Note(f"A sample of this size usually shows a true difference of {smallest:.0f} points or more."))
    return Section("The comparison in full", blocks)


def worst_case_section(summary: Summary) -> Section:
    """Give each model's clean and worst-case figures, in all and under each threat."""
    whole: list[Row] = []
    for name, model in summary.models.items():
        gaps = model.against_first
        clean = [share(model.clean_accuracy), gap(gaps.clean_accuracy) if gaps else EMPTY]
        whole.append([name, *clean, share(model.worst_case_accuracy), gap(gaps.worst_case_accuracy) if gaps else EMPTY])
    worst_case = [f"Worst-case {summary.measure}", against(summary)]
    table = Table(["Model", f"Clean {summary.measure}", against(summary), *worst_case], whole)
    table = table._replace(note=" ".join(_worst_case_notes(summary)))
    return Section("Worst case", [table, _by_threat(summary, worst_case)])


def _worst_case_notes(summary: Summary) -> Iterator[str]:
    """Explain the worst case, and only those marks that its table has."""
    models = summary.models.values()
    yield "The worst case is the share of rows that the model gets right both as written and under every attack."
    if len(models) > 1:
        yield "Each model is also given the texts that fooled the others."
    yield "Brackets hold 95% intervals."
    if any(len(model.runs) > 1 for model in models):
        yield "± is the standard deviation over seeds."
    if len(models) > 1:
        yield "Changes are in percentage points."
        if any(under.saturated for model in models for under in model.attacks.values()):
            yield "They leave out the attacks whose scoring either model saturates."


def false_positives_section(summary: Summary) -> Section:
    """Under --evade, give each model's threshold and the harmless rows that it flags."""
    if summary.evaded is None:
        return Section("False positives", [])
    rows: list[Row] = []
    for name, model in summary.models.items():
        gaps = model.against_first
        thresholds = ["likeliest class" if run.threshold is None else threshold(run.threshold) for run in model.runs]
        as_written = [share(model.false_positive_rate), gap(gaps.false_positive_rate) if gaps else EMPTY]
        misspelt = [
            share(model.misspelt_false_positive_rate),
            gap(gaps.misspelt_false_positive_rate) if gaps else EMPTY,
        ]
        rows.append([name, ", ".join(thresholds), *as_written, *misspelt])
    rates = ["Harmless rows flagged", against(summary), "Flagged with typing errors added", against(summary)]
    header = ["Model", "Threshold", *rates]
    note = (
        f"Harmless rows are all those that are not {summary.evaded}, and are not attacked. They are scored again with "
        "random typing errors added, since a defence must not take an honest mistake for an attack."
    )
    if any(run.threshold is not None for model in summary.models.values() for run in model.runs):
        note += " The threshold is the score at which a text is flagged. It is rounded here, and exact in summary.json."
    blocks: list[Block] = [Table(header, rows, note)]
    own: list[Row] = [
        [name, share(model.own_threshold.recall), share(model.own_threshold.false_positive_rate)]
        for name, model in summary.models.items()
        if model.own_threshold
    ]
    matched = summary.settings.matched_false_positive_rate
    if own and matched is not None:
        note = (
            f"Every other figure is at the false-positive rate of {first_model(summary).name}, {percent(matched)}, "
            "since any model can raise its recall by flagging more."
        )
        blocks.append(Table(["At its own threshold", "Clean recall", "False-positive rate"], own, note))
    return Section("False positives", blocks)


def other_domains_section(summary: Summary) -> Section:
    """Give each model's clean figures on the data of --other-domains."""
    rows: list[Row] = []
    for domain, data in summary.other_domains.items():
        for name, model in summary.models.items():
            gaps = model.against_first
            rows.append(
                [
                    f"{domain} ({len(data.row_ids) + data.harmless_rows} rows)",
                    name,
                    share(model.other_domains.get(domain)),
                    gap(gaps.other_domains.get(domain)) if gaps else EMPTY,
                    share(model.other_false_positive_rates.get(domain)),
                    gap(gaps.other_false_positive_rates.get(domain)) if gaps else EMPTY,
                ]
            )
    header = ["Data", "Model", capitalised(summary.measure), against(summary), "False-positive rate", against(summary)]
    return Section("Other domains", [Table(header, rows, labels=2)] if rows else [])


def interpretability_section(summary: Summary) -> Section:
    """Give each model's AOPC, the paper's measure of how faithful LIME's explanations are."""
    explained = first_model(summary).model.aopc
    if explained is None:
        return Section("Interpretability", [])
    rows: list[Row] = [
        [name, share(model.aopc), gap(model.against_first.aopc) if model.against_first else EMPTY]
        for name, model in summary.models.items()
    ]
    note = (
        "AOPC is how far the predicted class's probability falls, on average, as the 10 words that LIME ranks highest "
        f"are removed one by one. Higher means more faithful explanations. It is from {explained.rows} rows."
    )
    return Section("Interpretability", [Table(["Model", "AOPC", against(summary)], rows, note)])


def _by_threat(summary: Summary, worst_case: list[str]) -> Table:
    rows: list[Row] = []
    for threat in first_model(summary).model.shown_threats:
        for name, model in summary.models.items():
            under = model.threats[threat]
            change = gap(model.against_first.threats[threat].worst_case_accuracy) if model.against_first else EMPTY
            needed = [number(under.median_edits, 1), number(under.median_characters, 0)]
            rows.append([name_of(threat), name, share(under.worst_case_accuracy), change, *needed])
    note = (
        "The last two columns describe a typical text that fooled the model. They are medians, and each fooled row "
        "counts once, with the fewest edits that worked."
    )
    header = ["Threat", "Model", *worst_case, "Words changed or added", "Length in characters"]
    return Table(header, rows, note, labels=2)


def _evidence(summary: Summary, model: ModelSummary, comparison: Comparison) -> Iterator[str]:
    """Yield the sentences that back one model's verdict."""
    compared = comparison.compared_attacks
    seen = [attack for attack in compared if attack not in comparison.unseen_attacks]
    if comparison.gain:
        is_all = len(comparison.gain_attacks) == len(summary.attacks) > 1
        attacks = "all the attacks" if is_all else listed(comparison.gain_attacks)
        aside = ", without the examples that count as overflow" if comparison.gain_is_without_overflow else ""
        yield f"The verdict rests on the worst-case {summary.measure} under {attacks}{aside}."
        yield f"That differs by {_in_points(comparison.gain)}."
    if seen and not comparison.unseen_attacks:
        yield "Every attack that is compared uses candidates that were trained on, so this says nothing of others."
    elif seen and comparison.worst_case_accuracy and not set(seen) <= set(comparison.gain_attacks):
        yield (
            f"With the attacks whose candidates were trained on ({', '.join(seen)}), it differs by "
            f"{_in_points(comparison.worst_case_accuracy)}."
        )
    left_out = [attack for attack in model.attacks if attack not in compared]
    if left_out:
        yield f"There is no verdict under {listed(left_out)}, whose scoring is saturated."
    if comparison.clean_accuracy:
        yield f"The clean {summary.measure} differs by {_in_points(comparison.clean_accuracy)}."
    for harm in comparison.harms:
        yield f"The model {harm.message}." if harm.certain else f"The model {harm.message}, which may be chance."


def _in_points(difference: Difference) -> str:
    span = interval(difference, signed=True)
    test = f"95% interval {span}, {p_value(difference)}" if span else p_value(difference)
    return f"{100 * difference.value:+.1f} points ({test})"
