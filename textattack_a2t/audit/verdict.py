"""The sentences that open an audit's report, and its warnings. Both are made from the content of summary.json."""

from typing import Any

from textattack_a2t.audit.sets import ADVERSARIAL

Summary = dict[str, Any]

_FEW_ROWS = 50
_CHANCE = 0.5


def title_of(key: str) -> str:
    """Return a set's name as a sentence uses it."""
    return "the adversarial set" if key == ADVERSARIAL else key


def verdict(summary: Summary) -> list[str]:
    """Return a sentence on the best scorer of each set, and one on what the first scorer lets through."""
    sentences = [_best_scorer(summary, key) for key in summary["sets"]]
    name, first = next(iter(summary["scorers"].items()))
    key = list(summary["sets"])[-1]
    passed = first["sets"][key]["matched"]
    sentences.append(
        f"At {passed['threshold']:g}, {name} lets through {passed['changed_let_through']:.1%} of the pairs in "
        f"{title_of(key)} that change the meaning, and {passed['same_let_through']:.1%} of those that keep it."
    )
    return sentences


def _areas(summary: Summary, key: str) -> dict[str, Summary]:
    """Return each scorer's figures on one set."""
    return {name: scorer["sets"][key] for name, scorer in summary["scorers"].items()}


def _best_scorer(summary: Summary, key: str) -> str:
    areas = _areas(summary, key)
    name = max(areas, key=lambda name: areas[name]["auc"])
    best = areas[name]
    rank = "the highest AUC," if len(areas) > 1 else "an AUC of"
    sentence = (
        f"On {title_of(key)}, {name} has {rank} {best['auc']:.3f} (95% interval {best['low']:.3f} to "
        f"{best['high']:.3f}), where 0.5 is chance."
    )
    close = [other for other, area in areas.items() if other != name and area["high"] >= best["low"]]
    if close:
        sentence += f" The interval overlaps that of {', '.join(close)}."
    return sentence


def warnings_about(summary: Summary) -> list[str]:
    """Return a warning for each set that is too small, seems to be labelled backwards, or is won by counting edits."""
    found = []
    for key, about in summary["sets"].items():
        areas = _areas(summary, key)
        if len(about["row_ids"]) < _FEW_ROWS:
            found.append(f"{title_of(key)} comes from only {len(about['row_ids'])} rows, too few to set a threshold.")
        if all(area["high"] < _CHANCE for area in areas.values()):
            found.append(f"Every scorer is below chance on {title_of(key)}. The label 1 must mean the same meaning.")
        counting = about["edit_count_alone"]
        unproven = [name for name, area in areas.items() if area["low"] <= counting["auc"]]
        if counting["low"] > _CHANCE and unproven:
            found.append(
                f"In {title_of(key)}, the pairs that keep the meaning have fewer edits, and counting them gives an AUC "
                f"of {counting['auc']:.3f}. Not clearly better than that: {', '.join(unproven)}."
            )
    return found
