"""Choose the example that shows each threat, from a different row wherever the run has one."""

from collections import Counter
from collections.abc import Iterable

from textattack_a2t.bridge.records import Record
from textattack_a2t.engine.edits.padding import Addition
from textattack_a2t.report.robustness.examples import ExampleLine
from textattack_a2t.report.summary import ADDED_WORDS, OVERFLOW, Summary


def illustrations(summary: Summary, threats: Iterable[str], lines: list[ExampleLine]) -> dict[str, ExampleLine]:
    """Return an example for each threat that fooled any model. The threat that fooled the fewest rows chooses first."""
    choices = {threat: _choices(summary, threat, lines) for threat in threats}
    chosen: dict[str, ExampleLine] = {}
    times_shown: Counter[int] = Counter()
    for threat in sorted(choices, key=lambda threat: len({line["index"] for line in choices[threat]})):
        if choices[threat]:
            line = min(choices[threat], key=lambda line: times_shown[line["index"]])
            chosen[threat] = line
            times_shown[line["index"]] += 1
    return chosen


def _choices(summary: Summary, threat: str, lines: list[ExampleLine]) -> list[ExampleLine]:
    """Return a threat's examples against the last model that it fooled, the easiest to read first."""
    for name, model in reversed(summary.models.items()):
        under = model.threats[threat]
        own = [
            line
            for line in lines
            if line["model"] == name and line["attack"] in under.attacks and line["outcome"] == "succeeded"
        ]
        if threat == ADDED_WORDS:
            own = [line for line in own if not _overflows(line)]
        elif threat == OVERFLOW:
            own = [line for line in own if _overflows(line)] or own
        # The summary's own example may have been found against another model.
        found = own or [line for line in lines if line["id"] == under.example_id]
        if found:
            return sorted(found, key=_size)
    return []


def _overflows(line: ExampleLine) -> bool:
    """Tell whether a padding attack's example adds filler, or more than a few words."""
    swaps = Record.from_json(line).swaps
    return any(swap.kind == "pad-overflow" for swap in swaps) or Addition.of(swap.new for swap in swaps).is_overflow


def _size(line: ExampleLine) -> tuple[int, int]:
    """Return the words that an example changed, and its length."""
    record = Record.from_json(line)
    return record.words_changed, sum(map(len, record.perturbed.values()))
