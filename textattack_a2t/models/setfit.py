"""A SetFit model: a sentence encoder with a small head, as an object, in a folder or on the hub."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from textattack.shared import utils
from transformers.utils import cached_file, has_file

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError
from textattack_a2t.models.estimator import is_fitted, load_estimator
from textattack_a2t.models.function import read_function
from textattack_a2t.models.identity import Identity, files_hash
from textattack_a2t.models.libraries import require_extra, require_trust
from textattack_a2t.models.model import Model
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.options.serving import ModelOptions

_HEAD_FILE = "model_head.pkl"
_STARTING_BIAS = 0.01  # That of SetFit's torch head, before it is trained.


def holds_setfit(location: str) -> bool:
    """Return whether a folder or a hub repository has a SetFit head."""
    if Path(location).exists():
        return Path(location, _HEAD_FILE).is_file()
    with suppress(OSError, ValueError):  # It is no repository that can be reached, which loading it will explain.
        return has_file(location, _HEAD_FILE)
    return False


def load_saved_setfit(location: str, options: ModelOptions, task: Task, flag: str) -> Model:
    """Load a SetFit model onto TextAttack's device."""
    require_trust(f"The head of the SetFit model {location}")
    require_extra(location, "setfit", "setfit")
    with loading("SetFit model", location, flag):
        from setfit import SetFitModel

        setfit = SetFitModel.from_pretrained(location, device=utils.device, **remote_code())
        folder = Path(str(cached_file(location, _HEAD_FILE))).parent
    model = load_setfit(setfit, location, options, task)
    return replace(model, identify=lambda: Identity(files_hash(folder), lasting=True))


def load_setfit(setfit: Any, name: str, options: ModelOptions, task: Task) -> Model:
    """Return a `SetFitModel` as a model."""
    if task.pairs:
        raise A2TError(f"{name} is a SetFit model, which reads one text and not a pair. Name one with --input-columns.")
    if not _is_trained(setfit):
        raise A2TError(f"The head of the SetFit model {name} has not been trained. Train it with SetFit first.")

    def encode(texts: list[Input]) -> Any:
        with keeping_settings(setfit.model_body.tokenizer):
            return setfit.encode(texts, show_progress_bar=False)

    def score(texts: list[Input]) -> np.ndarray:
        return setfit.model_head.predict_proba(encode(texts))

    if setfit.has_differentiable_head:
        multi_label = setfit.model_head.multitarget or options.multi_label
        model = read_function(score, name, Stated("probabilities", multi_label, setfit.labels), task)
    else:
        model = load_estimator(setfit.model_head, name, options, task, features=encode, names=setfit.labels)
    return replace(model, kind="setfit")


def _is_trained(setfit: Any) -> bool:
    """Return whether the head has been fitted or, if it is a torch one, has moved from where it starts."""
    if not setfit.has_differentiable_head:
        return is_fitted(setfit.model_head)
    biases = [weight for name, weight in setfit.model_head.named_parameters() if name.endswith("bias")]
    return not biases or any((bias != _STARTING_BIAS).any() for bias in biases)
