"""A scikit-learn classifier that takes texts, such as a pipeline that begins with a vectorizer."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.function import read_function
from textattack_a2t.models.model import Model
from textattack_a2t.models.reader import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.options.serving import ModelOptions

_SCORING_METHODS = ("predict_proba", "decision_function")
_NARROW = 1e-4  # The lead that the predicted class is given where the scores favour another.


def is_estimator(source: object) -> bool:
    """Return whether an object has scikit-learn's interface."""
    return hasattr(source, "predict") and hasattr(source, "fit")


def load_estimator(estimator: Any, name: str, options: ModelOptions, task: Task) -> Model:
    """Return an estimator as a model whose answers are always those of its own `predict`."""
    scorer = _EstimatorScorer(estimator, name, [*task.probes, *task.sample])
    stated = Stated(scorer.scale, scorer.multi_label or options.multi_label, scorer.names)
    return replace(read_function(scorer, name, stated, task), kind="estimator")


class _EstimatorScorer:
    """Gives an estimator's finest scores that agree with `predict`, which has the last word on every text.

    They may disagree: it may have a threshold of its own, or let pairs of classes vote.
    """

    def __init__(self, estimator: Any, name: str, texts: list[Input]) -> None:
        self._estimator = estimator
        self._classes = getattr(estimator, "classes_", None)
        if self._classes is None:
            raise A2TError(f"{name} has no classes_. Give a classifier that has been fitted.")
        try:
            answers = _dense(estimator.predict(texts))
        except Exception as error:
            raise A2TError(
                f"{name} cannot predict from texts: {brief(error)}. Give the whole pipeline, with its vectorizer, or a "
                "function from a list of texts to their scores."
            ) from error
        self.multi_label = answers.ndim == 2
        if self.multi_label and not np.isin(answers, (0, 1)).all():
            raise A2TError(f"{name} predicts several outputs that are not 0 or 1. Give a function that picks one.")
        predicted = self._as_marks(answers)
        methods = (method for method in _SCORING_METHODS if hasattr(estimator, method))
        self._method = next((method for method in methods if self._agrees(method, texts, predicted)), None)
        self.scale = "logits" if self._method == "decision_function" else "probabilities"

    @property
    def names(self) -> list[str] | None:
        """The classes' names, or None if they are just the numbers from 0 up."""
        if isinstance(self._classes, list) or list(self._classes) == list(range(len(self._classes))):
            return None
        return list(map(str, self._classes))

    def __call__(self, texts: list[Input]) -> np.ndarray:
        predicted = self._as_marks(_dense(self._estimator.predict(texts)))
        if self._method is None:
            return predicted.astype(float)
        scores = self._scores(self._method, texts)
        if self.multi_label:
            boundary = _boundary(self._method)
            narrow = boundary + np.where(predicted, _NARROW, -_NARROW)
            return np.where((scores >= boundary) == predicted, scores, narrow)
        for row, answer in zip(scores, predicted.argmax(1), strict=True):
            while row.argmax() != answer:
                rival = row.argmax()
                middle = (row[answer] + row[rival]) / 2
                row[answer] = middle + _NARROW
                row[rival] = middle - _NARROW
        return scores

    def _as_marks(self, answers: np.ndarray) -> np.ndarray:
        """Return `predict`'s answers as [texts, classes] booleans."""
        return answers.astype(bool) if self.multi_label else answers[:, None] == np.asarray(self._classes)

    def _scores(self, method: str, texts: list[Input]) -> np.ndarray:
        """Return a scoring method's result as [texts, classes]."""
        scores = getattr(self._estimator, method)(texts)
        if isinstance(scores, list):  # An array for each label.
            return np.stack([of_label[:, -1] for of_label in scores], axis=1)
        scores = _dense(scores).astype(float)
        return np.stack([np.zeros_like(scores), scores], axis=1) if scores.ndim == 1 else scores

    def _agrees(self, method: str, texts: list[Input], predicted: np.ndarray) -> bool:
        """Return whether a scoring method favours the predicted classes on these texts, ties aside."""
        scores = self._scores(method, texts)
        if scores.shape != predicted.shape:
            return False
        if self.multi_label:
            excess = scores - _boundary(method)
            return bool((np.where(predicted, excess, -excess) > -_NARROW).all())
        return bool((scores[predicted] > scores.max(1) - _NARROW).all())


def _boundary(method: str) -> float:
    """Return the score at which a label of a multi-label estimator holds."""
    return 0.0 if method == "decision_function" else 0.5


def _dense(array: Any) -> np.ndarray:
    return array.toarray() if issparse(array) else np.asarray(array)
