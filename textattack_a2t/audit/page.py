"""What the audit's report says."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from textattack_a2t.audit.sets import PairSet
from textattack_a2t.report import plots
from textattack_a2t.report.document import Block, Document, Examples, Section, Table, record_section
from textattack_a2t.report.numbers import number

Summary = dict[str, Any]

_BINS = 30
_SHOWN = 200  # Second-order examples for each scorer.
_FEW_PAIRS = 50


def verdict(summary: Summary) -> list[str]:
    sentences, scorers = [], summary["scorers"]
    for key in summary["sets"]:
        name = max(scorers, key=lambda name: scorers[name]["sets"][key]["auc"])
        found = scorers[name]["sets"][key]
        close = [other for other in scorers if other != name and scorers[other]["sets"][key]["high"] >= found["low"]]
        sentences.append(
            f"On {_title(key)}, {name} has {'the highest AUC,' if len(scorers) > 1 else 'an AUC of'} "
            f"{found['auc']:.3f} (95% interval {found['low']:.3f} to {found['high']:.3f}), where 0.5 is chance."
            + f" The interval overlaps that of {', '.join(close)}."
            * bool(close)
        )
    name, first = next(iter(scorers.items()))
    key, found = list(first["sets"].items())[-1]
    passed = found["matched"]
    sentences.append(
        f"At {passed['threshold']:g}, {name} lets through {passed['changed_let_through']:.1%} of the pairs in "
        f"{_title(key)} that change the meaning, and {passed['same_let_through']:.1%} of those that keep it."
    )
    return sentences


def warnings_about(summary: Summary) -> list[str]:
    found = []
    for key, about in summary["sets"].items():
        if len(about["row_ids"]) < _FEW_PAIRS:
            found.append(f"{_title(key)} comes from only {len(about['row_ids'])} rows, too few to set a threshold.")
        if all(one["sets"][key]["high"] < 0.5 for one in summary["scorers"].values()):
            found.append(f"Every scorer is below chance on {_title(key)}. The label 1 must mean the same meaning.")
        counting = about["edit_count_alone"]
        unproven = [name for name, one in summary["scorers"].items() if one["sets"][key]["low"] <= counting["auc"]]
        if counting["low"] > 0.5 and unproven:
            found.append(
                f"In {_title(key)}, the pairs that keep the meaning have fewer edits, and counting them gives an AUC "
                f"of {counting['auc']:.3f}. Not clearly better than that: {', '.join(unproven)}."
            )
    return found


def document(summary: Summary, sets: dict[str, PairSet], scores: Any, texts: list[str], best: Any) -> Document:
    record = [
        [_title(key), f"{about['source']}, SHA-256 {about['sha256'][:16]}"] for key, about in summary["sets"].items()
    ]
    sections = [
        Section("Telling a kept meaning from a changed one", list(_separation(summary, sets, scores))),
        Section("Thresholds", [_thresholds(summary)]),
        Section("Score distributions", [_distributions(sets, scores)]),
        Section("Words that could be replaced", list(_replaced(summary))),
        Section("Second-order examples", [*_second_order(summary), _examples(texts, best)] if texts else []),
        record_section(summary, record),
    ]
    subtitle = ", ".join(f"{about['pairs']} pairs in {_title(key)}" for key, about in summary["sets"].items())
    return Document("Constraint audit", subtitle, summary["verdict"], summary["warnings"], sections)


def _title(key: str) -> str:
    return "the adversarial set" if key == "adversarial" else key


def _separation(summary: Summary, sets: dict[str, PairSet], scores: Any) -> Iterator[Block]:
    def cell(found: Summary) -> str:
        return number({**found, "value": found["auc"]}, 3)

    rows = [[name, *map(cell, one["sets"].values())] for name, one in summary["scorers"].items()]
    rows.append(
        ["Counting the edited words alone", *(cell(about["edit_count_alone"]) for about in summary["sets"].values())]
    )
    note = (
        "The AUC is the chance that a pair which keeps the meaning scores above one which changes it. "
        "Brackets hold 95% intervals."
    )
    yield Table(["AUC", *sets], rows, note)
    panels: Any = {
        key: {name: roc_curve(one.same, own[key])[:2] for name, own in scores.items()} for key, one in sets.items()
    }
    yield plots.curves(panels, "Changed meaning let through", "Kept meaning let through")


def _thresholds(summary: Summary) -> Table:
    def cells(point: Summary) -> list[str]:
        return [f"{point['threshold']:.4f}", f"{point['changed_let_through']:.1%}", f"{point['same_let_through']:.1%}"]

    rows = [
        [key, name, *cells(one["sets"][key]["calibrated"]), *cells(one["sets"][key]["matched"])]
        for key in summary["sets"]
        for name, one in summary["scorers"].items()
    ]
    settings, passes = summary["settings"], ["Changed pairs passed", "Kept pairs passed"]
    note = (
        f"The matched threshold is as strict as {next(iter(summary['scorers']))} at {settings['match']:g}. "
        "Thresholds carry over neither between scorers nor to texts of another length."
    )
    return Table(
        ["Set", "Scorer", f"For {100 * settings['let_through']:g}%", *passes, "Matched", *passes], rows, note, 2
    )


def _distributions(sets: dict[str, PairSet], scores: Any) -> Block:
    panels: Any = {}
    for key, one in sets.items():
        for name, own in scores.items():
            edges = np.histogram_bin_edges(own[key], _BINS)
            kinds = {"keeps the meaning": own[key][one.same], "changes it": own[key][~one.same]}
            panels[f"{name}\n{key}"] = {
                kind: ((edges[1:] + edges[:-1]) / 2, np.histogram(values, edges)[0] / len(values))
                for kind, values in kinds.items()
            }
    return plots.curves(panels, "Score", "Share of pairs", steps=True)


def _replaced(summary: Summary) -> Iterator[Block]:
    if about := summary["sets"].get("adversarial"):
        replaced = about["words_replaced"]
        yield Table(
            ["Share of words asked for", *replaced],
            [["Replaced, in both kinds of variant", *(f"{share:.1%}" for share in replaced.values())]],
            f"{about['texts_used']} of {about['texts']} texts have both a word with a WordNet synonym and one with an "
            f"antonym. Of their words, {about['words_with_synonyms']:.1%} have a synonym and "
            f"{about['words_with_antonyms']:.1%} an antonym. A text's two variants at each rate change the same number "
            "of words, and at least one. The labels are by construction: a synonym in the wrong sense counts as kept.",
        )


def _second_order(summary: Summary) -> Iterator[Block]:
    series = {"second_order_rate": "Texts with an antonym swap that passes", "attack_success": "A2T's success"}
    panels: Any = {}
    rows = []
    for name, one in summary["scorers"].items():
        curve = one["second_order"]
        measured = [key for key in series if curve[0][key] is not None]
        panels[name] = {
            series[key]: ([p["threshold"] for p in curve], [100 * p[key] for p in curve]) for key in measured
        }
        rows += [
            [name, f"{p['threshold']:.4f}", *(f"{p[key]:.1%}" if key in measured else "" for key in series)]
            for p in curve
        ]
    yield plots.curves(panels, "Threshold", "%")
    note = (
        "Each single antonym swap is tried, up to 100 a text. A good constraint has a threshold at which few of them "
        "pass while the attack still succeeds."
    ) + " --model adds the attack." * (not summary["attack"])
    yield Table(["Scorer", "Threshold", *series.values()], rows, note)


def _examples(texts: list[str], best: Any) -> Examples:
    """The antonym swaps that each scorer is most wrong about."""
    items: list[Any] = []
    places: dict[int, int] = {}
    for name, found in best.items():
        ranked = sorted((row for row, (_, swap) in enumerate(found) if swap), key=lambda row: -found[row][0])
        for row in ranked[:_SHOWN]:
            score, swap = found[row]
            items.append([[name], f"score {score:.3f}", places.setdefault(row, len(places)), [["text", *swap]]])
    return Examples(["Scorer"], {}, [[("text", texts[row])] for row in places], items)
