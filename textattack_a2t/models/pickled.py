"""A model that was saved with joblib or pickle, such as a scikit-learn pipeline."""

from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.libraries import require_trust

SUFFIXES = (".joblib", ".pkl", ".pickle")


def is_pickle(path: Path) -> bool:
    """Return whether a file's name is that of a pickle, which may be compressed."""
    return not path.is_dir() and any(suffix.lower() in SUFFIXES for suffix in path.suffixes[-2:])


def unpickle(path: Path) -> Any:
    """Return the object in a file that the user trusts."""
    if not path.is_file():
        raise A2TError(f"There is no file {path}. Check its path.")
    require_trust(str(path))
    import joblib

    try:
        return joblib.load(path)
    except Exception as error:  # A pickle can raise anything.
        raise A2TError(
            f"Cannot load {path}: {type(error).__name__}: {brief(error)}. Install the libraries and versions that "
            "saved it. If it uses code of your own, load it in a Python file that sets `model`, and give that."
        ) from error
