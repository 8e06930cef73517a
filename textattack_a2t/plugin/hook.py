"""Runs our registration around ``import textattack``."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


class _Finder:
    """Finds TextAttack as the other finders would, and wraps the execution of its ``__init__``."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        if name != "textattack" or _disabled():
            return None
        others = (f for f in sys.meta_path if not isinstance(f, _Finder) and hasattr(f, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._loader, name)

    def exec_module(self, module: "ModuleType") -> None:
        from textattack_a2t.plugin import deferred, downloads, registration, stopwords

        with deferred.importing():
            stopwords.provide()
            with downloads.quiet():
                self._loader.exec_module(module)
        registration.register(module)


def _disabled() -> bool:
    return os.environ.get("TEXTATTACK_A2T_DISABLE", "").lower() not in ("", "0", "false", "no")


def install() -> None:
    """Register when TextAttack is imported, or now if it already is."""
    if "textattack" not in sys.modules:
        sys.meta_path.insert(0, _Finder())
    elif not _disabled():
        from textattack_a2t.plugin import registration

        registration.register(sys.modules["textattack"])
