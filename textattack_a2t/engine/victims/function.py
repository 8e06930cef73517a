"""Any function from a list of texts to rows of scores."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim
from textattack_a2t.engine.victims.torch_model import Differentiable
from textattack_a2t.errors import A2TError

Input = str | Columns  # What a user's function is given for a row: its text, or its pair of texts.
_TINY = 1e-300  # Stands for a probability of 0, whose logarithm is not finite.


def single(columns: Columns) -> Input:
    """Return a row as a user's function takes it: a string if it has one column, and otherwise the tuple."""
    return columns[0] if len(columns) == 1 else columns


class Scorer(Protocol):
    """Something that scores texts, and knows what its scores are."""

    @property
    def multi_label(self) -> bool:
        """Whether each score is about one label alone."""

    @property
    def gives_probabilities(self) -> bool:
        """Whether the scores are probabilities. If not, they are logits."""

    def score(self, texts: list[Input]) -> np.ndarray:
        """Return [texts, classes] scores."""

    def score_again(self, texts: list[Input]) -> np.ndarray:
        """Return new scores from the model itself, and never any that were stored."""


class FunctionVictim(Victim):
    """A victim whose answers come from a scorer. `inner`, a model behind the scorer, gives any gradients."""

    def __init__(self, scorer: Scorer, batch_size: int, inner: Victim) -> None:
        self._scorer = scorer
        self._batch_size = batch_size
        self._inner = inner
        self.runtime = inner.runtime
        self.has_gradients = inner.has_gradients
        self.multi_label = scorer.multi_label

    def predict(self, rows: list[Columns]) -> np.ndarray:
        """Return [rows, classes] logits. A text that a service rejects gets a row of NaN."""
        return self._logits(rows, self._scorer.score)

    def predict_again(self, rows: list[Columns]) -> np.ndarray:
        """Return logits as `predict` does, but never from answers that were stored."""
        return self._logits(rows, self._scorer.score_again)

    def logits_of(self, rows: Sequence[Columns], titles: Sequence[str]) -> np.ndarray:
        """Return the logits of whole texts. `titles` name the rows in an error."""
        if not self.rejects_texts:
            return super().logits_of(rows, titles)
        logits = self.predict(list(rows))
        rejected = np.flatnonzero(np.isnan(logits).any(1))
        if len(rejected):
            others = f", nor {len(rejected) - 1} more" if len(rejected) > 1 else ""
            raise A2TError(
                f"{titles[rejected[0]]}: the service will not score this text, {rows[rejected[0]][-1]!r:.60}{others}. "
                "Shorten it, or leave the row out."
            )
        return logits

    def gives_no_scores(self, logits: np.ndarray) -> bool:
        """Return whether one text's logits came from probabilities of just 0 and 1."""
        if isinstance(self._inner, Differentiable):  # A torch model's outputs may be 0 and 1 by chance.
            return False
        return self._scorer.gives_probabilities and bool(np.isin(abs(logits), (0, -np.log(_TINY))).all())

    def align(self, text: Text) -> list[list[int]]:
        """Return each word's token positions in the inner model."""
        return self._inner.align(text)

    def importance(self, questions: list[GradientRequest]) -> list[np.ndarray]:
        """Return each word's importance, by the inner model's gradients."""
        return self._inner.importance(questions)

    def _logits(self, rows: list[Columns], score: Callable[[list[Input]], np.ndarray]) -> np.ndarray:
        """Score the rows in batches of similar length, and turn probabilities into logits."""
        order = sorted(range(len(rows)), key=lambda index: sum(map(len, rows[index])))
        texts = [single(rows[index]) for index in order]
        with self.runtime.evaluating():
            starts = range(0, len(texts), self._batch_size)
            batches = [score(texts[start : start + self._batch_size]) for start in starts]
        scores = np.concatenate(batches)[np.argsort(order)]
        if not self._scorer.gives_probabilities:
            return scores
        logits = np.log(np.maximum(scores, _TINY))
        if self.multi_label:
            logits -= np.log(np.maximum(1 - scores, _TINY))
        return logits
