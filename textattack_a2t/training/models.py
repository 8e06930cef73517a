"""The classifier that `textattack train` starts from."""

from collections.abc import Sequence

import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper
from textattack.shared import logger

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.engine.runtime.batching import max_length
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.models.classifiers import has_head, is_adapter, load_tokenizer, load_wrapper

TEXTATTACK_MODELS = ("lstm", "cnn")
_FLAG = "--model-name-or-path"
_PAPER_LENGTH = 512


def starting_classes(name: str, size: int | None, names: Sequence[str] | None, flag: str = _FLAG) -> Classes | None:
    """A classifier keeps its classes unless others are asked for. None leaves them to the data."""
    if name not in TEXTATTACK_MODELS:
        config = _config(name, flag)
        own = classes_of(config)
        folded = {label.casefold() for label in own.names or ()}
        same = not names or {label.casefold() for label in names} <= folded
        if has_head(config) and size in (None, own.size) and same:
            return own
    return Classes(size) if size else None


def load_classifier(name: str, classes: Classes, length: int | None, flag: str = _FLAG) -> HuggingFaceModelWrapper:
    config = _config(name, flag)
    with loading("model", name, flag):
        if not has_head(config) or classes_of(config) != classes:
            if has_head(config) and config.num_labels != classes.size:
                logger.warning(
                    f"{visible(name)} has {config.num_labels} outputs. A new head with {classes.size} replaces them."
                )
            names = classes.names or [f"LABEL_{number}" for number in range(classes.size or 2)]
            config.id2label, config.label2id = dict(enumerate(names)), {label: i for i, label in enumerate(names)}
            config.problem_type = "regression" if classes.size == 1 else None
        auto = transformers.AutoModelForSequenceClassification
        if is_adapter(name):
            merged = load_wrapper(name, flag)
            model, tokenizer = auto.from_config(config, **remote_code()), merged.tokenizer
            model.name_or_path, model.holds_an_adapter = name, True
            shapes = {key: weight.shape for key, weight in model.state_dict().items()}
            model.load_state_dict({k: w for k, w in merged.model.state_dict().items() if w.shape == shapes[k]}, False)
        else:
            model = auto.from_pretrained(name, config=config, ignore_mismatched_sizes=True, **remote_code())
            tokenizer = load_tokenizer(name)
    default = min(max_length(model, tokenizer), _PAPER_LENGTH)
    tokenizer.model_max_length = length or default
    if not tokenizer.num_special_tokens_to_add(pair=True) < tokenizer.model_max_length <= max_length(model, tokenizer):
        raise A2TError(f"--model-max-length is {length}, which {name} cannot read. Try {default}.")
    if tokenizer.pad_token is None and tokenizer.eos_token is not None:  # Decoders come without one.
        tokenizer.pad_token = tokenizer.eos_token
        model.config.pad_token_id = tokenizer.pad_token_id
    return HuggingFaceModelWrapper(model, tokenizer)


def _config(name: str, flag: str) -> transformers.PretrainedConfig:
    with loading("model", name, flag):
        if is_adapter(name):
            return load_wrapper(name, flag).model.config
        return transformers.AutoConfig.from_pretrained(name, **remote_code())
