"""What a hardening came to: the warnings in its report, and the verdict on its card."""

from pathlib import Path
from typing import Any

from textattack_a2t.errors import writing
from textattack_a2t.report.numbers import interval
from textattack_a2t.report.rendering import escaped
from textattack_a2t.storage import atomic

BEFORE, AFTER = "original", "hardened"
_HEADING = "\n## Before and after\n"


def warnings_about(summary: dict[str, Any], cost: float) -> list[str]:
    gaps, measure, found = summary["models"][AFTER]["against_first"], "accuracy" if summary["evaded"] is None else "recall", []
    costs = [
        (f"Clean {measure} fell", gaps["clean_accuracy"], -1),
        ("False positives rose", gaps["false_positive_rate"], 1),
    ]
    for what, gap, sign in costs:
        if gap and (lost := 100 * sign * gap["value"]) > cost + 1e-9:
            luck = "" if gap["significant"] else ", though on so few rows that may be chance"
            found.append(
                f"The clean cost was exceeded. {what} by {lost:.1f} points (the change's 95% interval is "
                f"{interval(gap, signed=True)}), and --max-clean-cost is {cost:g}{luck}. More rows would help, to "
                "train on and to evaluate on."
            )
    gains = [gaps["worst_case_accuracy"], *(threat["worst_case_accuracy"] for threat in gaps["threats"].values())]
    if not any(gap and gap["significant"] and gap["value"] > 0 for gap in gains):
        found.append(
            f"Nothing was gained that these rows can show: {measure} is not significantly higher under any threat. "
            "Keep the old model, or try more rows, a larger -n or more --num-epochs."
        )
    return found


def add_to_card(model: Path, summary: dict[str, Any]) -> None:
    """In place of any earlier report's."""
    card = model / "README.md"
    with writing(card, "--output-dir"):
        head = card.read_text(encoding="utf-8").partition(_HEADING)[0] if card.is_file() else ""
        lines = [*summary["verdict"], *(f"Warning: {warning}" for warning in summary["warnings"])]
        with atomic(card) as file:
            file.write("\n".join([head + _HEADING, *(f"- {escaped(line)}" for line in lines), ""]).encode())
