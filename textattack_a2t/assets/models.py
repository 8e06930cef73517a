"""Loading the sentence encoder and the masked language model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
import transformers
from textattack.shared.utils import device

from textattack_a2t.engine.encoder import Encoder
from textattack_a2t.engine.masked_lm import MaskedLM
from textattack_a2t.errors import A2TError, brief


def load_encoder(name: str) -> Encoder:
    from sentence_transformers import SentenceTransformer

    with loading("sentence encoder", name, "--sentence-encoder"), torch.random.fork_rng(devices=[]):
        return Encoder(_cache_first(SentenceTransformer, name, device=str(device)).eval())


def load_masked_lm(name: str) -> MaskedLM:
    with loading("masked language model", name, "--masked-lm"), torch.random.fork_rng(devices=[]), _quiet():
        model, report = _cache_first(transformers.AutoModelForMaskedLM.from_pretrained, name, output_loading_info=True)
        tokenizer = _cache_first(transformers.AutoTokenizer.from_pretrained, name)
        if report["missing_keys"] or tokenizer.mask_token is None:
            raise ValueError("it was not trained to fill masks")
    return MaskedLM(model.to(device), tokenizer)


@contextmanager
def loading(what: str, name: str, flag: str) -> Iterator[None]:
    try:
        yield
    except A2TError:
        raise
    except (OSError, ValueError) as error:
        raise A2TError(
            f"Cannot load the {what} {name!r}: {brief(error)}. Give {flag} a hub id that you can reach, or a folder."
        ) from error


def _cache_first(load: Callable[..., Any], name: str, **options: Any) -> Any:
    """A full cache needs no network, and no waiting for one."""
    with suppress(Exception):  # A partial cache fails in many ways; the second attempt reports the real cause.
        return load(name, local_files_only=True, **options)
    return load(name, **options)


@contextmanager
def _quiet() -> Iterator[None]:
    """BERT's checkpoint has a next-sentence head too, which transformers warns about at length."""
    level = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(level)
