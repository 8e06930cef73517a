"""A transformers classifier in a folder, on the hub, or at the end of a training run."""

from dataclasses import replace
from pathlib import Path

import transformers
from textattack.shared import utils

from textattack_a2t.assets.models import loading, remote_code
from textattack_a2t.data.labels import Classes, classes_of
from textattack_a2t.models import classifiers
from textattack_a2t.models.model import Model
from textattack_a2t.models.wrapper import model_of, untrained
from textattack_a2t.options.serving import ModelOptions


def load_folder(source: str | Path, options: ModelOptions, flag: str, *, untrained_head: bool = False) -> Model:
    """Load a classifier onto TextAttack's device, which `TA_DEVICE` sets."""
    wrapper = classifiers.load_wrapper(source, flag)
    random_head = classifiers.lacks_head(wrapper)
    if random_head and not untrained_head:
        raise untrained(str(source))
    wrapper.model.to(utils.device)
    model = model_of(wrapper, str(source), options, random_head=random_head)
    return replace(model, kind="folder", location=classifiers.model_location(source))


def classes_in_folder(source: str | Path, options: ModelOptions, flag: str) -> Classes:
    """Return a stored model's classes. Its config shows them, unless it is unusual and has to be loaded whole."""
    location = classifiers.model_location(source)
    with loading("model", location, flag):
        if not classifiers.is_adapter(location) and _is_ordinary(location):
            classifiers.load_tokenizer(location)
            classes = classes_of(transformers.AutoConfig.from_pretrained(location, **remote_code()))
            return classes._replace(multi_label=classes.multi_label or bool(options.multi_label))
    model = load_folder(source, options, flag)
    return model.classes._replace(multi_label=model.victim.multi_label)


def _is_ordinary(location: str) -> bool:
    """Return whether a config names one of transformers' sequence classifiers, and not for regression."""
    settings, _ = transformers.PretrainedConfig.get_config_dict(location)
    has_head = any(name.endswith("ForSequenceClassification") for name in settings.get("architectures") or ())
    return has_head and settings.get("problem_type") != "regression"
