"""A model that is given as a function from a list of texts to an entry for each."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lru import LRU

from textattack_a2t.data.labels import Classes
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models import noise
from textattack_a2t.models.function_wrapper import FunctionWrapper, Predict
from textattack_a2t.models.identity import Identity
from textattack_a2t.models.model import Model
from textattack_a2t.models.reader import ReplyReader, Speaker
from textattack_a2t.models.replies import entries_of
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.options.flags import given
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.storage import hash_of

Function = Callable[[list[Input]], Any]
_REMEMBERED_TEXTS = 2**17


def load_function(function: Function, name: str, options: ModelOptions, task: Task) -> Model:
    """Return a user's function as a model. It may have the attributes `outputs`, `multi_label` and `label_names`."""
    own = Stated.by(function)
    stated = Stated(options.scores or own.scale, given(options.multi_label, own.multi_label), own.names)
    return read_function(function, name, stated, task)


def read_function(function: Function, name: str, stated: Stated, task: Task) -> Model:
    """Probe a function to learn what is not stated about its replies, and return it as a model."""

    def ask(texts: list[Input]) -> list[Any]:
        return _entries(function, name, texts)

    def score(texts: list[Input]) -> np.ndarray:
        return reader.rows(ask(texts))

    first = [entry for _ in range(noise.PROBE_ROUNDS) for entry in ask(task.probes)]
    reader = ReplyReader(Speaker(name), stated, task, first, lambda: ask(list(task.sample)))
    probed = reader.rows(first)
    confirmations = noise.confirmations_needed(name, reader, probed, task, score)
    wrapper = FunctionWrapper(
        function, score, reader.classes, reader.scale.gives_probabilities, confirmations=confirmations
    )
    identity = probed_identity(name, reader, probed, confirmations)
    return Model(wrapper, name, "function", reader.classes, lambda: identity)


def probed_identity(name: str, reader: ReplyReader, probed: np.ndarray, confirmations: int) -> Identity:
    """Return the identity of a model that is known only by its name, its classes and its scores for the probes."""
    scores = None if noise.is_noisy(confirmations) else reader.scale.probabilities(probed).round(3).tolist()
    return Identity(hash_of([name, reader.classes, scores]), lasting=False)


def model_from_probabilities(predict: Predict, classes: Classes, *, name: str) -> Model:
    """Return a function of ours as a model, without probing it. It gives [texts, classes] probabilities."""
    identity = Identity(hash_of([name, classes]), lasting=False)
    return Model(FunctionWrapper(predict, predict, classes), name, "function", classes, lambda: identity)


def model_in_front_of(
    inner: Model, transform: Callable[[Predict], Predict], *, name: str, digest: str, gradients: bool = True
) -> Model:
    """Return a model that answers through `inner`, such as a shield with a model behind it.

    Args:
        inner: The model behind. The new one has its classes, and its account if it is a service.
        transform: Takes a function from texts to `inner`'s probabilities, and returns a function of the same shape.
        name: A name that is safe to show.
        digest: A hash of what `transform` does, for the new model's identity.
        gradients: Whether `inner`'s gradients, if it has any, rank the words.
    """
    victim = inner.victim
    predict = inner.probabilities if noise.is_noisy(victim.confirmations) else _remembering(inner.probabilities)
    wrapper = FunctionWrapper(
        inner.wrapper.model,
        transform(predict),
        inner.classes._replace(multi_label=victim.multi_label),
        inner=victim if gradients and victim.has_gradients else None,
        metered=victim.metered,
        confirmations=victim.confirmations,
        rejects_texts=victim.rejects_texts,
    )
    if victim.confirmations:
        wrapper.predict_again = transform(inner.probabilities_again)

    def identify() -> Identity:
        return inner.identity._replace(digest=hash_of([inner.identity.digest, digest]))

    return replace(inner, wrapper=wrapper, name=name, kind="function", identify=identify, can_train=False)


def _remembering(predict: Predict) -> Predict:
    """Return `predict` with a cache. A shield turns many of an attack's candidates into the same few texts."""
    known: LRU[Input, np.ndarray] = LRU(_REMEMBERED_TEXTS)

    def remembered(texts: list[Input]) -> np.ndarray:
        rows = {text: known[text] for text in texts if text in known}
        new = [text for text in dict.fromkeys(texts) if text not in rows]
        if new:
            rows.update(zip(new, predict(new), strict=True))
            known.update(rows)
        return np.array([rows[text] for text in texts])

    return remembered


def _entries(function: Function, name: str, texts: list[Input]) -> list[Any]:
    """Call a function, and return its entry for each text."""
    if not texts:
        return []
    try:
        with torch.no_grad():
            reply = function(list(texts))
            entries = entries_of(reply)
    except A2TError:
        raise
    except Exception as error:
        raise A2TError(
            f"{name} raises {type(error).__name__}: {brief(error)}. It must take a list of texts, and return an entry "
            "for each."
        ) from error
    if entries is None:
        raise A2TError(f"{name} returns {reply!r:.120} for {len(texts)} texts. Give a list with an entry for each.")
    if len(entries) != len(texts):
        raise A2TError(f"{name} returns {len(entries)} entries for {len(texts)} texts. Give one for each.")
    return entries
