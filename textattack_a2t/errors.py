"""The one exception that users are meant to see."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager


class A2TError(ValueError):
    """Bad input or a missing asset. The message names the cause and the fix."""


def brief(error: BaseException) -> str:
    """A library's error as part of one of our lines."""
    lines = (line.strip() for line in str(error).splitlines() if any(map(str.isalpha, line)))
    return next(lines, type(error).__name__)[:200].rstrip(".")


@contextmanager
def writing(path: object, flag: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise A2TError(f"Cannot write to {path}: {brief(error)}. Free some space, or choose another {flag}.") from error


def at_least(least: float, **values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not least <= value < float("inf"):
            raise A2TError(f"{spelled(name)} is {value}. Give {least} or more.")


def known_options(given: Iterable[str], known: Collection[str] = ()) -> None:
    for name in given:
        if name not in known:
            raise A2TError(f"There is no option {name!r}. Check its spelling, or leave it out.")


def spelled(name: str) -> str:
    """An argument as its flag."""
    return "--" + name.replace("_", "-")
