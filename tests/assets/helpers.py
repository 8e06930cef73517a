"""Checkpoints with altered settings, and the families of model on which the versions of transformers are compared."""

import json
import shutil
from pathlib import Path

import torch

from tests import tiny

FAMILIES = {
    **{name: {} for name in ("bert", "distilbert", "roberta", "xlm-roberta", "albert", "deberta-v2", "gpt2")},
    "bart": {"encoder_layers": 2},
    "llama": {"rope_theta": 50.0},
    "qwen2": {"rope_theta": 500.0, "rope_scaling": {"rope_type": "linear", "factor": 2.0}},
    "modernbert": {
        "global_rope_theta": 50.0,
        "local_rope_theta": 7.0,
        "global_attn_every_n_layers": 2,
        "num_hidden_layers": 3,
    },
}
TEXTS = [("the film was good and the Story was not a dull tale , é 12",), ("the cast was bad", "a slow plot")]


def save_family(family, folder):
    for part in tiny.untrained(family, **FAMILIES[family]):
        part.save_pretrained(folder)
    return folder


def logits_of(model, tokenizer):
    """Return the logits of a text and of a pair, in one list."""
    with torch.no_grad():
        return [x for texts in TEXTS for x in model(**tokenizer(*texts, return_tensors="pt")).logits[0].tolist()]


def edit(file, without=(), **settings):
    kept = {key: value for key, value in json.loads(file.read_text()).items() if key not in without}
    file.write_text(json.dumps({**kept, **settings}))


def copy_with(source, folder, file, **settings):
    """Copy a model, and change settings in one of its files."""
    edit(Path(shutil.copytree(source, folder), file), **settings)
    return str(folder)
