"""The one exception that users are meant to see, and checks that raise it."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_in_command = ContextVar("in_command", default=False)
# Text in backticks or quotation marks is a command or the user's own, and is matched only to be passed over.
_FLAG = re.compile(r"""`[^`]*`|(?<!\w)'[^']*'|"[^"]*"|(?<![^\s(])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w./]?\w)""")
# The flags whose value is an argument of another name in Python.
_ARGUMENTS = {
    "model-from-huggingface": "model",
    "model-from-file": "model",
    "model-from-url": "model",
    "dataset-from-file": "data",
    "dataset-from-huggingface": "data",
}


class A2TError(ValueError):
    """Bad input or a missing asset. The message names the cause and the fix.

    Messages are written with flags, such as --min-similarity. Outside a command they show the keyword instead.
    """

    def __str__(self) -> str:
        message = super().__str__()
        if _in_command.get():
            return message
        return _FLAG.sub(_as_keyword, message).replace("leave the flag out", "leave it out")


def _as_keyword(match: re.Match[str]) -> str:
    flag = match["flag"]
    if flag is None:
        return match[0]
    return f"`{_ARGUMENTS.get(flag, flag.replace('-', '_'))}`"


@contextmanager
def naming_flags() -> Iterator[None]:
    """Have errors name flags, and not keywords, while a command runs."""
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def brief(error: BaseException) -> str:
    """Return the first line of a library's error, to be quoted inside one of our messages."""
    lines = (line.strip() for line in str(error).splitlines() if any(map(str.isalpha, line)))
    return next(lines, type(error).__name__)[:200].rstrip(".")


@contextmanager
def writing(path: object, flag: str) -> Iterator[None]:
    """Turn a failure to write `path` into an `A2TError`, which says to change `flag`."""
    try:
        yield
    except OSError as error:
        raise A2TError(f"Cannot write to {path}: {brief(error)}. Free some space, or choose another {flag}.") from error


def at_least(least: float, **values: float | None) -> None:
    """Refuse any of these settings that is under `least` or is not finite. None is allowed."""
    for name, value in values.items():
        if value is not None and not least <= value < float("inf"):
            raise A2TError(f"{spelled(name)} is {value}. Give {least} or more.")


def known_options(given: Iterable[str], known: Collection[str] = ()) -> None:
    """Refuse any keyword that is not among the known ones."""
    for name in given:
        if name not in known:
            raise A2TError(f"There is no option {name!r}. Check its spelling, or leave it out.")


def spelled(name: str) -> str:
    """Return the flag for a keyword."""
    return "--" + name.replace("_", "-")
