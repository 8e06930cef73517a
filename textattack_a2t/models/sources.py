"""Any model that a command or a call is given, as a wrapper."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper

from textattack_a2t.assets.python_files import is_python, python_value
from textattack_a2t.data.cells import key_of, whole_of
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.labels import UNLABELLED, names_in
from textattack_a2t.data.table import Table
from textattack_a2t.engine.victims.function import single
from textattack_a2t.engine.victims.transformer import is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.keys import is_url
from textattack_a2t.models import classifiers
from textattack_a2t.models.wrappers import Remote, Served, Task
from textattack_a2t.options.serving import Serving

SAMPLED = 256  # Rows on which a model that gives only labels shows which it has.


def task_of(table: Table, columns: Columns, names: Any) -> Task:
    cells = table.columns.get(columns.label, ())
    labels = {key_of(c): str(c) for c in cells if isinstance(c, str | int) and whole_of(c) != UNLABELLED}
    rows = list(zip(*(table.columns[column] for column in columns.inputs), strict=True))
    sample = list(map(single, rows[:: 1 + len(rows) // SAMPLED]))
    return Task(len(columns.inputs) > 1, names_in(table, columns.label, names), list(labels.values()), sample)


def is_stored(model: Any) -> bool:
    """Whether it is a hub id or a folder."""
    return isinstance(model, str | Path) and not is_url(model) and not is_python(str(model))


def is_with_tokenizer(model: Any) -> bool:
    return isinstance(model, tuple | list) and len(model) == 2 and is_transformer(*model)


def wrapper_of(model: Any, task: Task, serving: Serving, flag: str) -> ModelWrapper:
    name = getattr(model, "__name__", type(model).__name__)
    if is_url(model):
        return Remote(model, task, serving)
    if is_stored(model):
        model = classifiers.load_wrapper(model, flag)
    elif isinstance(model, str | Path):
        name, model = str(model), python_value(str(model), "model")
    if type(model) is transformers.TextClassificationPipeline and _is_just_its_model(model):
        model = model.model, model.tokenizer
    if is_with_tokenizer(model):
        model = (PyTorchModelWrapper if hasattr(model[0], "peft_config") else HuggingFaceModelWrapper)(*model)
    if isinstance(model, ModelWrapper):
        if serving.multi_label:
            model = copy.copy(model)
            model.multi_label = True
        return model
    if isinstance(model, transformers.Pipeline):
        model = _Pipeline(model)
    elif hasattr(model, "predict") and hasattr(model, "fit"):
        model = _Estimator(model)
    elif isinstance(model, transformers.PreTrainedModel):
        raise A2TError(f"{name} is a model without its tokenizer. Give both, as (model, tokenizer).")
    if not callable(model):
        raise A2TError(
            f"The model is a {type(model).__name__}. Give a function from texts to scores, a scikit-learn estimator, "
            "a transformers pipeline, (model, tokenizer) or a TextAttack wrapper."
        )
    return Served(model, torch.no_grad()(model.__call__), name, task, serving)


def _is_just_its_model(pipeline: Any) -> bool:
    """If so, the model is attacked in its place, with gradients and in our batches."""
    reading = {**pipeline._preprocess_params}.keys() - {"truncation", "padding"}
    return not reading and not pipeline._postprocess_params.get("function_to_apply")


class _Pipeline:
    def __init__(self, pipeline: Any) -> None:
        if not isinstance(pipeline, transformers.TextClassificationPipeline):
            raise A2TError(
                f"The pipeline's task is {pipeline.task!r}. Give one for text-classification, or a function."
            )
        self._pipeline = pipeline
        self.label_names = [name for _, name in sorted(pipeline.model.config.id2label.items())]

    def __call__(self, texts: list[Any]) -> Any:
        inputs = [text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in texts]
        return self._pipeline(inputs, top_k=None, truncation=True)


class _Estimator:
    """scikit-learn's, by the finest scores that it has."""

    def __init__(self, estimator: Any) -> None:
        if (classes := getattr(estimator, "classes_", None)) is None:
            raise A2TError(f"The {type(estimator).__name__} has no classes_. Give a classifier that has been fitted.")
        last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
        self.multi_label = isinstance(classes, list) or getattr(last, "multilabel_", False)
        # The best score is not the answer where pairs of classes vote, or the estimator has a threshold of its own.
        voting = hasattr(last, "decision_function_shape") and len(classes) > 2
        finest = (
            ()
            if voting or "Threshold" in type(last).__name__
            else ("decision_function",)
            if hasattr(last, "support_")
            else _SCORES
        )
        self._method = next((method for method in finest if hasattr(estimator, method)), "predict")
        self.outputs = "logits" if self._method == "decision_function" else "probabilities"
        self._estimator, self._classes = estimator, classes
        if not isinstance(classes, list) and list(classes) != list(range(len(classes))):
            self.label_names = list(map(str, classes))

    def __call__(self, texts: list[Any]) -> np.ndarray:
        scores = getattr(self._estimator, self._method)(texts)
        if isinstance(scores, list):  # One array for each label.
            return np.stack([its[:, -1] for its in scores], 1)
        if self._method == "predict" and not self.multi_label:
            return (scores[:, None] == self._classes).astype(float)
        return np.stack([0 * scores, scores], 1) if scores.ndim == 1 else scores.astype(float)


_SCORES = ("predict_proba", "decision_function")
