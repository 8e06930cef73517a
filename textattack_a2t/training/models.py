"""The classifier that training starts from: a model's own, or a new head on it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from textattack.shared import logger

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.engine.runtime.batching import max_length
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.models.classifiers import has_head, is_adapter, load_tokenizer, load_wrapper
from textattack_a2t.overrides import replaced

TEXTATTACK_MODELS = ("lstm", "cnn")
_FLAG = "--model-name-or-path"


def starting_classes(name: str, size: int | None, names: Sequence[str] | None, flag: str = _FLAG) -> Classes | None:
    """Return the classes to train for, or None to leave them to the data.

    A classifier keeps its own, unless `size` or `names` asks for others.
    """
    if name not in TEXTATTACK_MODELS:
        config = _config(name, flag)
        own = classes_of(config)
        own_names = {label.casefold() for label in own.names or ()}
        names_fit = {label.casefold() for label in names or ()} <= own_names
        if has_head(config) and size in (None, own.size) and names_fit:
            return own
    return Classes(size) if size else None


def load_classifier(name: str, classes: Classes, length: int | None, flag: str = _FLAG) -> HuggingFaceModelWrapper:
    """Load a model for these classes, with a new head unless it has one for them. `length` is in tokens."""
    config = _config(name, flag)
    with loading("model", name, flag):
        if not has_head(config) or classes_of(config) != classes:
            if has_head(config) and config.num_labels != classes.size:
                logger.warning(
                    f"{visible(name)} has {config.num_labels} outputs. A new head with {classes.size} replaces them."
                )
            _set_classes(config, classes)
        if is_adapter(name):
            wrapper = _with_merged_adapter(name, config, flag)
        else:
            with no_advice_to_train():
                model = transformers.AutoModelForSequenceClassification.from_pretrained(
                    name, config=config, ignore_mismatched_sizes=True, **remote_code()
                )
            wrapper = HuggingFaceModelWrapper(model, load_tokenizer(name))
    ready_tokenizer(wrapper, length)
    return wrapper


def ready_tokenizer(wrapper: ModelWrapper, length: int | None) -> None:
    """Give a model's tokenizer a token to pad with, and the `length` that the user asked for.

    With no `length`, it reads as many tokens as before. A tokenizer that states no limit is given the model's.
    """
    model = wrapper.model
    tokenizer = wrapper.tokenizer
    check_length(model, tokenizer, length)
    if length is not None:
        tokenizer.model_max_length = length
    elif (getattr(model.config, "max_position_embeddings", None) or 0) > 0:
        tokenizer.model_max_length = max_length(model, tokenizer)
    if tokenizer.pad_token is None and tokenizer.eos_token is not None:  # Decoders come without one.
        tokenizer.pad_token = tokenizer.eos_token
        model.config.pad_token_id = tokenizer.pad_token_id


def check_length(model: Any, tokenizer: Any, length: int | None) -> None:
    """Refuse a length in tokens that the model has no positions for, or that leaves no room for a text."""
    if length is None:
        return
    with replaced(tokenizer, "model_max_length", length):
        readable = max_length(model, tokenizer)
    if not tokenizer.num_special_tokens_to_add(pair=True) < length <= readable:
        own = max_length(model, tokenizer)
        raise A2TError(f"--model-max-length is {length}, which the model cannot read. Try {own}.")


def _set_classes(config: transformers.PretrainedConfig, classes: Classes) -> None:
    """Make a config describe a head for these classes. One class stands for a regression."""
    names = classes.names or [f"LABEL_{number}" for number in range(classes.size or 2)]
    config.id2label = dict(enumerate(names))
    config.label2id = {label: number for number, label in enumerate(names)}
    if classes.multi_label:
        config.problem_type = "multi_label_classification"
    else:
        config.problem_type = "regression" if classes.size == 1 else None


def _with_merged_adapter(name: str, config: transformers.PretrainedConfig, flag: str) -> HuggingFaceModelWrapper:
    """Return a model of this config with an adapter's merged weights, wherever their shapes fit it."""
    merged = load_wrapper(name, flag)
    model = transformers.AutoModelForSequenceClassification.from_config(config, **remote_code())
    model.name_or_path = name
    model.holds_an_adapter = True
    shapes = {key: weight.shape for key, weight in model.state_dict().items()}
    fitting = {key: weight for key, weight in merged.model.state_dict().items() if weight.shape == shapes[key]}
    model.load_state_dict(fitting, strict=False)
    return HuggingFaceModelWrapper(model, merged.tokenizer)


@contextmanager
def no_advice_to_train() -> Iterator[None]:
    """Keep transformers from telling the user to train a model that is about to be trained."""

    def is_other(record: logging.LogRecord) -> bool:
        return "You should probably TRAIN" not in record.getMessage()

    source = logging.getLogger("transformers.modeling_utils")
    source.addFilter(is_other)
    try:
        yield
    finally:
        source.removeFilter(is_other)


def _config(name: str, flag: str) -> Any:
    with loading("model", name, flag):
        if is_adapter(name):
            return load_wrapper(name, flag).model.config
        return transformers.AutoConfig.from_pretrained(name, **remote_code())
