"""The tables, plots and examples of an audit's report."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from textattack_a2t.audit.measurements import Measurements
from textattack_a2t.audit.sets import ADVERSARIAL
from textattack_a2t.audit.verdict import Summary, title_of
from textattack_a2t.report import plots
from textattack_a2t.report.document import (
    Block,
    Cell,
    Document,
    Edit,
    Example,
    Examples,
    Section,
    Table,
    record_section,
)

_BINS = 30
_SHOWN = 200  # Second-order examples for each scorer.
_SERIES = {"second_order_rate": "Texts with an antonym swap that passes", "attack_success": "A2T's success"}


def document(summary: Summary, measurements: Measurements) -> Document:
    """Return the whole report."""
    sets = summary["sets"]
    second_order = [*_second_order(summary), _examples(measurements)] if measurements.texts else []
    sources = [[title_of(key), f"{about['source']}, SHA-256 {about['sha256'][:16]}"] for key, about in sets.items()]
    sections = [
        Section("Telling a kept meaning from a changed one", [_areas(summary), _roc_curves(measurements)]),
        Section("Thresholds", [_thresholds(summary)]),
        Section("Score distributions", [_distributions(measurements)]),
        Section("Words that could be replaced", [_replaced(sets[ADVERSARIAL])] if ADVERSARIAL in sets else []),
        Section("Second-order examples", second_order),
        record_section(summary, sources),
    ]
    subtitle = ", ".join(f"{about['pairs']} pairs in {title_of(key)}" for key, about in sets.items())
    return Document("Constraint audit", subtitle, summary["verdict"], summary["warnings"], sections)


def _areas(summary: Summary) -> Table:
    """Return the table of each scorer's AUC on each set."""

    def cell(area: Summary) -> Cell:
        return Cell(f"{area['auc']:.3f}", f"[{area['low']:.3f} to {area['high']:.3f}]")

    rows = [[name, *map(cell, scorer["sets"].values())] for name, scorer in summary["scorers"].items()]
    counting = [cell(about["edit_count_alone"]) for about in summary["sets"].values()]
    rows.append(["Counting the edited words alone", *counting])
    note = (
        "The AUC is the chance that a pair which keeps the meaning scores above one which changes it. "
        "Brackets hold 95% intervals."
    )
    return Table(["AUC", *summary["sets"]], rows, note)


def _roc_curves(measurements: Measurements) -> Block:
    panels: dict[str, Any] = {}
    for key, pairs in measurements.sets.items():
        panels[key] = {name: roc_curve(pairs.same, scores[key])[:2] for name, scores in measurements.scores.items()}
    return plots.curves(panels, "Changed meaning let through", "Kept meaning let through")


def _thresholds(summary: Summary) -> Table:
    """Return the table of each scorer's calibrated and matched thresholds, with what they pass."""

    def cells(point: Summary) -> list[str]:
        return [f"{point['threshold']:.4f}", f"{point['changed_let_through']:.1%}", f"{point['same_let_through']:.1%}"]

    rows = [
        [key, name, *cells(scorer["sets"][key]["calibrated"]), *cells(scorer["sets"][key]["matched"])]
        for key in summary["sets"]
        for name, scorer in summary["scorers"].items()
    ]
    settings = summary["settings"]
    passed = ["Changed pairs passed", "Kept pairs passed"]
    header = ["Set", "Scorer", f"For {100 * settings['let_through']:g}%", *passed, "Matched", *passed]
    note = (
        f"The matched threshold is as strict as {next(iter(summary['scorers']))} at {settings['match']:g}. "
        "Thresholds carry over neither between scorers nor to texts of another length."
    )
    return Table(header, rows, note, labels=2)


def _distributions(measurements: Measurements) -> Block:
    """Return a histogram for each scorer and set, of the pairs that keep the meaning and of those that change it."""
    panels: dict[str, Any] = {}
    for key, pairs in measurements.sets.items():
        for name, scores in measurements.scores.items():
            edges = np.histogram_bin_edges(scores[key], _BINS)
            middles = (edges[1:] + edges[:-1]) / 2
            kinds = {"keeps the meaning": scores[key][pairs.same], "changes it": scores[key][~pairs.same]}
            panels[f"{name}\n{key}"] = {
                kind: (middles, np.histogram(values, edges)[0] / len(values)) for kind, values in kinds.items()
            }
    return plots.curves(panels, "Score", "Share of pairs", steps=True)


def _replaced(about: Summary) -> Table:
    """Return the table of how many words the adversarial set replaces, against how many were asked for."""
    replaced = about["words_replaced"]
    return Table(
        ["Share of words asked for", *replaced],
        [["Replaced, in both kinds of variant", *(f"{share:.1%}" for share in replaced.values())]],
        f"{about['texts_used']} of {about['texts']} texts have both a word with a WordNet synonym and one with an "
        f"antonym. Of their words, {about['words_with_synonyms']:.1%} have a synonym and "
        f"{about['words_with_antonyms']:.1%} an antonym. A text's two variants at each rate change the same number "
        "of words, and at least one. The labels are by construction: a synonym in the wrong sense counts as kept.",
    )


def _second_order(summary: Summary) -> list[Block]:
    """Return the plots and the table of antonym swaps that pass, and of A2T's success, by threshold."""
    panels: dict[str, Any] = {}
    rows = []
    for name, scorer in summary["scorers"].items():
        curve = scorer["second_order"]
        measured = [key for key in _SERIES if curve[0][key] is not None]
        thresholds = [point["threshold"] for point in curve]
        panels[name] = {_SERIES[key]: (thresholds, [100 * point[key] for point in curve]) for key in measured}
        for point in curve:
            shares = [f"{point[key]:.1%}" if key in measured else "" for key in _SERIES]
            rows.append([name, f"{point['threshold']:.4f}", *shares])
    note = (
        "Each single antonym swap is tried, up to 100 a text. A good constraint has a threshold at which few of them "
        "pass while the attack still succeeds."
    )
    if not summary["attack"]:
        note += " --model adds the attack."
    return [plots.curves(panels, "Threshold", "%"), Table(["Scorer", "Threshold", *_SERIES.values()], rows, note)]


def _examples(measurements: Measurements) -> Examples:
    """Return the antonym swaps that each scorer is most wrong about."""
    items = []
    positions: dict[int, int] = {}  # Of each text that is shown, among those that are.
    for name, best_swaps in measurements.best_swaps.items():
        ranked = sorted(enumerate(best_swaps), key=lambda entry: -entry[1].score)
        for row, (score, swap) in ranked[:_SHOWN]:
            if swap is not None:
                position = positions.setdefault(row, len(positions))
                edit = Edit("text", swap.start, swap.end, swap.new)
                items.append(Example([name], f"{name}: score {score:.3f}", position, [edit]))
    originals = [[("text", measurements.texts[row])] for row in positions]
    return Examples(["Scorer"], {}, originals, items)
