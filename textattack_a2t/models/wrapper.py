"""A model that is given as a TextAttack wrapper, or as a transformers model with its tokenizer."""

import copy
from functools import partial
from typing import Any

import torch
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper
from textattack.shared import logger

from textattack_a2t.assets.checkpoints import check_chat_templates
from textattack_a2t.data.labels import classes_of
from textattack_a2t.engine.victims.transformer import is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.models import classifiers
from textattack_a2t.models.identity import Identity, config_hash, tensors_hash, tokenizer_hash, weights_hash
from textattack_a2t.models.libraries import is_instance
from textattack_a2t.models.model import Model
from textattack_a2t.models.victims import has_stock_call, parts_of
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.storage import hash_of

_HEADS = ("classifier", "score", "classification_head")  # transformers' names for a classifier's last layers.


def is_with_tokenizer(source: object) -> bool:
    """Return whether this is a pair of a transformers model and its tokenizer."""
    return isinstance(source, tuple | list) and len(source) == 2 and is_transformer(*source)


def wrapped(network: Any, tokenizer: Any) -> ModelWrapper:
    """Put a transformers model in TextAttack's wrapper. The usual one refuses a PEFT model, which gets its parent."""
    if is_instance(network, "peft", "PeftModel"):
        return PyTorchModelWrapper(network, tokenizer)
    return HuggingFaceModelWrapper(network, tokenizer)


def load_wrapper_object(wrapper: ModelWrapper, options: ModelOptions, *, untrained_head: bool = False) -> Model:
    """Return a user's wrapper as a model. It stays on its device and in its precision."""
    parts = parts_of(wrapper)
    name = type(wrapper if parts.network is None else parts.network).__name__
    check_chat_templates(parts.tokenizer, name)
    random_head = has_fresh_head(wrapper)
    if random_head and not untrained_head:
        raise untrained(f"The {name}")
    if _head_biases(wrapper) == [] and not untrained_head:
        logger.warning(
            f"The {name} was loaded without a head. Unless you have trained it since, its answers are random."
        )
    return model_of(wrapper, name, options, random_head=random_head)


def model_of(wrapper: ModelWrapper, name: str, options: ModelOptions, *, random_head: bool) -> Model:
    """Describe a wrapper. What the options state about it goes on a copy, so that the user's object is unchanged."""
    stated = {"multi_label": options.multi_label, "outputs": options.scores}
    if any(stated.values()):
        wrapper = copy.copy(wrapper)
        for attribute, value in stated.items():
            if value:
                setattr(wrapper, attribute, value)
    can_train = isinstance(parts_of(wrapper).network, torch.nn.Module)
    identify = partial(_identity, wrapper, random_head)
    return Model(wrapper, name, "wrapper", classes_of(wrapper), identify, can_train=can_train)


def untrained(name: str) -> A2TError:
    """Return the error for a model whose classification head has random weights."""
    return A2TError(
        f"{name} has no trained classification head, so its answers would be random. Give a classifier, or train this "
        "one first with `textattack train` or `textattack harden`."
    )


def has_fresh_head(wrapper: ModelWrapper) -> bool:
    """Return whether a model was loaded from a checkpoint without a head, and has not been trained since.

    transformers starts a new head's biases at exactly zero, and one step of training moves them.
    """
    biases = _head_biases(wrapper) or []
    return bool(biases) and not any(bias.any() for bias in biases)


def _head_biases(wrapper: ModelWrapper) -> list[torch.Tensor] | None:
    """Return the biases of a head that the model's checkpoint lacked, or None if it had one. A decoder's has none."""
    network = parts_of(wrapper).network
    if not isinstance(network, torch.nn.Module) or not has_stock_call(wrapper) or not classifiers.lacks_head(wrapper):
        return None
    head = {name: weight for name, weight in network.named_parameters() if set(name.split(".")) & set(_HEADS)}
    if not head:  # A class of the user's own, whose layers we cannot tell apart.
        return None
    return [weight for name, weight in head.items() if name.endswith("bias") and not weight.is_meta]


def _identity(wrapper: ModelWrapper, random_head: bool) -> Identity:
    """Hash a wrapper's weights, config and tokenizer. That misses a wrapper's own code, and a tokenizer's."""
    parts = parts_of(wrapper)
    weights = weights_hash(wrapper.model)
    trained_weights = weights
    if random_head:  # Each load draws another head, and may draw another pooler.
        body = parts.network.base_model.state_dict()
        trained_weights = tensors_hash({name: body[name] for name in body if not name.startswith("pooler.")})
    config = config_hash(parts.config)
    tokenizer = tokenizer_hash(parts.tokenizer)
    digest = hash_of([type(wrapper).__name__, trained_weights, config, tokenizer, parts.multi_label, parts.outputs])
    return Identity(digest, lasting=bool(weights and tokenizer and has_stock_call(wrapper)), weights=weights)
