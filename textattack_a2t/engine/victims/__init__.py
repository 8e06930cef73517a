"""Models under attack. A new kind needs only `predict`, and says what more it can do."""

import copy
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.frozen import Context, MarginGradient
from textattack_a2t.engine.scheduler import Later, now
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.errors import A2TError


class GradientRequest(NamedTuple):
    """Whose importance is asked for."""

    columns: Columns
    gradient: Callable[[np.ndarray], np.ndarray]  # From the text's logits to the margin's gradient at them.
    words: Sequence[Sequence[int]]  # Each word's token positions.


class Victim:
    runtime = Runtime(None)
    has_gradients = False  # If so, it has `align` and `importance`.
    freezes = False  # If so, it has `freeze` and `estimate`.
    multi_label = False  # If so, each logit is one label's log-odds.
    metered = False  # If so, a text costs the same however short it is, and every one counts against the budget.

    def predict(self, rows: list[Columns]) -> np.ndarray | Later[np.ndarray]:
        """Logits or log-probabilities, [rows, classes], in float64."""
        raise NotImplementedError

    def logits_of(self, rows: Sequence[Columns], titles: Sequence[str]) -> np.ndarray:
        """At once, for whole texts, which `titles` name in an error."""
        logits = now(self.predict([self.clip(row) for row in rows]))
        if len(broken := np.flatnonzero(~np.isfinite(logits).all(1))):
            raise A2TError(f"{titles[broken[0]]}: the outputs are NaN or infinite. Check the weights, or use float32.")
        return logits

    def probabilities(self, rows: list[Columns]) -> np.ndarray:
        return Decision(self.multi_label).shares(now(self.predict(rows)))

    def gives_no_scores(self, logits: np.ndarray) -> bool:
        """Whether these, for one text, stand for a bare answer."""
        return False

    def as_read(self, rows: list[Columns]) -> Sequence[Hashable]:
        """The same for texts that the model cannot tell apart."""
        return rows

    def clip(self, columns: Columns) -> Columns:
        """A start of each column, such that the rest has no effect on the model, whatever is edited."""
        return columns

    def approximate(self) -> "Victim":
        """The same model in fewer bits."""
        rough = copy.copy(self)
        rough.runtime = self.runtime.approximate()
        return rough

    def align(self, text: Text) -> list[list[int]]:
        """Each word's token positions. A word that the model does not read has none."""
        raise NotImplementedError

    def read(self, row: Row) -> list[list[int]]:
        """As `align`, and tells the row which of its words are not read."""
        tokens = self.align(row.text)
        row.unread = frozenset(index for index, its_tokens in enumerate(tokens) if not its_tokens)
        return tokens

    def importance(self, questions: list[GradientRequest]) -> list[np.ndarray]:
        """Equation 2 for each word asked about."""
        raise NotImplementedError

    def freeze(self, asked: list[tuple[Columns, MarginGradient]]) -> list[Context]:
        raise NotImplementedError

    def estimate(self, asked: list[tuple[Context, Columns, list[Columns]]]) -> list[np.ndarray]:
        """For a frozen text and some that differ from it in one place, what each would add to the margin."""
        raise NotImplementedError
