"""Every asset that a default run may need: where it is, and how to get it."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import huggingface_hub as hub
import nltk
from textattack.shared import utils

from textattack_a2t.assets import models, synonyms, taggers
from textattack_a2t.assets.acceptance import FITTED
from textattack_a2t.assets.download import textattack_cache
from textattack_a2t.assets.presets import CAUSAL_LM, MASKED_LM, NLI_MODEL, PRESETS
from textattack_a2t.errors import A2TError, brief

_TRANSFORMER = ("model.safetensors", "*.json", "*.txt", "*.model")
_NLTK = ("taggers/averaged_perceptron_tagger_eng", "taggers/universal_tagset", "corpora/wordnet", "corpora/omw-1.4")
_BASELINES = "paper: TextAttack's baselines"


class Asset(NamedTuple):
    """A table or model that `textattack doctor` shows and can fetch."""

    name: str
    purpose: str
    origin: str
    find: Callable[[], object]  # Its place, or None.
    download: Callable[[], object]

    def fetch(self) -> None:
        """Download the asset, or raise `A2TError`."""
        try:
            self.download()
        except A2TError:
            raise
        except Exception as error:  # TextAttack's downloads raise the base class.
            raise A2TError(f"Could not get it from {self.origin}: {brief(error)}.") from error


def assets(preset: str | None) -> list[Asset]:
    """Return the assets of one preset, or with None of both."""
    portable = [
        Asset("wordnet", "portable: synonyms", "this package", lambda: synonyms.EMBEDDED, _nothing),
        Asset("TextBlob's lexicon", "portable: tagger", "PyPI", lambda: _package("textblob"), _nothing),
        _on_hub(PRESETS["portable"]["sentence_encoder"], "portable: sentence encoder", *_TRANSFORMER),
    ]
    paper = [
        Asset(
            "counter-fitted",
            "paper: synonyms",
            synonyms.COUNTER_FITTED.url,
            synonyms.counter_fitted_path,
            lambda: synonyms.load_table("counter-fitted"),
        ),
        _on_hub(PRESETS["paper"]["sentence_encoder"], "paper: sentence encoder", *_TRANSFORMER),
        _on_hub(taggers.FLAIR_MODEL, "paper: tagger", taggers.FLAIR_FILE),
        _on_hub("bert-base-uncased", _BASELINES, *_TRANSFORMER),
        *map(_of_textattack, ("word_embeddings/paragramcf", "transformations/hownet/word_candidates_sense.pkl")),
        *map(_of_nltk, _NLTK),
        Asset("Universal Sentence Encoder", _BASELINES, models.use_location(), _use_folder, models.load_use),
    ]
    shared = [
        _on_hub(MASKED_LM, "masked LM", *_TRANSFORMER),
        _on_hub(NLI_MODEL, "finding contradictions", *_TRANSFORMER),
        _on_hub(FITTED["masked_lm"], "a2t-fluent's masked LM", *_TRANSFORMER),
        _on_hub(CAUSAL_LM, "a2t-fluent's second opinion", *_TRANSFORMER),
    ]
    if preset == "portable":
        return [*portable, *shared]
    if preset == "paper":
        fluent_encoder = _on_hub(FITTED["sentence_encoder"], "a2t-fluent's sentence encoder", *_TRANSFORMER)
        return [*shared, fluent_encoder, *paper]
    return [*portable, *shared, *paper]


def _nothing() -> None:
    """Download an asset that is installed with the package."""


def _on_hub(repository: str, purpose: str, weights: str, *others: str) -> Asset:
    """Return a model on the hub. It is found by its file of `weights`, and `others` are patterns of its other files."""

    def find() -> Path | None:
        cached = hub.try_to_load_from_cache(repository, weights)
        return Path(cached).parent if isinstance(cached, str) else None

    def download() -> None:
        hub.snapshot_download(repository, allow_patterns=[weights, *others], ignore_patterns=["onnx/*", "coreml/*"])

    return Asset(repository, purpose, "the model hub", find, download)


def _of_textattack(name: str) -> Asset:
    """Return a file that TextAttack downloads into its own cache."""
    path = textattack_cache() / name
    return Asset(name, _BASELINES, utils.s3_url(name), lambda: _existing(path), lambda: utils.download_from_s3(name))


def _of_nltk(name: str) -> Asset:
    """Return one of NLTK's packages."""

    def find() -> Path | None:
        places = (Path(folder, name + suffix) for folder in nltk.data.path for suffix in ("", ".zip"))
        return next(filter(Path.exists, places), None)

    package = name.partition("/")[2]
    return Asset(package, _BASELINES, "NLTK", find, lambda: nltk.download(package, quiet=True, raise_on_error=True))


def _use_folder() -> Path | None:
    """Return the folder of the Universal Sentence Encoder: the one that the user named, or its cached copy."""
    location = models.use_location()
    cache = os.environ.get("TFHUB_CACHE_DIR") or Path(tempfile.gettempdir(), "tfhub_modules")
    return _existing(Path(location)) or _existing(Path(cache, hashlib.sha1(location.encode()).hexdigest()))


def _package(name: str) -> Path | None:
    """Return the folder of an installed package, or None."""
    spec = find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def _existing(path: Path) -> Path | None:
    return path if path.exists() else None
