"""Which asset plays each part: `paper`, `portable`, or whichever `auto` finds."""

import functools
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import huggingface_hub as hub
import requests
from textattack.shared import logger

from textattack_a2t.assets import synonyms, taggers
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.options.attack import Options

MASKED_LM = "google-bert/bert-base-uncased"
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
CAUSAL_LM = "openai-community/gpt2"
PRESETS = {
    "paper": {
        "synonyms": "counter-fitted",
        "sentence_encoder": "sentence-transformers/stsb-distilbert-base",
        "pos_tagger": taggers.FLAIR_MODEL,
    },
    "portable": {
        "synonyms": "wordnet",
        "sentence_encoder": "sentence-transformers/all-MiniLM-L6-v2",
        "pos_tagger": "portable",
    },
}
AUTO_TAGGER = "nltk"  # As in the paper's code. Its text names Flair, which is far slower.
PROBE_SECONDS = 5.0


def preset_asked(assets: str | None) -> str:
    """Return `auto`, `paper` or `portable`: the argument, else the enclosing command's, else the environment's."""
    preset = Options.of(assets=assets).assets or os.environ.get("TEXTATTACK_A2T_ASSETS") or "auto"
    if preset not in ("auto", *PRESETS):
        raise A2TError(f"Unknown assets {preset!r}. Set --assets or TEXTATTACK_A2T_ASSETS to auto, paper or portable.")
    return preset


def preset_used(assets: str | None) -> str:
    """Return `paper` or `portable`, finding out which if `auto` was asked for."""
    preset = preset_asked(assets)
    return _auto() if preset == "auto" else preset


def choose(part: str, given: Any, assets: str | None) -> Any:
    """Return the asset for a part, such as "synonyms": the one that was asked for, else the preset's."""
    asked = preset_asked(assets)
    given = vars(Options.of(**{part: given}))[part]
    if given is not None:
        return given
    if part == "pos_tagger" and asked == "auto" and _auto() == "paper":
        return AUTO_TAGGER
    return PRESETS[preset_used(assets)][part]


@functools.cache
def _auto() -> str:
    """Return `paper` if all its assets can be had, else `portable`. A mixture would match no published figure."""
    encoder = PRESETS["paper"]["sentence_encoder"]
    missing = _failing(
        {
            f"the counter-fitted vectors ({synonyms.COUNTER_FITTED.url})": _probe_vectors,
            encoder: lambda: _probe_hub(encoder, "model.safetensors"),
            "NLTK's tagger": _probe_tagger,
        }
    )
    if not missing:
        try:
            synonyms.load_table("counter-fitted")
            _fetch_hub(encoder, "model.safetensors", "*.json", "*.txt")
            return "paper"
        except (A2TError, OSError) as error:
            missing = [f"a download ({brief(error)})"]
    logger.warning(
        f"Using the portable assets, so results will differ from the paper's. Not available: {', '.join(missing)}. "
        "To get them, run once with --assets paper where GitHub and huggingface.co can be reached, or pass local "
        "copies with --synonyms, --sentence-encoder and --pos-tagger. --assets portable skips this check."
    )
    return "portable"


def _failing(probes: Mapping[str, Callable[[], None]]) -> list[str]:
    """Return the names of the probes that fail or are late. They run in threads, as name look-ups obey no time-out."""
    passed: set[str] = set()

    def attempt(name: str) -> None:
        with suppress(OSError):
            probes[name]()
            passed.add(name)

    threads = [threading.Thread(target=attempt, args=(name,), daemon=True) for name in probes]
    deadline = time.monotonic() + PROBE_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))
    return [name for name in probes if name not in passed]


def _probe_vectors() -> None:
    if not synonyms.counter_fitted_path():
        _probe(synonyms.COUNTER_FITTED.url)


def _probe_tagger() -> None:
    """Raise `OSError` if NLTK's tagger is missing. TextAttack downloads it at its first import."""
    try:
        taggers.NltkTagger()
    except A2TError as error:
        raise FileNotFoundError from error


def _probe_hub(repository: str, file: str) -> None:
    if not _in_hub_cache(repository, file):
        _probe(hub.hf_hub_url(repository, file))


def _probe(url: str) -> None:
    """Raise `OSError` unless the URL answers."""
    if hub.constants.HF_HUB_OFFLINE:
        raise ConnectionError("offline mode is on")
    requests.head(url, timeout=PROBE_SECONDS).raise_for_status()


def _in_hub_cache(repository: str, file: str) -> bool:
    return isinstance(hub.try_to_load_from_cache(repository, file), str)


def _fetch_hub(repository: str, weights: str, *others: str) -> None:
    """Download a model's weights and the files that match `others`, unless the weights are cached."""
    if not _in_hub_cache(repository, weights):
        hub.snapshot_download(repository, allow_patterns=[weights, *others])
