"""Recognising and loading the models of other libraries, which are slow to import or may not be installed."""

from importlib.util import find_spec

from textattack_a2t.assets.models import remote_code
from textattack_a2t.errors import A2TError


def is_instance(source: object, library: str, class_name: str) -> bool:
    """Return whether an object is of a library's class, without importing the library."""
    ancestors = type(source).__mro__
    return any(one.__name__ == class_name and one.__module__.split(".")[0] == library for one in ancestors)


def require_extra(name: object, library: str, extra: str) -> None:
    """Refuse the model `name` unless the library that it needs is installed."""
    if not find_spec(library):
        raise A2TError(f"{name} needs {library}. Install the `{extra}` extra, or run `pip install {library}`.")


def require_trust(what: str) -> None:
    """Refuse to open a pickle unless the user has said that they trust the model."""
    if not remote_code()["trust_remote_code"]:
        raise A2TError(f"{what} is a pickle, which can run code as it loads. If you trust it, add --trust-remote-code.")
