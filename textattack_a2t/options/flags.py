"""Declaring a dataclass field as a command-line flag."""

from dataclasses import field, fields
from typing import Any


def flag(metavar: str | None, about: str, **parsing: Any) -> Any:
    """Declare a field that is also a flag. `about` is its help, and `parsing` goes to argparse."""
    settings = {"help": about, **parsing}
    if metavar:
        settings["metavar"] = metavar
    return field(default=None, metadata=settings)


def flags_of(options: type) -> dict[str, dict[str, Any]]:
    """Return argparse's settings for each field of a dataclass that is a flag."""
    return {one.name: dict(one.metadata) for one in fields(options) if one.metadata}


def given(value: Any, default: Any) -> Any:
    """Return the value, or the default if the value is None."""
    return default if value is None else value
