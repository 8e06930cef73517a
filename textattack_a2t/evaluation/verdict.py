"""An evaluation's result in plain words."""

from typing import Any

from textattack_a2t.report.numbers import interval, p_value


def verdict(summary: dict[str, Any]) -> list[str]:
    (first, _), *others = summary["models"].items()
    attacks, rows = list(summary["attacks"]), len(summary["data"]["row_ids"])
    threat = attacks[0] if len(attacks) == 1 else f"all {len(attacks)} attacks"
    sentences = [_compared(name, first, model) for name, model in others]
    for name, model in summary["models"].items():
        worst = model["worst_case_accuracy"]
        seeds = f", as a mean of {len(model['runs'])} seeds" if len(model["runs"]) > 1 else ""
        sentences.append(
            f"{name} is right on {model['clean_accuracy']['value']:.1%} of {rows} rows, and stays right under {threat} "
            f"on {worst['value']:.1%} (95% interval {interval(worst)}){seeds}."
        )
    if others and (single := [name for name, model in summary["models"].items() if len(model["runs"]) == 1]):
        which = "each model" if len(single) == len(summary["models"]) else ", ".join(single)
        sentences.append(f"There is one training run of {which}, so the intervals do not cover the choice of its seed.")
    return sentences


def _compared(name: str, first: str, model: dict[str, Any]) -> str:
    gaps = model["against_first"]
    worst, clean = gaps["worst_case_accuracy"], gaps["clean_accuracy"]
    doubt = f"95% interval {interval(worst, signed=True)}, {p_value(worst)}"
    evidence = f"its worst-case accuracy differs by {_points(worst)} ({doubt})"
    if worst["significant"]:
        text = f"{name} is {'more' if worst['value'] > 0 else 'less'} robust than {first}: {evidence}."
    else:
        text = f"{name} is not shown to differ in robustness from {first}: {evidence}, which is not significant."
    groups: dict[str, list[str]] = {
        "significantly better": [],
        "significantly worse": [],
        "not significantly different": [],
    }
    for attack, under in gaps["attacks"].items():
        if not (gap := under.get("accuracy")):
            continue
        group = list(groups)[(0 if gap["value"] > 0 else 1) if gap["significant"] else 2]
        groups[group].append(attack + " (which it was trained on)" * model["attacks"][attack]["trained_on"])
    if sum(map(len, groups.values())) > 1:
        clauses = (f"{group} under {', '.join(names)}" for group, names in groups.items() if names)
        text += f" It is {'; '.join(clauses)}."
    if all(measures["trained_on"] for measures in model["attacks"].values()):
        text += " It was trained on every attack that was run, so this says nothing of others."
    caveat = "" if clean["significant"] else ", which is not significant"
    return f"{text} Its clean accuracy differs by {_points(clean)}{caveat}."


def _points(gap: dict[str, Any]) -> str:
    return f"{100 * gap['value']:+.1f} points"
