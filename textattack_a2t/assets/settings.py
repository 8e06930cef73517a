"""Flags as the defaults of our components, which TextAttack builds without arguments."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_flags: ContextVar[Mapping[str, Any] | None] = ContextVar("flags", default=None)


@contextmanager
def command_line(flags: Mapping[str, Any]) -> Iterator[None]:
    """Blocks nest, and the innermost value that is not None counts."""
    token = _flags.set({**(_flags.get() or {}), **{name: value for name, value in flags.items() if value is not None}})
    try:
        yield
    finally:
        _flags.reset(token)


def setting(name: str, given: Any, default: Any = None) -> Any:
    """An argument, else its flag, else the default."""
    return next((v for v in (given, (_flags.get() or {}).get(name)) if v is not None), default)
