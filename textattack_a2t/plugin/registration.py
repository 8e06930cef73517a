"""Every change that the plugin makes to TextAttack.

Our own modules import TextAttack, so only strings and lazy calls are registered: anything eager would be circular.
"""

import functools
import logging
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from textattack_a2t.escapes import escape_record

# TextAttack evaluates these strings with only `textattack` in scope; `textattack.a2t` is this package.
NAMES = {
    "ATTACK_RECIPE_NAMES": {
        "a2t": "A2T",
        "a2t-mlm": "A2TMLM",
        "a2t-turbo": "A2TTurbo",
        "a2t-strong": "A2TStrong",
        "a2t-black-box": "A2TBlackBox",
        "a2t-fluent": "A2TFluent",
        "a2t-evasion": "A2TEvasion",
    },
    "SEARCH_METHOD_CLASS_NAMES": {"gradient-ranked": "GradientRankedSearch"},
    "BLACK_BOX_TRANSFORMATION_CLASS_NAMES": {"synonym-swap": "SynonymSwap", "masked-lm-swap": "MaskedLMSwap"},
    "CONSTRAINT_CLASS_NAMES": {
        "sentence-similarity": "SentenceSimilarity",
        "same-part-of-speech": "SamePartOfSpeech",
        "keep-stop-words": "KeepStopWords",
        "attack-columns": "AttackColumns",
        "edit-cap": "EditCap",
    },
}
COMMANDS = {
    "AttackCommand": "attack",
    "AttackResumeCommand": "attack",
    "TrainModelCommand": "train",
    "EvalModelCommand": "inspect",
    "PeekDatasetCommand": "inspect",
}
# TextAttack's parser has no hook for new subcommands, so they are registered behind its last one.
NEW_COMMANDS = {
    "HardenCommand": "harden",
    "RobustnessCommand": "robustness",
    "AuditCommand": "audit",
    "DoctorCommand": "doctor",
}
SEAMS = (
    "Attack.attack",
    "Attacker.attack_dataset",
    "Attacker._attack",
    "Attacker._attack_parallel",
    "Attacker._get_worklist",
    "goal_functions.GoalFunction._call_model",
    "attack_recipes.A2TYoo2021",
    "shared.logger",
    *(f"attack_args.{table}" for table in NAMES),
    *(f"commands.textattack_cli.{command}" for command in COMMANDS),
)


def register(textattack: Any) -> None:
    if hasattr(textattack, "a2t"):
        return
    if missing := [seam for seam in SEAMS if not _exists(textattack, seam)]:
        warnings.warn(
            f"textattack-a2t is off, and `a2t` is TextAttack's own: this TextAttack has no {', '.join(missing)}. "
            "Install 'textattack>=0.3.11,<0.4'.",
            stacklevel=2,
        )
        return
    textattack.a2t = sys.modules["textattack_a2t"]
    textattack.attack_args.ATTACK_RECIPE_NAMES["a2t-stock"] = "textattack.attack_recipes.A2TYoo2021"
    for table, names in NAMES.items():
        getattr(textattack.attack_args, table).update({key: f"textattack.a2t.{cls}" for key, cls in names.items()})
    for command, module in COMMANDS.items():
        setattr(textattack.commands.textattack_cli, command, _LazyCommand(module, command))
    textattack.commands.textattack_cli.PeekDatasetCommand.followers = [
        _LazyCommand(m, c) for c, m in NEW_COMMANDS.items()
    ]
    _route(textattack.Attack, "attack", "attack_one")
    _route(textattack.Attacker, "attack_dataset", "attack_dataset")
    _route(textattack.Attacker, "_attack", "attack_here")
    _route(textattack.Attacker, "_attack_parallel", "attack_in_workers")
    textattack.shared.logger.addFilter(_escape_ours)


def _escape_ours(record: logging.LogRecord) -> bool:
    """Our messages quote users' names and texts. TextAttack's own have colours, and are left."""
    return not Path(record.pathname).is_relative_to(Path(__file__).parents[1]) or escape_record(record)


def _exists(root: Any, path: str) -> bool:
    return functools.reduce(lambda found, name: getattr(found, name, None), path.split("."), root) is not None


def _route(cls: type, method: str, handler: str) -> None:
    """Send a method through `bridge.attacker`, which calls the original for attacks that are not ours."""
    original = getattr(cls, method)

    @functools.wraps(original)
    def routed(*args: Any, **kwargs: Any) -> Any:
        return getattr(import_module("textattack_a2t.bridge.attacker"), handler)(original, *args, **kwargs)

    setattr(cls, method, routed)


class _LazyCommand:
    def __init__(self, module: str, name: str) -> None:
        self._module, self._name = module, name
        self.followers: list[_LazyCommand] = []

    def _load(self) -> Any:
        return getattr(import_module(f"textattack_a2t.commands.{self._module}"), self._name)

    def __call__(self) -> Any:
        return self._load()()

    def register_subcommand(self, subparsers: Any) -> None:
        for command in (self, *self.followers):
            command._load().register_subcommand(subparsers)
