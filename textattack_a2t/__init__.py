"""A2T (Yoo and Qi, 2021) for TextAttack: a batched attack and adversarial training.

A ``.pth`` file imports this module in every Python process, so it loads nothing until a name is asked for.
"""

from textattack_a2t.plugin import hook as _hook

__version__ = "0.3.0"

_HOMES = {
    "A2T": "attacks.recipes",
    "A2TBlackBox": "attacks.recipes",
    "A2TEvasion": "attacks.recipes",
    "A2TFluent": "attacks.recipes",
    "A2TMLM": "attacks.recipes",
    "A2TStrong": "attacks.recipes",
    "A2TTurbo": "attacks.recipes",
    "A2TError": "errors",
    "AttackColumns": "attacks.components.editable",
    "EditCap": "attacks.components.editable",
    "GradientRankedSearch": "attacks.components.search",
    "HardeningTrainer": "training.hugging_face",
    "KeepStopWords": "attacks.components.editable",
    "MaskedLMSwap": "attacks.components.swaps",
    "SamePartOfSpeech": "attacks.components.constraints",
    "SentenceSimilarity": "attacks.components.constraints",
    "SynonymSwap": "attacks.components.swaps",
    "Trainer": "training.trainer",
    "TrainingArgs": "training.args",
    "attack": "attacks.one_call",
    "audit_constraint": "audit.protocol",
    "augment": "training.augmentation",
    "harden": "hardening.protocol",
    "load_dataset": "data.rows",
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

    from textattack_a2t.plugin.deferred import quick_imports

    with quick_imports():
        module = import_module(f"{__name__}.{_HOMES[name]}")
    return getattr(module, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_hook.install()
