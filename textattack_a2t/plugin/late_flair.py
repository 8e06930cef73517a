"""Connecting Flair to TextAttack when it is imported later than TextAttack, as `deferred` arranges."""

import sys
from typing import Any

from textattack_a2t.plugin.deferred import FlairTokenizerBase


def prepare() -> None:
    """Let Flair be imported beside transformers 5."""


def connect(flair: Any) -> None:
    """Put Flair on TextAttack's device, and make TextAttack's tokenizer for Flair a subclass of Flair's own."""
    flair.device = sys.modules["textattack.shared.utils.misc"].device
    for tokenizer in FlairTokenizerBase.__subclasses__():
        tokenizer.__bases__ = (flair.data.Tokenizer,)
