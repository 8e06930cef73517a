"""The import hook, which sets the plugin up when TextAttack is imported, and connects Flair when that is.

Every Python process imports this module, so it imports nothing that is not loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Execute = Callable[[ModuleType], None]


def install() -> None:
    """Register the plugin when TextAttack is imported, or now if it already is."""
    sys.meta_path.append(_MovedModuleFinder())
    if "textattack" not in sys.modules:
        sys.meta_path.insert(0, _Finder())
    elif not _is_disabled():
        from textattack_a2t.plugin import registration

        registration.register(sys.modules["textattack"])


def _is_disabled() -> bool:
    return os.environ.get("TEXTATTACK_A2T_DISABLE", "").lower() not in ("", "0", "false", "no")


def _import_textattack(execute: "Execute", textattack: "ModuleType") -> None:
    """Run TextAttack's `__init__` quickly and without the network, and then register our recipes and commands."""
    from textattack_a2t.plugin import deferred, downloads, registration, stopwords

    with deferred.quick_imports():
        stopwords.provide()
        with downloads.quiet():
            execute(textattack)
    registration.register(textattack)


def _import_flair(execute: "Execute", flair: "ModuleType") -> None:
    """Run Flair's `__init__`, and then do what TextAttack would have done if it had imported Flair itself."""
    from textattack_a2t.plugin import deferred

    execute(flair)
    deferred.connect_flair(flair)


class _Finder:
    """Finds TextAttack and Flair as the other finders would, and wraps the running of their `__init__`."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        """Return the module's own spec with our loader around its loader, or None for any other module."""
        wrap: Callable[[Execute, ModuleType], None]
        if name == "textattack":
            wrap = _import_textattack
        elif name == "flair" and "textattack" in sys.modules:
            wrap = _import_flair
        else:
            return None
        if _is_disabled():
            return None
        for finder in sys.meta_path:
            if isinstance(finder, _Finder) or not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                if spec.loader is not None:
                    spec.loader = _Loader(spec.loader, wrap)  # type: ignore[assignment]
                return spec
        return None


class _MovedModuleFinder:
    """Finds the modules that are gone, but that checkpoints of earlier releases name in their pickles."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        """Return a spec that fills the old module from today's, or None for any other module."""
        if not name.startswith(("textattack_a2t.components", "textattack_a2t.data.loggers")):
            return None
        from importlib import import_module

        return import_module("textattack_a2t.migrate").moved_module_spec(name)


class _Loader:
    """Another loader, except that `wrap` runs the module."""

    def __init__(self, loader: "Any", wrap: "Callable[[Execute, ModuleType], None]") -> None:
        self._loader = loader
        self._wrap = wrap

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        """Run the module's code inside the wrapper."""
        self._wrap(self._loader.exec_module, module)
