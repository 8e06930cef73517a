"""What an attack did to one row, as a typed record and as a line of the attack log."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset

from textattack_a2t.bridge.diffs import Swap, exact_swaps
from textattack_a2t.data.dataset import source_index
from textattack_a2t.engine.candidates import Candidate, Label, plain_label

__all__ = ["Answer", "Ending", "Outcome", "Record", "Swap"]

Outcome = Literal[
    "succeeded", "failed", "out_of_budget", "out_of_time", "not_attackable", "skipped", "not_run", "error"
]
_LOGGED = (
    "index",
    "outcome",
    "label",
    "original",
    "perturbed",
    "swaps",
    "queries",
    "screens",
    "original_output",
    "perturbed_output",
    "seconds",
)


class Answer(NamedTuple):
    """What the model said of one text."""

    probabilities: np.ndarray
    output: Any  # A class, or a 0 or 1 for each label.
    score: float  # The paper's 1 − P(label).


class Ending(NamedTuple):
    """Where our search ended. It is what TextAttack's result needs beyond the rest of the record."""

    candidate: Candidate
    before: Answer
    after: Answer
    thresholded: bool  # Whether a threshold gave the answers, and not the likeliest class.


@dataclass(frozen=True)
class Record:
    """One attacked row. The fields up to `seconds` are the keys of the attack log."""

    index: int  # The row's position in the user's data, from 0.
    outcome: Outcome
    label: Label
    original: dict[str, str]  # Each column's text.
    perturbed: dict[str, str]
    swaps: tuple[Swap, ...]
    queries: int
    screens: int  # Approximate passes of the model, which are no queries.
    original_output: Label
    perturbed_output: Label
    seconds: float = field(default=0.0, compare=False)
    words_tried: int = 0
    words_with_candidates: int = 0
    repeats: int = 0  # Texts that came up again, and so needed no query.
    extra: dict[str, Any] = field(default_factory=dict)  # Other keys of a stored line, such as a judge's score.
    # What `result_of` makes TextAttack's result from. A record that was read from a file has none.
    detail: Ending | AttackResult | None = field(default=None, compare=False, repr=False)

    @property
    def succeeded(self) -> bool:
        """Whether the edited text fools the model."""
        return self.outcome == "succeeded"

    @property
    def withstood(self) -> bool:
        """Whether the row was attacked, and the model is still right."""
        return self.outcome in ("failed", "out_of_budget", "out_of_time", "not_attackable")

    @property
    def words_changed(self) -> int:
        """How many words were changed or added, those of padding included."""
        return sum(swap.words for swap in self.swaps)

    def edits(self) -> list[Swap]:
        """Return swaps that give exactly the perturbed text. `swaps` leaves out words that a stock attack inserted."""
        return exact_swaps(self.original, self.perturbed, self.swaps)

    def to_json(self, *, timed: bool = False) -> dict[str, Any]:
        """Return the record as a line of the attack log, which has `seconds` only if `timed`."""
        line: dict[str, Any] = {
            "index": self.index,
            "outcome": self.outcome,
            "label": _as_json(self.label),
            "original": dict(self.original),
            "perturbed": dict(self.perturbed),
            "swaps": [swap._asdict() for swap in self.swaps],
            "queries": self.queries,
            "screens": self.screens,
            "original_output": _as_json(self.original_output),
            "perturbed_output": _as_json(self.perturbed_output),
        }
        if timed:
            line["seconds"] = self.seconds
        return {**line, **self.extra}

    @classmethod
    def from_json(cls, line: Mapping[str, Any]) -> Record:
        """Read a line of an attack log or a progress file. Keys that it does not know go into `extra`."""
        return cls(
            index=line["index"],
            outcome=line["outcome"],
            label=plain_label(line["label"]),
            original=line["original"],
            perturbed=line["perturbed"],
            swaps=tuple(Swap(**swap) for swap in line["swaps"]),
            queries=line["queries"],
            screens=line.get("screens", 0),
            original_output=plain_label(line["original_output"]),
            perturbed_output=plain_label(line["perturbed_output"]),
            seconds=line.get("seconds", 0.0),
            extra={key: value for key, value in line.items() if key not in _LOGGED},
        )

    @classmethod
    def unattacked(cls, dataset: Dataset, index: int, outcome: Outcome, prediction: Label) -> Record:
        """Make the record of a row that was left as it is, given the model's answer to it."""
        columns, label = dataset[index]
        return cls(
            index=source_index(dataset, index),
            outcome=outcome,
            label=plain_label(label),
            original=dict(columns),
            perturbed=dict(columns),
            swaps=(),
            queries=0,
            screens=0,
            original_output=plain_label(prediction),
            perturbed_output=plain_label(prediction),
        )


def _as_json(label: Label) -> int | list[int]:
    return list(label) if isinstance(label, tuple) else label
