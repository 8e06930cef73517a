"""Models, data sets and attacks that users define in Python files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textattack import Attack
from textattack.models.wrappers import ModelWrapper
from textattack.shared.utils import ARGS_SPLIT_TOKEN, load_module_from_file

from textattack_a2t.errors import A2TError, brief


def is_python(file: str) -> bool:
    """Return whether a name is that of a Python file, with or without ^variable."""
    return file.split(ARGS_SPLIT_TOKEN)[0].endswith(".py")


def python_module(file: str) -> Any:
    """Run a user's Python file, and return it as a module."""
    if not Path(file).is_file():
        raise A2TError(f"There is no file {file}. Check its path.")
    with users_code(file):
        return load_module_from_file(file)


@contextmanager
def users_code(file: str) -> Iterator[None]:
    """Turn any error that the user's file raises within this block into one line."""
    try:
        yield
    except A2TError:
        raise
    except Exception as error:
        raise A2TError(f"{file} raises {type(error).__name__}: {brief(error)}. --traceback shows where.") from error


def python_value(spec: str, default: str, kind: Any = object) -> Any:
    """Return the variable that TextAttack's file.py^variable names, or else the one named `default`."""
    file, _, name = spec.partition(ARGS_SPLIT_TOKEN)
    return variable(python_module(file), file, name or default, kind)


def variable(module: Any, file: str, name: str, kind: Any) -> Any:
    """Return a variable of a user's module, which must exist and be of this kind."""
    try:
        value = getattr(module, name)
    except AttributeError:
        raise A2TError(f"{file} has no variable {name!r}. Define it, or name another as {file}^NAME.") from None
    if not isinstance(value, kind):
        raise A2TError(f"In {file}, {name!r} is a {type(value).__name__}. Make it a {kind.__name__}.")
    return value


def attack_from_file(spec: str, wrapper: ModelWrapper) -> Attack:
    """Call the function in a user's file, by default `attack`, and return the attack that it builds for a model."""
    build = python_value(spec, "attack", Callable)
    with users_code(spec):
        attack = build(wrapper)
    if not isinstance(attack, Attack):
        raise A2TError(f"{spec} returns a {type(attack).__name__}. Make it return a textattack.Attack.")
    return attack
