"""Write estimates as table cells and in sentences. What was not measured is None, and gives an empty cell."""

import math

from textattack_a2t.comparison.statistics import Difference, Estimate, RelativeChange
from textattack_a2t.report.document import Cell

EMPTY = Cell("")
_MOST_DIGITS = 6


def percent(share: float) -> str:
    """Write a share for a sentence, as in 61.3% or 25%."""
    return f"{round(100 * share, 1):g}%"


def points(change: float) -> str:
    """Write the size of a change between two shares for a sentence, as in 12.5 points."""
    size = round(100 * abs(change), 1)
    return "1 point" if size == 1 else f"{size:g} points"


def threshold(value: float) -> str:
    """Round a threshold for reading, to three digits of its distance from 0 or 1, as in 0.648 or 0.999877."""
    distance = min(value, 1 - value)
    if distance <= 0:
        return f"{value:.9g}"
    return f"{round(value, 2 - math.floor(math.log10(distance))):.12g}"


def interval(
    estimate: Estimate | Difference | RelativeChange, *, scale: float = 100, digits: int = 1, signed: bool = False
) -> str:
    """Write a 95% interval, as in 12.0 to 18.5. Return an empty string if there is none."""
    if estimate.low is None:
        return ""
    if isinstance(estimate, Difference):  # An end that is shown as 0.0 would not say on which side of 0 it lies.
        ends = [scale * end for end in (estimate.low, estimate.high) if end]
        while digits < _MOST_DIGITS and not all(round(end, digits) for end in ends):
            digits += 1
    style = f"+.{digits}f" if signed else f".{digits}f"
    high = "any" if estimate.high is None else f"{scale * estimate.high:{style}}"
    return f"{scale * estimate.low:{style}} to {high}"


def p_value(difference: Difference) -> str:
    """Write a difference's p-value, never rounded up to 0.05 from below."""
    p = difference.p
    if p < 0.001:
        return "p < 0.001"
    if p < 0.05 and round(p, 3) == 0.05:
        return "p < 0.05"
    return f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def share(estimate: Estimate | None) -> Cell:
    """Write a share in percent, with its spread over seeds and its interval."""
    if estimate is None:
        return EMPTY
    spread = "" if estimate.spread is None else f" ± {100 * estimate.spread:.1f}"
    return Cell(f"{estimate.value:.1%}{spread}", _bracketed(interval(estimate)))


def number(estimate: Estimate | float | None, digits: int) -> Cell:
    """Write a number, with its spread over seeds and its interval if it has them."""
    if estimate is None:
        return EMPTY
    if not isinstance(estimate, Estimate):
        return Cell(f"{estimate:.{digits}f}")
    spread = "" if estimate.spread is None else f" ± {estimate.spread:.{digits}f}"
    return Cell(f"{estimate.value:.{digits}f}{spread}", _bracketed(interval(estimate, scale=1, digits=digits)))


def relative(change: RelativeChange | None) -> Cell:
    """Write a relative change in percent, with its interval."""
    if change is None:
        return EMPTY
    return Cell(f"{change.value:+.1%}", _bracketed(interval(change, signed=True)))


def gap(difference: Difference | None, *, scale: float = 100, digits: int = 1) -> Cell:
    """Write a difference between two models, by default in points, with its interval and its test."""
    if difference is None:
        return EMPTY
    span = _bracketed(interval(difference, scale=scale, digits=digits, signed=True))
    test = p_value(difference) if difference.significant else f"{p_value(difference)}, not significant"
    return Cell(f"{scale * difference.value:+.{digits}f}", f"{span} {test}".strip(), not difference.significant)


def _bracketed(text: str) -> str:
    return f"[{text}]" if text else ""
