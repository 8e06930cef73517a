"""A2T (Yoo and Qi, 2021) for TextAttack: a batched attack and adversarial training.

A ``.pth`` file imports this module in every Python process, so it loads nothing until a name is asked for.
"""

from textattack_a2t.plugin import hook as _hook

__version__ = "0.1.0"

_HOMES = {
    "A2T": "recipes",
    "A2TBlackBox": "recipes",
    "A2TEvasion": "recipes",
    "A2TFluent": "recipes",
    "A2TMLM": "recipes",
    "A2TStrong": "recipes",
    "A2TTurbo": "recipes",
    "A2TError": "errors",
    "AttackColumns": "components.editable",
    "EditCap": "components.editable",
    "GradientRankedSearch": "components.search",
    "HardeningTrainer": "training.hugging_face",
    "KeepStopWords": "components.editable",
    "MaskedLMSwap": "components.swaps",
    "SamePartOfSpeech": "components.constraints",
    "SentenceSimilarity": "components.constraints",
    "SynonymSwap": "components.swaps",
    "Trainer": "training.trainer",
    "TrainingArgs": "training.args",
    "attack": "one_call",
    "audit_constraint": "audit.protocol",
    "augment": "training.augmentation",
    "load_dataset": "data.dataset",
    "robustness": "evaluation.protocol",
}
__all__ = sorted(_HOMES)

TYPE_CHECKING = False  # Importing `typing` would cost every process several milliseconds.
if TYPE_CHECKING:
    from typing import Any


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_hook.install()
