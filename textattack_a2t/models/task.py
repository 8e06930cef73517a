"""What the data says about the model that it is for."""

from collections.abc import Sequence
from typing import NamedTuple

from textattack_a2t.data.rows import Rows
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.function import Input, single

SAMPLE_SIZE = 256
_PROBES = ("What a wonderful day, thank you!", "This is awful, and I hate it.", "Where is my card?", "Win cash now")


class Task(NamedTuple):
    """What is known from the data before a model is loaded. A function or a service is read with its help."""

    pairs: bool = False  # Whether a row has two texts.
    names: Sequence[str] | None = None  # The classes in order, if the user or the data lists them.
    labels: Sequence[str] = ()  # The labels that occur in the rows.
    sample: Sequence[Input] = ()  # Some of the texts, for when the probes leave a doubt.

    @classmethod
    def of(cls, rows: Rows) -> "Task":
        """Return the task that these rows set."""
        return cls(len(rows.input_columns) > 1, rows.label_names, rows.distinct_labels, _sample(rows.texts))

    @property
    def probes(self) -> list[Input]:
        """Four fixed texts, or pairs of them, whose replies show how a model answers. Stored answers rely on them."""
        if self.pairs:
            return list(zip(_PROBES, reversed(_PROBES), strict=True))
        return list(_PROBES)


def _sample(texts: Sequence[Columns]) -> list[Input]:
    """Return at most `SAMPLE_SIZE` texts, evenly spread over the rows."""
    step = 1 + len(texts) // SAMPLE_SIZE
    return [single(columns) for columns in texts[::step]]
