"""What the report calls a run's models, rows and figures."""

from collections.abc import Iterable
from typing import NamedTuple

from textattack_a2t.report.summary import ModelSummary, Summary


class Named(NamedTuple):
    """A model and its name."""

    name: str
    model: ModelSummary


def first_model(summary: Summary) -> Named:
    """Return the model that the others are compared with."""
    return Named(*next(iter(summary.models.items())))


def last_model(summary: Summary) -> Named:
    """Return the model that the report is about, and what its sentences call it. An only model is "the model"."""
    name, model = next(reversed(summary.models.items()))
    return Named(name if len(summary.models) > 1 else "the model", model)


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


def counted(count: float, noun: str) -> str:
    """Write a count with its noun, as in "1 edit" or "1,200 edits"."""
    return f"1 {noun}" if count == 1 else f"{count:,g} {noun}s"


def listed(items: Iterable[str]) -> str:
    """Join names as in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def capitalised(text: str) -> str:
    """Make the first letter a capital, and leave the others as they are."""
    return text[:1].upper() + text[1:]
