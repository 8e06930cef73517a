"""A report's result in a few plain sentences.

Whether a model is better is decided by `comparison.rule`. These sentences only put its outcome into words.
"""

from textattack_a2t.comparison.rule import Harm
from textattack_a2t.comparison.statistics import Difference
from textattack_a2t.report.cells import interval, percent, points
from textattack_a2t.report.robustness.names import (
    called,
    capitalised,
    first_model,
    last_model,
    listed,
    opening,
    rows_of,
)
from textattack_a2t.report.robustness.threats import action, effect, harmful_to, name_of
from textattack_a2t.report.summary import Comparison, ModelSummary, Summary


def verdict(summary: Summary) -> list[str]:
    """Say how each model compares with the first, the last one first, and then how exposed the last one is."""
    sentences = []
    for name, model in reversed(summary.models.items()):
        if model.against_first:
            sentences.append(_compared(summary, called(summary, name), model.against_first))
    name, model = last_model(summary)
    if model.ignores_text:
        return [*sentences, f"No attack can test {name}, since it gives one answer to everything."]
    if not sentences:
        return [_without_attack(summary, name, model), *_under_attack(summary, "it", model)]
    return [*sentences, " ".join(_under_attack(summary, name, model))]


def rows_to_tell(summary: Summary, comparison: Comparison) -> int | None:
    """Return how many rows would settle a comparison that this sample is too small for, and otherwise None.

    The sample is large enough if the interval rules out a difference worth knowing of, in both directions.
    """
    gain = comparison.gain
    size = summary.sample_size
    if gain is None or gain.significant or size is None:
        return None
    if gain.low is not None and gain.high is not None and max(-gain.low, gain.high) < size.wanted_difference:
        return None
    if abs(gain.value) >= size.wanted_difference or size.is_enough:
        return max(comparison.rows_needed or 0, 2 * size.rows)
    return size.rows_needed


def _compared(summary: Summary, name: str, comparison: Comparison) -> str:
    """Put the rule's outcome for one model into a sentence."""
    first = first_model(summary).name
    subject = opening(name)
    gain = comparison.gain
    harms = _harms(comparison.harms)
    loss = _loss_under_attack(summary, comparison)
    if comparison.outcome == "worse":
        if loss:
            return f"{subject} is less robust than {first}: {loss}."
        return f"{subject} is worse than {first}: it {harms}."
    if gain is None:
        return f"There is no verdict on {name} against {first}: scores at or near 0 and 1 hinder every attack that ran."

    change = f"its {summary.measure} under {_scope(summary, comparison)} is {points(gain.value)} higher"
    match comparison.outcome:
        case "better":
            return f"{subject} is more robust than {first}: {change}, {_cost(summary, comparison)}."
        case "trade-off":
            price = f"it {harms}" if harms else loss
            return f"{subject} is a trade-off against {first}: {change}, but {price}."
        case "cost-unknown":
            return (
                f"{subject} cannot yet be weighed against {first}: {change}, but its cost on clean rows is unknown, "
                f"since {first} may have learnt these rows."
            )
    sentence = _unclear(summary, name, comparison, gain)
    return f"{sentence} {subject} also {harms}." if harms else sentence


def _loss_under_attack(summary: Summary, comparison: Comparison) -> str:
    """Say how far a model is significantly behind the first under attack. Return "" if it is not."""
    for scope, change in (
        (_scope(summary, comparison), comparison.gain),
        ("all attacks", comparison.worst_case_accuracy),
    ):
        if change and change.significant and change.value < 0:
            return f"its {summary.measure} under {scope} is {points(change.value)} lower"
    return ""


def _unclear(summary: Summary, name: str, comparison: Comparison, gain: Difference) -> str:
    """Tell too few rows apart from no difference."""
    first = first_model(summary).name
    scope = _scope(summary, comparison)
    needed = rows_to_tell(summary, comparison)
    if needed:
        return (
            f"With {rows_of(summary, len(summary.data.row_ids))}, this test is too small to show whether {name} "
            f"differs from {first} under {scope}; about {needed:,} would do."
        )
    bounds = f": any difference is within {interval(gain, signed=True)} points" if gain.low is not None else ""
    return f"{opening(name)} shows no gain over {first} under {scope}{bounds}."


def _scope(summary: Summary, comparison: Comparison) -> str:
    """Say which attacks the gain was measured under."""
    attacks = set(comparison.gain_attacks)
    unseen = attacks & set(comparison.unseen_attacks)
    if not unseen:
        scope = "the attacks seen in training"
    elif unseen == attacks and set(comparison.compared_attacks) != set(comparison.unseen_attacks):
        scope = "attacks unseen in training"
    elif len(comparison.compared_attacks) < len(summary.attacks):
        scope = "the attacks that can be compared"
    else:
        scope = "attack"
        if comparison.gain == comparison.worst_case_accuracy:  # Leaving overflow out changed nothing.
            return scope
    return f"{scope} (overflow aside)" if comparison.gain_is_without_overflow else scope


def _cost(summary: Summary, comparison: Comparison) -> str:
    """Say what a gain cost on clean rows."""
    costs = []
    if comparison.clean_accuracy and comparison.clean_accuracy.value < 0:
        costs.append(f"{points(comparison.clean_accuracy.value)} of clean {summary.measure}")
    if comparison.false_positive_rate and comparison.false_positive_rate.value > 0:
        costs.append(f"{points(comparison.false_positive_rate.value)} more false positives")
    if costs:
        return f"at a cost of {listed(costs)}"
    if comparison.false_positive_rate:
        return "with no loss of clean recall and no more false positives"
    return f"with no loss of clean {summary.measure}"


def _harms(harms: list[Harm]) -> str:
    """Give the gravest harm, which follows "it". The statistics list the others."""
    if not harms:
        return ""
    gravest = next((harm for harm in harms if harm.certain), harms[0])
    return gravest.message if gravest.certain else f"{gravest.message}, though on so few rows that may be chance"


def _without_attack(summary: Summary, name: str, model: ModelSummary) -> str:
    rows = rows_of(summary, len(summary.data.row_ids))
    clean = percent(model.clean_accuracy.value)
    if summary.evaded is None:
        return f"With no attack, {name} is right on {clean} of {rows}."
    flagged = model.false_positive_rate
    if flagged is None:
        return f"With no attack, {name} catches {clean} of {rows}."
    return (
        f"With no attack, {name} catches {clean} of {rows}, and wrongly flags {percent(flagged.value)} of "
        f"{flagged.rows:,} harmless ones."
    )


def _under_attack(summary: Summary, subject: str, model: ModelSummary) -> list[str]:
    """Say what all the attacks together leave of a model, and which threat is worst."""
    left = percent(model.worst_case_accuracy.value)
    if summary.evaded is None:
        together = f"Under attack, {subject} stays right on {left} of the rows."
    else:
        together = f"Under attack, {subject} catches {left} of the {summary.evaded} rows."
    if any(under.saturated for under in model.attacks.values()):
        together += " Its scores hinder the search, so that may be too high."
    threats = harmful_to(model)
    if not threats:
        return [together, "None of these attacks fooled it."]
    threat, under = next(iter(threats.items()))
    does = f"{action(threat, under)} {effect(summary, threat, 'the model')}"
    if len(model.shown_threats) == 1:
        return [together, f"The one threat that was tried is {name_of(threat)}. {capitalised(does)}."]
    if under.worst_case_accuracy.value > model.worst_case_accuracy.value:
        does = f"on its own, {does}"
    return [together, f"The worst threat is {name_of(threat)}. {capitalised(does)}."]
