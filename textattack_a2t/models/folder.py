"""A transformers classifier in a folder, on the hub, or at the end of a training run."""

from dataclasses import replace
from pathlib import Path

from textattack.shared import utils

from textattack_a2t.models import classifiers
from textattack_a2t.models.model import Model
from textattack_a2t.models.wrapper import model_of, untrained
from textattack_a2t.options.serving import ModelOptions


def load_folder(source: str | Path, options: ModelOptions, flag: str, *, untrained_head: bool = False) -> Model:
    """Load a classifier onto TextAttack's device, which `TA_DEVICE` sets."""
    wrapper = classifiers.load_wrapper(source, flag)
    if not untrained_head and classifiers.lacks_head(wrapper):
        raise untrained(str(source))
    wrapper.model.to(utils.device)
    return replace(model_of(wrapper, str(source), options), kind="folder", location=classifiers.model_location(source))
