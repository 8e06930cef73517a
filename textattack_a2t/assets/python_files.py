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
    return file.split(ARGS_SPLIT_TOKEN)[0].endswith(".py")


def python_module(file: str) -> Any:
    if not Path(file).is_file():
        raise A2TError(f"There is no file {file}. Check its path.")
    with users_code(file):
        return load_module_from_file(file)


@contextmanager
def users_code(file: str) -> Iterator[None]:
    try:
        yield
    except A2TError:
        raise
    except Exception as error:
        raise A2TError(f"{file} raises {type(error).__name__}: {brief(error)}. --traceback shows where.") from error


def python_value(spec: str, default: str, kind: Any = object) -> Any:
    """`spec` is TextAttack's file.py^variable."""
    file, _, name = spec.partition(ARGS_SPLIT_TOKEN)
    return variable(python_module(file), file, name or default, kind)


def variable(module: Any, file: str, name: str, kind: Any) -> Any:
    if not hasattr(module, name):
        raise A2TError(f"{file} has no variable {name!r}. Define it, or name another as {file}^NAME.")
    if not isinstance(value := getattr(module, name), kind):
        raise A2TError(f"In {file}, {name!r} is a {type(value).__name__}. Make it a {kind.__name__}.")
    return value


def attack_from_file(spec: str, wrapper: ModelWrapper) -> Attack:
    build = python_value(spec, "attack", Callable)
    with users_code(spec):
        attack = build(wrapper)
    if not isinstance(attack, Attack):
        raise A2TError(f"{spec} returns a {type(attack).__name__}. Make it return a textattack.Attack.")
    return attack
