"""The one way in for every kind of model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from textattack.models.wrappers import ModelWrapper

from textattack_a2t.assets.python_files import is_python, python_value
from textattack_a2t.data.labels import Classes
from textattack_a2t.errors import A2TError
from textattack_a2t.keys import is_url
from textattack_a2t.models.estimator import Estimator, load_estimator
from textattack_a2t.models.folder import classes_in_folder, load_folder
from textattack_a2t.models.function import load_function
from textattack_a2t.models.identity import Identity, files_hash
from textattack_a2t.models.libraries import is_instance
from textattack_a2t.models.model import Model
from textattack_a2t.models.onnx import holds_onnx, load_onnx
from textattack_a2t.models.pickled import is_pickle, unpickle
from textattack_a2t.models.pipeline import load_pipeline
from textattack_a2t.models.service import load_service
from textattack_a2t.models.setfit import holds_setfit, load_saved_setfit, load_setfit
from textattack_a2t.models.task import Task
from textattack_a2t.models.wrapper import is_with_tokenizer, load_wrapper_object, wrapped
from textattack_a2t.options.attack import Options
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.storage import hash_of

# For libraries that we do not load ourselves: a Python file that does, and that is given in the model's place.
_SPACY = (
    "is a spaCy pipeline. Give a Python file with these three lines: `import spacy`, `nlp = spacy.load(PATH)`, "
    "`def model(texts): return [doc.cats for doc in nlp.pipe(texts)]`."
)
_FASTTEXT = (
    "looks like a fastText model. Give a Python file with these three lines: `import fasttext`, "
    "`loaded = fasttext.load_model(PATH)`, "
    """`def model(texts): return loaded.predict([" ".join(text.split()) for text in texts], k=-1)`."""
)


def load_model(
    source: Any,
    options: ModelOptions | None = None,
    task: Task | None = None,
    *,
    flag: str = "model",
    untrained_head: bool = False,
) -> Model:
    """Return any model that a user may give, ready to be attacked.

    Args:
        source: A hub id, a folder, a file or a URL; a function from a list of texts to their scores; a scikit-learn
            estimator; a transformers pipeline; a SetFit model; `(model, tokenizer)`; a TextAttack wrapper; or a
            `Model`, which is returned as it is.
        options: What the user states about its scores, and how a service is reached.
        task: What the data says about its classes. `Task.of(rows)` makes one.
        flag: The flag or argument that named it, for error messages.
        untrained_head: Accept a bare encoder, which is given a random head. Only a caller that trains it may.
    """
    if isinstance(source, Model):
        return source
    options = options or ModelOptions()
    task = task or Task()
    if is_url(source):
        return load_service(source, options, task)
    with Options.of(trust_remote_code=options.trust_remote_code).as_defaults():
        if isinstance(source, str | Path):
            return _load_named(str(source), options, task, flag, untrained_head)
        name = getattr(source, "__name__", type(source).__name__)
        return _load_object(source, name, options, task, untrained_head)


def is_stored(source: object) -> bool:
    """Return whether a source is the folder or hub id of a transformers model, which can be loaded at any time."""
    if not isinstance(source, str | Path) or is_url(source) or is_python(str(source)):
        return False
    path = Path(source).expanduser()
    if path.is_file() or is_pickle(path) or holds_onnx(path) or _is_spacy(path):
        return False
    return not holds_setfit(_location(str(source)))


def check_stored(
    source: str | Path, options: ModelOptions | None = None, task: Task | None = None, *, flag: str = "model"
) -> Classes:
    """Return the classes that a stored model will have, or raise as `load_model` would, without keeping it in memory.

    An ordinary classifier's weights are not read.
    """
    options = options or ModelOptions()
    with Options.of(trust_remote_code=options.trust_remote_code).as_defaults():
        return classes_in_folder(source, options, flag)


def _load_named(name: str, options: ModelOptions, task: Task, flag: str, untrained_head: bool) -> Model:
    """Return the model that a path or a hub id names, by what it holds."""
    path = Path(name).expanduser()
    if is_python(name):
        return replace(_load_object(python_value(name, "model"), name, options, task, untrained_head), name=name)
    if is_pickle(path):
        model = _load_object(unpickle(path), name, options, task, untrained_head)
        identity = Identity(hash_of([files_hash(path), model.classes]), lasting=True)
        return replace(model, name=name, identify=lambda: identity)
    if holds_onnx(path):
        return load_onnx(path, options, task, flag)
    if _is_spacy(path):
        raise A2TError(f"{name} {_SPACY}")
    if path.is_file():
        raise _unknown_file(path)
    if holds_setfit(_location(name)):
        return load_saved_setfit(_location(name), options, task, flag)
    return load_folder(name, options, flag, untrained_head=untrained_head)


def _load_object(source: Any, name: str, options: ModelOptions, task: Task, untrained_head: bool) -> Model:
    """Return a Python object as a model, by its kind."""
    if is_with_tokenizer(source):
        source = wrapped(*source)
    if isinstance(source, ModelWrapper):
        return load_wrapper_object(source, options, untrained_head=untrained_head)
    if is_instance(source, "transformers", "Pipeline"):
        return load_pipeline(source, options, task, untrained_head=untrained_head)
    if is_instance(source, "transformers", "PreTrainedModel"):
        raise A2TError(f"{name} is a model without its tokenizer. Give both, as (model, tokenizer).")
    if is_instance(source, "sentence_transformers", "SentenceTransformer"):
        raise A2TError(f"{name} is a sentence encoder, with no trained classification head. Give a classifier.")
    if is_instance(source, "setfit", "SetFitModel"):
        return load_setfit(source, name, options, task)
    if is_instance(source, "spacy", "Language"):
        raise A2TError(f"{name} {_SPACY}")
    if is_instance(source, "fasttext", "_FastText"):
        raise A2TError(f"{name} {_FASTTEXT}")
    if isinstance(source, Estimator):
        return load_estimator(source, name, options, task)
    if callable(source):
        return load_function(source, name, options, task)
    raise A2TError(
        f"The model is a {type(source).__name__}. Give a function from texts to scores, a scikit-learn estimator, "
        "a transformers pipeline, (model, tokenizer) or a TextAttack wrapper."
    )


def _location(name: str) -> str:
    """Return a folder's path with any ~ expanded, and a hub id as it is."""
    path = Path(name).expanduser()
    return str(path) if path.exists() else name


def _is_spacy(path: Path) -> bool:
    return (path / "config.cfg").is_file() and (path / "meta.json").is_file()


def _unknown_file(path: Path) -> A2TError:
    if (path.parent / "config.json").is_file():
        return A2TError(f"{path} is one file of a model. Give its folder, {path.parent}.")
    if path.suffix in (".bin", ".ftz"):
        return A2TError(f"{path} {_FASTTEXT}")
    return A2TError(
        f"{path} is no model. Give a folder, a .joblib, .pkl or .onnx file, or a Python file that sets `model`."
    )
