"""Hashes that tell whether two models are the same."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from tokenizers.implementations import BaseTokenizer

from textattack_a2t.storage import hash_of

# Config keys that say where a model came from, and not how it answers.
_PROVENANCE = ("_name_or_path", "transformers_version", "architectures", "dtype", "torch_dtype")
_CHUNK_BYTES = 2**20


class Identity(NamedTuple):
    """What a model is, for deciding whether stored results belong to it.

    A digest that is not lasting stays the same from run to run, but may miss a change: nothing shows that a function's
    code or a service's model was replaced. It is good for going on with a run that was cut off, and for no other reuse.
    """

    digest: str  # Of the weights, the config and the tokenizer, as far as they can be seen.
    lasting: bool
    weights: str | None = None  # `weights_hash` of a torch model.


def weights_hash(model: object) -> str | None:
    """Return the SHA-256 of a torch model's weights, or None for another object. Stored files hold this hash."""
    return tensors_hash(model.state_dict()) if isinstance(model, torch.nn.Module) else None


def tensors_hash(tensors: Mapping[str, Any]) -> str:
    """Return the SHA-256 of some named tensors."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(name.encode())
        if torch.is_tensor(tensor) and not tensor.is_meta:
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def config_hash(config: object) -> str | None:
    """Return a hash of a transformers config that is the same wherever it is stored, or None for another object."""
    if not isinstance(config, transformers.PretrainedConfig):
        return None
    settings = json.loads(config.to_json_string(use_diff=False))
    return hash_of([{name: value for name, value in settings.items() if name not in _PROVENANCE}])


def tokenizer_hash(tokenizer: object) -> str | None:
    """Return a hash of all that decides a text's tokens, or None for a tokenizer that cannot be looked into."""
    if isinstance(tokenizer, BaseTokenizer):  # That of TextAttack's LSTM and CNN.
        return hash_of([json.loads(tokenizer.to_str())])
    if not isinstance(tokenizer, transformers.PreTrainedTokenizerBase):
        return None
    if isinstance(tokenizer, transformers.PreTrainedTokenizerFast):
        rules = json.loads(tokenizer.backend_tokenizer.to_str())
        del rules["truncation"], rules["padding"]  # transformers sets these anew for each call.
    else:
        switches = {name: value for name, value in tokenizer.init_kwargs.items() if isinstance(value, bool)}
        rules = {"class": type(tokenizer).__name__, "vocabulary": tokenizer.get_vocab(), "switches": switches}
    limits = [tokenizer.model_max_length, tokenizer.truncation_side, tokenizer.padding_side]
    return hash_of([rules, limits, tokenizer.special_tokens_map, tokenizer.model_input_names])


def files_hash(path: Path) -> str:
    """Return a hash of a file, or of all the files in a folder apart from hidden ones and Markdown notes."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    digest = hashlib.sha256()
    for file in files:
        parts = file.relative_to(path).parts
        if file.is_dir() or file.suffix == ".md" or any(part.startswith(".") for part in parts):
            continue
        digest.update("/".join(parts).encode())
        with file.open("rb") as content:
            while chunk := content.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest()
