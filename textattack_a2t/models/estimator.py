"""A scikit-learn classifier that takes texts, such as a pipeline that begins with a vectorizer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np

from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.function import read_function
from textattack_a2t.models.model import Model
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.options.serving import ModelOptions

Features = Callable[[list[Input]], Any]
_SCORING_METHODS = ("predict_proba", "decision_function")
_NARROW = 1e-4  # The lead that the predicted class is given where the scores favour another.


@runtime_checkable
class Estimator(Protocol):
    """Any object with scikit-learn's interface."""

    fit: Any
    predict: Any


def is_fitted(estimator: object) -> bool:
    """Return whether an estimator is a classifier that has been fitted."""
    return hasattr(estimator, "classes_")


def load_estimator(
    estimator: Any,
    name: str,
    options: ModelOptions,
    task: Task,
    *,
    features: Features = list,
    names: Sequence[str] | None = None,
) -> Model:
    """Return an estimator as a model whose answers are always those of its own `predict`.

    For one that is only a model's head, `features` turns texts into its input, and `names` name its numbered classes.
    """
    scorer = _EstimatorScorer(estimator, name, features, [*task.probes, *task.sample])
    stated = Stated(scorer.scale, scorer.multi_label or options.multi_label, scorer.class_names(names))
    return replace(read_function(scorer, name, stated, task), kind="estimator")


class _EstimatorScorer:
    """Gives an estimator's finest scores that agree with `predict`, which has the last word on every text.

    They may disagree: it may have a threshold of its own, or let pairs of classes vote.
    """

    def __init__(self, estimator: Any, name: str, features: Features, texts: list[Input]) -> None:
        self._estimator = estimator
        self._features = features
        if not is_fitted(estimator):
            raise A2TError(f"{name} has no classes_. Give a classifier that has been fitted.")
        self._classes = estimator.classes_
        inputs = features(texts)
        try:
            answers = _dense(estimator.predict(inputs))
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
        self._method = next((method for method in methods if self._agrees(method, inputs, predicted)), None)
        self.scale = "logits" if self._method == "decision_function" else "probabilities"

    def class_names(self, of_numbers: Sequence[str] | None) -> Sequence[str] | None:
        """Return the classes' own names. If they are just the numbers from 0 up, return `of_numbers`."""
        if isinstance(self._classes, list) or list(self._classes) == list(range(len(self._classes))):
            return of_numbers
        return list(map(str, self._classes))

    def __call__(self, texts: list[Input]) -> np.ndarray:
        inputs = self._features(texts)
        predicted = self._as_marks(_dense(self._estimator.predict(inputs)))
        if self._method is None:
            return predicted.astype(float)
        scores = self._scores(self._method, inputs)
        if self.multi_label:
            boundary = _boundary(self._method)
            narrow = boundary + np.where(predicted, _NARROW, -_NARROW)
            return np.where((scores >= boundary) == predicted, scores, narrow)
        for row, answer in zip(scores, predicted.argmax(1), strict=True):
            if row.argmax() != answer:
                _put_ahead(row, answer)
        return scores

    def _as_marks(self, answers: np.ndarray) -> np.ndarray:
        """Return `predict`'s answers as [texts, classes] booleans."""
        return answers.astype(bool) if self.multi_label else answers[:, None] == np.asarray(self._classes)

    def _scores(self, method: str, inputs: Any) -> np.ndarray:
        """Return a scoring method's result as [texts, classes]."""
        scores = getattr(self._estimator, method)(inputs)
        if isinstance(scores, list):  # An array for each label.
            return np.stack([of_label[:, -1] for of_label in scores], axis=1)
        scores = _dense(scores).astype(float)
        return np.stack([np.zeros_like(scores), scores], axis=1) if scores.ndim == 1 else scores

    def _agrees(self, method: str, inputs: Any, predicted: np.ndarray) -> bool:
        """Return whether a scoring method favours the predicted classes on these inputs, ties aside."""
        scores = self._scores(method, inputs)
        if scores.shape != predicted.shape:
            return False
        if self.multi_label:
            excess = scores - _boundary(method)
            return bool((np.where(predicted, excess, -excess) > -_NARROW).all())
        return bool((scores[predicted] > scores.max(1) - _NARROW).all())


def _put_ahead(row: np.ndarray, answer: int) -> None:
    """Change a row of scores in place, so that one class narrowly leads and the sum stays the same."""
    for rival in np.argsort(-row):
        if rival != answer and row[rival] >= row[answer]:
            middle = (row[answer] + row[rival]) / 2
            row[answer] = middle + _NARROW
            row[rival] = middle - _NARROW


def _boundary(method: str) -> float:
    """Return the score at which a label of a multi-label estimator holds."""
    return 0.0 if method == "decision_function" else 0.5


def _dense(array: Any) -> np.ndarray:
    from scipy.sparse import issparse

    return array.toarray() if issparse(array) else np.asarray(array)
