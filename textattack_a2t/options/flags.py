"""Declaring a dataclass field once, as both a command-line flag and a keyword."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

T = TypeVar("T")
FlagTable = dict[str, dict[str, Any]]  # The keywords of argparse's `add_argument`, by the field's name.


def flag(metavar: str | None, about: str, *, default: Any = None, **parsing: Any) -> Any:
    """Return a dataclass field that is also a command-line flag.

    `about` is the flag's help text, and `parsing` holds further keywords for argparse's `add_argument`.
    `default` is the default of the field, and is not passed to argparse. A flag that is left out parses as None, so a
    command can tell which flags the user gave.
    """
    settings = {"help": about, "default": None, **parsing}
    if metavar:
        settings["metavar"] = metavar
    return field(default=default, metadata=settings)


def switch(about: str, *, default: bool | None = None) -> Any:
    """Declare a field whose flag takes no value and sets it to True."""
    return flag(None, about, default=default, action="store_true")


def flags_of(*classes: type) -> FlagTable:
    """Return argparse's settings for each field of these dataclasses that is a flag."""
    return {one.name: dict(one.metadata) for cls in classes for one in fields(cls) if one.metadata}


def keywords_of(*classes: type) -> list[str]:
    """Return the names of these dataclasses' flag fields. The Python functions accept the same names as keywords."""
    return list(flags_of(*classes))


def options_from(cls: type[T], values: Mapping[str, Any]) -> T:
    """Build the dataclass `cls` from the entries of `values` that name its fields. None keeps a field's default."""
    names = [one.name for one in fields(cls) if one.init]  # type: ignore[arg-type]
    return cls(**{name: values[name] for name in names if values.get(name) is not None})


def given(value: Any, default: Any) -> Any:
    """Return the value, or the default if the value is None."""
    return default if value is None else value
