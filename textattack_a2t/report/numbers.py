"""Estimates as text. None, which stands for what was not measured, is an empty cell."""

from typing import Any

Estimate = dict[str, Any]


def interval(estimate: Estimate, *, scale: float = 100, digits: int = 1, signed: bool = False) -> str:
    ends = [scale * estimate[end] for end in ("low", "high") if estimate[end]]
    while "p" in estimate and digits < 6 and not all(round(end, digits) for end in ends):
        digits += 1  # An end that is shown as 0.0 would not say which side it is on.
    style = f"{'+' * signed}.{digits}f"
    high = "any" if estimate["high"] is None else f"{scale * estimate['high']:{style}}"
    return f"{scale * estimate['low']:{style}} to {high}"


def share(estimate: Estimate | None, *, signed: bool = False) -> str:
    if estimate is None:
        return ""
    spread = "" if estimate.get("spread") is None else f" ± {100 * estimate['spread']:.1f}"
    return f"{estimate['value']:{'+' * signed}.1%}{spread} [{interval(estimate, signed=signed)}]"


def number(estimate: Estimate | float | None, digits: int) -> str:
    if not isinstance(estimate, dict):
        return "" if estimate is None else f"{estimate:.{digits}f}"
    spread = "" if estimate.get("spread") is None else f" ± {estimate['spread']:.{digits}f}"
    return f"{estimate['value']:.{digits}f}{spread} [{interval(estimate, scale=1, digits=digits)}]"


def gap(estimate: Estimate | None, *, scale: float = 100, digits: int = 1) -> str:
    if estimate is None:
        return ""
    span = interval(estimate, scale=scale, digits=digits, signed=True)
    caveat = "" if estimate["significant"] else ", not significant"
    return f"{scale * estimate['value']:+.{digits}f} [{span}] {p_value(estimate)}{caveat}"


def p_value(estimate: Estimate) -> str:
    p = estimate["p"]
    if p < 0.001:
        return "p < 0.001"
    return "p < 0.05" if p < 0.05 == round(p, 3) else f"p = {p:.{3 if p < 0.1 else 2}f}"
