"""Models under attack. A new kind needs only `predict`, and says what more it can do."""

import copy
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.frozen import Context
from textattack_a2t.engine.runtime.logits import MarginGradient
from textattack_a2t.engine.scheduler import Later, now
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.errors import A2TError


class GradientRequest(NamedTuple):
    """A text, and the words in it to rank by the gradient of a goal's margin."""

    columns: Columns
    gradient: MarginGradient
    words: Sequence[Sequence[int]]  # Each word's token positions.


class Victim:
    """A classifier as the engine sees it. Methods that take a list are batched across rows by the scheduler."""

    runtime = Runtime(None)
    has_gradients = False  # If so, it has `align` and `importance`.
    multi_label = False  # If so, each logit is one label's log-odds.
    metered = False  # If so, a text costs the same however short it is, and every one counts against the budget.
    rejects_texts = False  # If so, a row of NaN stands for a text that a service would not score.
    confirmations = 0  # How many more times it is asked about a success, since its answers may vary.

    @property
    def freezes(self) -> bool:
        """Whether it has `freeze` and `estimate`."""
        return False

    def predict(self, rows: list[Columns]) -> np.ndarray | Later[np.ndarray]:
        """Return logits or log-probabilities, [rows, classes], in float64."""
        raise NotImplementedError

    def predict_again(self, rows: list[Columns]) -> np.ndarray | Later[np.ndarray]:
        """Like `predict`, but never from answers that were stored."""
        return self.predict(rows)

    def logits_of(self, rows: Sequence[Columns], titles: Sequence[str]) -> np.ndarray:
        """Return the logits of texts of any length, outside a search. `titles` name the rows in an error."""
        logits = now(self.predict([self.clip(row) for row in rows]))
        broken = np.flatnonzero(~np.isfinite(logits).all(1))
        if len(broken):
            raise A2TError(f"{titles[broken[0]]}: the outputs are NaN or infinite. Check the weights, or use float32.")
        return logits

    def probabilities(self, rows: list[Columns]) -> np.ndarray:
        """Return the probability of each class or label, [rows, classes]."""
        return Decision(self.multi_label).probabilities(now(self.predict(rows)))

    def gives_no_scores(self, logits: np.ndarray) -> bool:
        """Whether one text's logits stand for a label only, with no confidence."""
        return False

    def as_read(self, rows: list[Columns]) -> Sequence[Hashable]:
        """Return a key for each text, which is the same for texts that the model cannot tell apart."""
        return rows

    def clip(self, columns: Columns) -> Columns:
        """Cut off the end of each column where it has no effect on the model, whatever is edited before it."""
        return columns

    def approximate(self) -> "Victim":
        """Return the same model in low precision, or raise `precision.Unavailable`."""
        victim = copy.copy(self)
        victim.runtime = self.runtime.approximate()
        return victim

    def align(self, text: Text) -> list[list[int]]:
        """Return each word's token positions. A word that the model does not read has none."""
        raise NotImplementedError

    def read(self, row: Row) -> list[list[int]]:
        """Like `align`, and also record in the row which of its words the model does not read."""
        tokens = self.align(row.text)
        row.unread = frozenset(index for index, its_tokens in enumerate(tokens) if not its_tokens)
        return tokens

    def importance(self, requests: list[GradientRequest]) -> list[np.ndarray]:
        """Return the importance, by equation 2 of the paper, of each word in each request."""
        raise NotImplementedError

    def freeze(self, asked: list[tuple[Columns, MarginGradient]]) -> list[Context]:
        """Return each text's frozen context, for the margin whose gradient is given with it."""
        raise NotImplementedError

    def estimate(
        self, asked: list[tuple[Context, Columns, list[Columns]]]
    ) -> list[np.ndarray] | Later[list[np.ndarray]]:
        """Estimate what some edits would each add to a text's margin.

        Each item is a context, the text that it was frozen on, and texts that differ from that in one place.
        """
        raise NotImplementedError
