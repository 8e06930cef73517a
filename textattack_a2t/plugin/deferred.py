"""A shorter `import textattack`."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# TextAttack imports these for parts that few attacks have, and names nothing in them until such a part runs.
_SELDOM_USED = ("bert_score", "jieba", "language_tool_python", "lemminflect", "OpenHowNet", "pinyin")


class _Deferred(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # Tools that walk through modules ask for these.
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


@contextmanager
def importing() -> Iterator[None]:
    """Imports make no garbage, so collecting it meanwhile only walks the same objects again and again."""
    stand_ins, collecting = [_Deferred(name) for name in _SELDOM_USED if name not in sys.modules], gc.isenabled()
    sys.modules.update({module.__name__: module for module in stand_ins})
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
        for module in stand_ins:
            if sys.modules.get(module.__name__) is module:
                del sys.modules[module.__name__]
