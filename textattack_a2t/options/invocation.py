"""The command line that is running, for reports to quote."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_command_line: ContextVar[str | None] = ContextVar("command_line", default=None)


def command_line() -> str | None:
    """Return the command as it was typed, less any keys. It is None in a call from Python."""
    return _command_line.get()


@contextmanager
def invoked_as(line: str) -> Iterator[None]:
    """Make this the command line for the block."""
    token = _command_line.set(line)
    try:
        yield
    finally:
        _command_line.reset(token)
