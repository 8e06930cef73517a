"""An evaluation's result in plain words."""

from collections.abc import Iterator
from typing import Any

from textattack_a2t.evaluation import threats
from textattack_a2t.report.numbers import interval, p_value


def measure_of(summary: dict[str, Any]) -> str:
    """On rows that all have the evaded label, accuracy is recall."""
    return "accuracy" if summary["evaded"] is None else "recall"


def verdict(summary: dict[str, Any]) -> list[str]:
    (first, _), *others = summary["models"].items()
    attacks, rows = list(summary["attacks"]), len(summary["data"]["row_ids"])
    threat = attacks[0] if len(attacks) == 1 else "both attacks" if len(attacks) == 2 else f"all {len(attacks)} attacks"
    compared = [" ".join(_compared(name, first, model, measure_of(summary))) for name, model in others]
    sentences = []
    for name, model in summary["models"].items():
        worst = model["worst_case_accuracy"]
        seeds = f", as a mean of {len(model['runs'])} seeds" if len(model["runs"]) > 1 else ""
        blinded = any(under["saturated"] for under in model["attacks"].values())
        doubt = " Its scores hinder the search, so that may be too high." if blinded else ""
        if summary["evaded"] is not None:
            sentences.append(f"{_recall(name, model, summary['evaded'], threat)}{seeds}.{doubt}")
            continue
        sentences.append(
            f"{name} is right on {model['clean_accuracy']['value']:.1%} of {rows} rows, and stays right under {threat} "
            f"on {worst['value']:.1%} (95% interval {interval(worst)}){seeds}.{doubt}"
        )
    sentences = [*compared, *sentences] if summary["evaded"] is None else [*sentences, *compared]
    if others and (single := [name for name, model in summary["models"].items() if len(model["runs"]) == 1]):
        which = "each model" if len(single) == len(summary["models"]) else ", ".join(single)
        sentences.append(f"There is one training run of {which}, so the intervals do not cover the choice of its seed.")
    if left := threats.untried(summary["models"][first]["threats"], evading=summary["evaded"] is not None):
        sentences.append(f"Threats that were not tried: {', '.join(left)}. --attacks all has them.")
    return sentences


def _recall(name: str, model: dict[str, Any], label: str, threat: str) -> str:
    clean, worst, rate = (model[key] for key in ("clean_accuracy", "worst_case_accuracy", "false_positive_rate"))
    at = (
        f", at a false-positive rate of {rate['value']:.1%} ({interval(rate)}) on {rate['rows']} others" if rate else ""
    )
    return (
        f"{name} has a recall of {clean['value']:.1%} (95% interval {interval(clean)}) on {clean['rows']} {label} "
        f"rows, and of {worst['value']:.1%} ({interval(worst)}) under {threat}{at}"
    )


def _compared(name: str, first: str, model: dict[str, Any], measure: str) -> Iterator[str]:
    gaps = model["against_first"]
    worst, unseen, clean = (gaps[f"{key}_accuracy"] for key in ("worst_case", "unseen_worst_case", "clean"))
    fair, new = gaps["compared_attacks"], gaps["unseen_attacks"]
    seen = ", ".join(attack for attack in fair if attack not in new)
    if not fair:
        yield f"There is no verdict on {name} against {first}: scores at or near 0 and 1 hinder every attack that ran."
    elif not seen:
        yield _finding(name, first, measure, worst, "")
    elif unseen:
        yield _finding(name, first, measure, unseen, f" under attacks unseen in training ({', '.join(new)})")
        yield f"With those whose candidates were trained on ({seen}), it differs by {_evidence(worst)}."
    elif new:
        yield _finding(name, first, measure, worst, f" under attacks that include some seen in training ({seen})")
    else:
        yield "Every attack that is compared uses candidates that were trained on, so this says nothing of others."
        yield _finding(name, first, measure, worst, " under these")
    groups: dict[str, list[str]] = {
        "significantly better": [],
        "significantly worse": [],
        "not significantly different": [],
    }
    for attack in sorted(fair, key=lambda attack: attack not in new):
        if gap := gaps["attacks"][attack].get("accuracy"):
            group = list(groups)[(0 if gap["value"] > 0 else 1) if gap["significant"] else 2]
            groups[group].append(attack + " (which it was trained on)" * model["attacks"][attack]["trained_on"])
    if sum(map(len, groups.values())) > 1:
        clauses = (f"{group} under {', '.join(names)}" for group, names in groups.items() if names)
        yield f"It is {'; '.join(clauses)}."
    if fair and (left := [attack for attack in gaps["attacks"] if attack not in fair]):
        yield f"There is no verdict under {', '.join(left)}, whose scoring is saturated, and the above leaves it out."
    yield f"Its clean {measure} differs by {_points(clean)}{_caveat(clean)}."
    if (flagged := gaps["false_positive_rate"]) and flagged["significant"]:
        yield f"Its false-positive rate differs by {_points(flagged)}, which may be the whole cause."


def _finding(name: str, first: str, measure: str, gap: dict[str, Any], scope: str) -> str:
    claim = "not shown to differ in robustness from"
    if gap["significant"]:
        claim = f"{'more' if gap['value'] > 0 else 'less'} robust than"
    return f"{name} is {claim} {first}{scope}: its worst-case {measure} differs by {_evidence(gap)}."


def _evidence(gap: dict[str, Any]) -> str:
    return f"{_points(gap)} (95% interval {interval(gap, signed=True)}, {p_value(gap)}){_caveat(gap)}"


def _caveat(gap: dict[str, Any]) -> str:
    return "" if gap["significant"] else ", which is not significant"


def _points(gap: dict[str, Any]) -> str:
    return f"{100 * gap['value']:+.1f} points"
