"""Loading the models that an attack uses, and turning any model's failure to load into one line."""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any, TypeVar

import torch
import transformers
from safetensors import SafetensorError
from textattack.shared import utils

from textattack_a2t.assets.checkpoints import checked_checkpoints, quiet
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.edits.masked_lm import MaskedLM
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import given
from textattack_a2t.plugin.deferred import quick_imports

T = TypeVar("T")

USE_URL = "https://tfhub.dev/google/universal-sentence-encoder/3"  # The one that TextAttack's recipes use.

_loaded: ContextVar[dict[tuple[str, str], Any] | None] = ContextVar("loaded", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Within this block each model is loaded once, and the attacks that name it share its caches."""
    token = _loaded.set(given(_loaded.get(), {}))
    try:
        yield
    finally:
        _loaded.reset(token)


def load_encoder(name: str) -> Encoder:
    """Load a sentence-transformers model from the hub or a folder, leaving torch's random state as it was."""

    def load() -> Encoder:
        with (
            loading("sentence encoder", name, "--sentence-encoder"),
            torch.random.fork_rng(devices=[]),
            quick_imports(),
        ):
            from sentence_transformers import SentenceTransformer

            encoder = Encoder(cache_first(SentenceTransformer, name, device=str(utils.device)).eval())
            encoder.embed(["A first text."])  # The library imports more on its first call, which is usually its last.
        return encoder

    return _shared(("encoder", name), load)


def load_masked_lm(name: str) -> MaskedLM:
    """Load a masked language model from the hub or a folder. A model with no trained head for that is refused."""

    def load() -> MaskedLM:
        with loading("masked language model", name, "--masked-lm"), torch.random.fork_rng(devices=[]), quiet():
            auto = transformers.AutoModelForMaskedLM
            model, report = cache_first(auto.from_pretrained, name, output_loading_info=True)
            tokenizer = cache_first(transformers.AutoTokenizer.from_pretrained, name)
            if report["missing_keys"] or tokenizer.mask_token is None:
                raise ValueError("it was not trained to fill masks")
        return MaskedLM(model.to(utils.device), tokenizer)

    return _shared(("masked", name), load)


def use_location() -> str:
    """Return the address or folder of the Universal Sentence Encoder."""
    return os.environ.get("TEXTATTACK_A2T_USE") or USE_URL


def load_use(location: str | None = None) -> Any:
    """Load the Universal Sentence Encoder, as TensorFlow's own callable."""
    if not find_spec("tensorflow_hub"):
        raise A2TError(
            "The Universal Sentence Encoder needs TensorFlow. Install the `tensorflow-hub` extra, as in "
            "`pip install '.[tensorflow-hub]'`."
        )
    location = location or use_location()

    def load() -> Any:
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Or TensorFlow takes all of the GPU's memory.
        try:
            import tensorflow_hub
        except ImportError as error:
            raise A2TError(
                f"Cannot import tensorflow_hub: {brief(error)}. Install the `tensorflow-hub` extra."
            ) from error
        with loading("Universal Sentence Encoder", location, "TEXTATTACK_A2T_USE"):
            return tensorflow_hub.load(location)

    return _shared(("use", location), load)


def remote_code() -> dict[str, bool]:
    """Return the keyword that says whether a model's own code may run. Without it, transformers would ask."""
    return {"trust_remote_code": bool(Options.of().trust_remote_code)}


@contextmanager
def loading(what: str, name: str, flag: str) -> Iterator[None]:
    """Load a model within this block: its checkpoint is checked, and a failure becomes an `A2TError` naming `flag`."""
    try:
        with checked_checkpoints(**remote_code()):
            yield
    except A2TError:
        raise
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError, pickle.UnpicklingError) as error:
        if "trust_remote_code" in str(error):
            raise A2TError(
                f"The {what} {name!r} comes with code of its own. If you trust it, add --trust-remote-code."
            ) from error
        raise A2TError(
            f"Cannot load the {what} {name!r}: {brief(error)}. Give {flag} a hub id that you can reach, or a folder."
        ) from error


def cache_first(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """Call a `from_pretrained` on the cache alone, and only if that fails with the network. Use it within `loading`."""
    with suppress(Exception):  # A partial cache fails in many ways; the second attempt reports the real cause.
        return load(name, local_files_only=True, **remote_code(), **options)
    return load(name, **remote_code(), **options)


def _shared(key: tuple[str, str], load: Callable[[], T]) -> T:
    """Return what `load` gives, which within `sharing` is called only once for each key."""
    loaded = given(_loaded.get(), {})
    if key not in loaded:
        loaded[key] = load()
    return loaded[key]
