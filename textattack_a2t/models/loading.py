"""The one way in for every kind of model."""

from pathlib import Path
from typing import Any

import transformers
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.assets.python_files import is_python, python_value
from textattack_a2t.errors import A2TError
from textattack_a2t.keys import is_url
from textattack_a2t.models.estimator import is_estimator, load_estimator
from textattack_a2t.models.folder import load_folder
from textattack_a2t.models.function import load_function
from textattack_a2t.models.model import Model
from textattack_a2t.models.pipeline import load_pipeline
from textattack_a2t.models.service import load_service
from textattack_a2t.models.task import Task
from textattack_a2t.models.wrapper import is_with_tokenizer, load_wrapper_object, wrapped
from textattack_a2t.options.attack import Options
from textattack_a2t.options.serving import ModelOptions


def load_model(
    source: Any,
    options: ModelOptions | None = None,
    task: Task | None = None,
    *,
    flag: str = "model",
    untrained_head: bool = False,
) -> Model:
    """Return any model that a user may give, ready to be attacked.

    Args:
        source: A hub id, a folder, a file or a URL; a function from a list of texts to their scores; a scikit-learn
            estimator; a transformers pipeline; a SetFit model; `(model, tokenizer)`; a TextAttack wrapper; or a
            `Model`, which is returned as it is.
        options: What the user states about its scores, and how a service is reached.
        task: What the data says about its classes. `Task.of(rows)` makes one.
        flag: The flag or argument that named it, for error messages.
        untrained_head: Accept a bare encoder, which is given a random head. Only a caller that trains it may.
    """
    if isinstance(source, Model):
        return source
    options = options or ModelOptions()
    task = task or Task()
    if is_url(source):
        return load_service(source, options, task)
    with Options.of(trust_remote_code=options.trust_remote_code).as_defaults():
        if not isinstance(source, str | Path):
            return _load_object(source, options, task, untrained_head)
        if is_python(str(source)):
            model = _load_object(python_value(str(source), "model"), options, task, untrained_head, name=str(source))
            model.name = str(source)
            return model
        return load_folder(source, options, flag, untrained_head=untrained_head)


def is_stored(source: object) -> bool:
    """Return whether a source names saved weights, which can be dropped from memory and loaded again."""
    return isinstance(source, str | Path) and not is_url(source) and not is_python(str(source))


def _load_object(source: Any, options: ModelOptions, task: Task, untrained_head: bool, name: str = "") -> Model:
    """Return a Python object as a model, by its kind."""
    name = name or getattr(source, "__name__", type(source).__name__)
    if is_with_tokenizer(source):
        source = wrapped(*source)
    if isinstance(source, ModelWrapper):
        return load_wrapper_object(source, options, untrained_head=untrained_head)
    if isinstance(source, transformers.Pipeline):
        return load_pipeline(source, options, task, untrained_head=untrained_head)
    if is_estimator(source):
        return load_estimator(source, name, options, task)
    if isinstance(source, transformers.PreTrainedModel):
        raise A2TError(f"{name} is a model without its tokenizer. Give both, as (model, tokenizer).")
    if callable(source):
        return load_function(source, name, options, task)
    raise A2TError(
        f"The model is a {type(source).__name__}. Give a function from texts to scores, a scikit-learn estimator, "
        "a transformers pipeline, (model, tokenizer) or a TextAttack wrapper."
    )
