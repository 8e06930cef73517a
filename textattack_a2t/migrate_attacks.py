"""Opening what earlier releases of `textattack attack` stored."""

from collections.abc import Mapping
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Checkpoints are pickles, which name the module of each class. These are the names in 0.1.0 and 0.2.0, and today's.
_MOVED_PACKAGE = "textattack_a2t.components"
_MOVED_MODULES = {
    "textattack_a2t.components.diagnostics": "textattack_a2t.bridge.diagnostics",
    "textattack_a2t.components.results": "textattack_a2t.bridge.results",
    "textattack_a2t.components.span_text": "textattack_a2t.bridge.span_text",
    "textattack_a2t.data.loggers": "textattack_a2t.bridge.loggers",
}


class _MovedModuleLoader(Loader):
    """Fills a module of an old name with the classes and functions of today's."""

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in _MOVED_MODULES:
            present = import_module(_MOVED_MODULES[module.__name__])
            vars(module).update({name: value for name, value in vars(present).items() if not name.startswith("_")})


def moved_module_spec(name: str) -> ModuleSpec | None:
    """Return what lets Python import a module that only old pickles name. The import hook asks for it."""
    if name != _MOVED_PACKAGE and name not in _MOVED_MODULES:
        return None
    return ModuleSpec(name, _MovedModuleLoader(), is_package=name == _MOVED_PACKAGE)


def upgraded_arguments(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments in a checkpoint of 0.1.0 or 0.2.0, with the fields that it may lack.

    A checkpoint of 0.1.0 has no hashes of its inputs, and one that TextAttack wrote alone has none of our flags.
    Its `parallel` asked for TextAttack's workers, which the command no longer uses.
    """
    return {"a2t_flags": {}, "a2t_identity": {}, **stored, "parallel": False}


def lacks_header(stored_log: Mapping[str, Any]) -> bool:
    """Tell whether a checkpoint's JSON Lines logger is one of 0.1.0, which kept no copy of the file's header."""
    return "header" not in stored_log


def with_earlier_hashes(identity: Mapping[str, Any], weights: str | None) -> dict[str, Any]:
    """Add the hash by which a checkpoint of 0.2.0 knows its model, which covers only the weights."""
    return {**identity, "the model's weights": weights}
