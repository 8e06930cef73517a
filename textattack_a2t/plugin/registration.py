"""Every change that the plugin makes to TextAttack.

Our own modules import TextAttack, so only strings and lazy calls are registered: anything eager would be circular.
"""

import functools
import logging
import sys
import warnings
from contextlib import nullcontext
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from textattack_a2t.escapes import escape_record
from textattack_a2t.plugin.deferred import quick_imports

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
# Each of our command classes, with its module in `commands` and its name on the command line.
# These replace TextAttack's classes of the same names.
COMMANDS = {
    "AttackCommand": ("attack", "attack"),
    "AttackResumeCommand": ("attack", "attack-resume"),
    "TrainModelCommand": ("train", "train"),
    "EvalModelCommand": ("inspect", "eval"),
    "PeekDatasetCommand": ("inspect", "peek-dataset"),
}
# TextAttack's parser has no hook for new subcommands, so these are registered behind its last one.
NEW_COMMANDS = {
    "HardenCommand": ("harden", "harden"),
    "RobustnessCommand": ("robustness", "robustness"),
    "AuditCommand": ("audit", "audit-constraint"),
    "DoctorCommand": ("doctor", "doctor"),
}
# The parts of TextAttack that the plugin replaces or calls. If one is missing, nothing is changed.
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
    """Add our recipes, components and commands to TextAttack, once. Warn and change nothing if a seam is missing."""
    if hasattr(textattack, "a2t"):
        return
    missing = [seam for seam in SEAMS if not _exists(textattack, seam)]
    if missing:
        warnings.warn(
            f"textattack-a2t is off, and `a2t` is TextAttack's own: this TextAttack has no {', '.join(missing)}. "
            "Install 'textattack>=0.3.11,<0.4'.",
            stacklevel=2,
        )
        return
    textattack.a2t = sys.modules["textattack_a2t"]
    tables = vars(textattack.attack_args)
    tables["ATTACK_RECIPE_NAMES"]["a2t-stock"] = "textattack.attack_recipes.A2TYoo2021"
    for table, names in NAMES.items():
        tables[table].update({key: f"textattack.a2t.{cls}" for key, cls in names.items()})

    command_line = textattack.commands.textattack_cli
    for command, (module, word) in COMMANDS.items():
        setattr(command_line, command, _LazyCommand(command, module, word))
    command_line.PeekDatasetCommand.followers = [
        _LazyCommand(command, module, word) for command, (module, word) in NEW_COMMANDS.items()
    ]

    _route(textattack.Attack, "attack", "attack_one")
    _route(textattack.Attacker, "attack_dataset", "attack_dataset")
    _route(textattack.Attacker, "_attack", "attack_here")
    _route(textattack.Attacker, "_attack_parallel", "attack_in_workers")
    textattack.shared.logger.addFilter(_escape_ours)


def _escape_ours(record: logging.LogRecord) -> bool:
    """Escape control characters in our log messages, which quote users' texts. TextAttack's own keep their colours."""
    if Path(record.pathname).is_relative_to(Path(__file__).parents[1]):
        return escape_record(record)
    return True


def _exists(root: Any, path: str) -> bool:
    """Return whether the dotted path of attributes leads anywhere."""
    try:
        return attrgetter(path)(root) is not None
    except AttributeError:
        return False


def _ours(module: str, name: str) -> Any:
    """Import one of our modules, and return a function or class of it."""
    module = f"textattack_a2t.{module}"
    with nullcontext() if module in sys.modules else quick_imports():
        return vars(import_module(module))[name]


def _route(cls: type, method: str, handler: str) -> None:
    """Send a method through `bridge.attacker`, which calls the original for attacks that are not ours."""
    original = getattr(cls, method)

    @functools.wraps(original)
    def routed(*args: Any, **kwargs: Any) -> Any:
        return _ours("bridge.attacker", handler)(original, *args, **kwargs)

    setattr(cls, method, routed)


def _typed_command() -> str | None:
    """Return which of our commands the command line names, if any, so that the others need not be imported."""
    words = [word for _, word in (*COMMANDS.values(), *NEW_COMMANDS.values())]
    return sys.argv[1] if len(sys.argv) > 1 and sys.argv[1] in words else None


class _LazyCommand:
    """Stands for one of our command classes in TextAttack's command line, and imports it when it is needed."""

    def __init__(self, name: str, module: str, word: str) -> None:
        self._name = name
        self._module = f"commands.{module}"
        self._word = word
        self.followers: list[_LazyCommand] = []

    def __call__(self) -> Any:
        return _ours(self._module, self._name)()

    def register_subcommand(self, subparsers: Any) -> None:
        """Add this command's parser, and then its followers'. One is left out if the user has typed another."""
        if _typed_command() in (None, self._word):
            _ours(self._module, self._name).register_subcommand(subparsers)
        for command in self.followers:
            command.register_subcommand(subparsers)
