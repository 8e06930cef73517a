"""The attacked rows, as the report shows them."""

from typing import Any

from textattack_a2t.bridge.records import Record
from textattack_a2t.engine.candidates import Label
from textattack_a2t.report.document import Edit, Example, Examples, Note, Quote, Section
from textattack_a2t.report.robustness.names import called, opening
from textattack_a2t.report.summary import Summary

# A line of examples.jsonl: a `Record`'s keys, with `id`, `model`, `run` and `attack`.
ExampleLine = dict[str, Any]

_FOOLED = "fooled"
_OUTCOMES = {
    "succeeded": _FOOLED,
    "failed": "withstood",
    "out_of_budget": "out of queries",
    "out_of_time": "out of time",
    "not_attackable": "nothing to edit",
    "skipped": "wrong with no attack",
    "error": "the attack broke",
}
# Each outcome as a caption tells it. `Model` is `model` at the start of a sentence.
_STORIES = {
    "succeeded": "The {attack} attack made {model} answer “{answer}”, in {queries}.",
    "failed": "{Model} withstood the {attack} attack, which made {queries}.",
    "out_of_budget": "The {attack} attack on {model} used up its {queries}.",
    "out_of_time": "The {attack} attack on {model} ran out of time after {queries}.",
    "not_attackable": "The {attack} attack on {model} found nothing to edit.",
    "skipped": "{Model} answers “{answer}” with no attack, so the {attack} attack was not needed.",
    "error": "The {attack} attack on {model} broke.",
}


def quote_of(summary: Summary, line: ExampleLine) -> Quote:
    """Return one example, to be shown on its own."""
    record = Record.from_json(line)
    return Quote(_caption(summary, line, record), list(record.original.items()), _edits(record))


def examples_section(summary: Summary, lines: list[ExampleLine]) -> Section:
    """List every attacked row. The list opens on the examples that fooled the last model."""
    originals: list[list[tuple[str, str]]] = []
    places: dict[int, int] = {}
    items = []
    for line in lines:
        if line["outcome"] == "not_run":
            continue
        record = Record.from_json(line)
        if record.index not in places:
            places[record.index] = len(originals)
            originals.append(list(record.original.items()))
        values = [line["model"], line["attack"], _OUTCOMES[record.outcome]]
        items.append(Example(values, _caption(summary, line, record), places[record.index], _edits(record)))
    items.sort(key=lambda item: item.original)  # So that the first few show different attacks.

    chosen = {"Outcome": _FOOLED}
    last = next(reversed(summary.models))
    if any(line["model"] == last and line["outcome"] == "succeeded" for line in lines):
        chosen["Model"] = last
    key = Note(
        "Old words are struck out, new ones are green, and a disguised character is yellow and named. Copy gives "
        "exactly the text that the model saw."
    )
    return Section("Examples", [key, Examples(["Model", "Attack", "Outcome"], chosen, originals, items)])


def _edits(record: Record) -> list[Edit]:
    return [Edit(swap.column, swap.start, swap.end, swap.new, swap.kind) for swap in record.edits()]


def _caption(summary: Summary, line: ExampleLine, record: Record) -> str:
    """Say which model and attack an example belongs to, and what came of it."""
    runs = summary.models[line["model"]].runs
    names = runs[line["run"]].class_names or summary.data.label_names
    model = called(summary, line["model"])
    if len(runs) > 1:
        model += f" (seed {line['run'] + 1} of {len(runs)})"
    story = _STORIES[record.outcome].format(
        attack=line["attack"],
        model=model,
        Model=opening(model),
        answer=_label_name(record.perturbed_output, names),
        queries="1 query" if record.queries == 1 else f"{record.queries:,} queries",
    )
    return f"Row {record.index} is labelled “{_label_name(record.label, names)}”. {story}"


def _label_name(label: Label, names: list[str] | None) -> str:
    """Name a class, or the labels that hold for a row of a multi-label model."""
    numbers = [number for number, holds in enumerate(label) if holds] if isinstance(label, tuple) else [label]
    return ", ".join(names[number] if names else str(number) for number in numbers) or "none"
