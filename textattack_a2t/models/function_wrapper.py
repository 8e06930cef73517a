"""TextAttack's view of a model that is only a function from texts to scores."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.data.labels import Classes
from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError

Predict = Callable[[list[Input]], np.ndarray]


@dataclass(eq=False, repr=False)
class FunctionWrapper(ModelWrapper):
    """A function whose classes and kind of scores are known. Every kind of model without gradients becomes one."""

    model: Any  # The object behind the function. TextAttack expects this attribute.
    predict: Predict  # From texts to [texts, classes] scores.
    classes: Classes
    gives_probabilities: bool = True  # If not, it gives logits.
    inner: Victim | None = None  # A model behind the function, whose gradients rank the words.
    predict_again: Predict | None = None  # Where `predict` may answer from a store, this never does.
    confirmations: int = 0  # How many more times the model is asked about a success.
    metered: bool = False  # Whether each text costs the same, however short it is.
    rejects_texts: bool = False  # Whether a row of NaN stands for a text that the model would not score.
    _original: Input | None = None

    @property
    def multi_label(self) -> bool:
        """Whether each score is about one label alone."""
        return self.classes.multi_label

    def score(self, texts: list[Input]) -> np.ndarray:
        """Return [texts, classes] scores."""
        return np.asarray(self.predict(texts), dtype=float)

    def score_again(self, texts: list[Input]) -> np.ndarray:
        """Return new scores from the model itself, and never any that were stored."""
        return np.asarray((self.predict_again or self.predict)(texts), dtype=float)

    def __call__(self, texts: Sequence[Input]) -> np.ndarray:
        """Return the scores for one of TextAttack's own searches."""
        scores = self.score(list(texts))
        rejected = np.isnan(scores).any(1)
        if self.rejects_texts and rejected.any():
            scores[rejected] = self._scores_of_original()
        if self.gives_probabilities and not self.multi_label:
            # TextAttack takes rows that miss 1 by a millionth for logits, and would apply a softmax to them.
            return scores / scores.sum(1, keepdims=True)
        return scores

    @contextmanager
    def attacking(self, original: Input) -> Iterator[None]:
        """Within this block, a rejected text gets the scores of the row under attack, so that a search passes it by."""
        self._original = original
        try:
            yield
        finally:
            self._original = None

    def _scores_of_original(self) -> np.ndarray:
        scores = None if self._original is None else self.score([self._original])[0]
        if scores is None or np.isnan(scores).any():
            raise A2TError("The service will not score a row's own text. Shorten the text, or leave the row out.")
        return scores
