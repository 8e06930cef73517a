"""What the report calls a run's models, rows and figures."""

from collections.abc import Iterable
from typing import NamedTuple

from textattack_a2t.report.summary import ModelSummary, Summary

_ADJECTIVES = ("original", "hardened", "shielded")  # The names that `harden` gives its models.


class Named(NamedTuple):
    """A model, and what sentences call it."""

    name: str
    model: ModelSummary


def called(summary: Summary, name: str) -> str:
    """Return what a sentence calls a model: "the model" if it is the only one, "the hardened model", or "“v2”"."""
    if len(summary.models) == 1:
        return "the model"
    return f"the {name} model" if name in _ADJECTIVES else f"“{name}”"


def opening(model: str) -> str:
    """Fit what `called` returns to the start of a sentence, without changing the case of a user's name."""
    return f"The model {model}" if model.startswith("“") else capitalised(model)


def first_model(summary: Summary) -> Named:
    """Return the model that the others are compared with."""
    name, model = next(iter(summary.models.items()))
    return Named(called(summary, name), model)


def last_model(summary: Summary) -> Named:
    """Return the model that the report is about."""
    name, model = next(reversed(summary.models.items()))
    return Named(called(summary, name), model)


def shield_of(model: ModelSummary) -> str | None:
    """Return the folder of the shield that a model stood behind, if it did."""
    return model.runs[0].shield


def was_hardened(model: ModelSummary) -> bool:
    """Tell whether a model was trained in the broad mode, as `harden` trains it."""
    return (model.runs[0].training or {}).get("adversarial_mode") == "broad"


def rows_of(summary: Summary, count: int) -> str:
    """Count rows of the sample, as in "200 rows", or under --evade "12 spam rows"."""
    noun = "row" if summary.evaded is None else f"{summary.evaded} row"
    return counted(count, noun)


def attackable_rows(summary: Summary) -> int:
    """Count the rows that the sample was drawn from. Under --evade, those are the harmful ones."""
    return summary.data.rows - summary.data.harmless_rows


def still_right(summary: Summary) -> str:
    """Return the heading for the share of rows that an attack leaves right."""
    return "Still right" if summary.evaded is None else "Still caught"


def counted(count: float, noun: str) -> str:
    """Write a count with its noun, as in "1 edit" or "1,200 edits"."""
    return f"1 {noun}" if count == 1 else f"{count:,.10g} {noun}s"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """Join names as in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def capitalised(text: str) -> str:
    """Make the first letter a capital, and leave the others as they are."""
    return text[:1].upper() + text[1:]
