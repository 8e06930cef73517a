"""Adding rewritten rows to a training set, as the paper's baselines do."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from textattack.datasets import Dataset
from textattack.shared import logger, utils
from tqdm.auto import tqdm

from textattack_a2t.assets import models
from textattack_a2t.assets.download import cache_dir
from textattack_a2t.assets.presets import MASKED_LM
from textattack_a2t.attacks.components.editable import AttackColumns
from textattack_a2t.data.rows import load_rows
from textattack_a2t.data.split_names import TRAIN
from textattack_a2t.errors import A2TError
from textattack_a2t.models.identity import weights_hash
from textattack_a2t.storage import atomic, hash_of
from textattack_a2t.training.args import GAMMA, check_gamma, share_of
from textattack_a2t.training.rewriting import BackTranslation, Rewriter, Ssmba, Translator

FORMAT = "textattack-a2t/augmented"
VERSION = 1
METHODS = ("ssmba", "back-translation")
WMT19 = ("facebook/wmt19-en-de", "facebook/wmt19-de-en")
_BLOCK = 128  # Texts that are seeded and cached together.
_TRIES = 10  # How often a text is rewritten, if it keeps coming back unchanged.


def augment(
    dataset: Any,
    method: str,
    *,
    gamma: float = GAMMA,
    random_seed: int = 786,
    attack_columns: str | Sequence[str] | None = None,
    masked_lm: str | Path | None = None,
    translation_models: Sequence[str | Path] | None = None,
) -> Dataset:
    """Return the data set with rewritten copies of a random share of its rows appended.

    Args:
        dataset: A TextAttack data set, or anything that `load_dataset` reads, such as a data frame.
        method: `ssmba` or `back-translation`.
        gamma: The share of the rows that get a copy.
        attack_columns: Those that are rewritten. By default the last.
        masked_lm: For SSMBA. By default `google-bert/bert-base-uncased`.
        translation_models: Two sequence-to-sequence models, there and back. By default WMT19's English and German.
    """
    check_gamma(gamma)
    if not isinstance(dataset, Dataset):
        dataset = load_rows(dataset, split=TRAIN).labelled(None)
    columns = AttackColumns(attack_columns).among(dataset.input_columns)
    rewriter = _rewriter(method, masked_lm, translation_models)
    rows = [dataset[index] for index in range(len(dataset))]
    chosen = random.Random(random_seed).sample(rows, len(rows))[: share_of(len(rows), gamma)]
    texts = [row[column] for row, _ in chosen for column in columns]
    key = [FORMAT, VERSION, method, random_seed, *map(weights_hash, rewriter.models)]
    new = []
    for first in tqdm(range(0, len(texts), _BLOCK), desc=method, unit="block", smoothing=0, dynamic_ncols=True):
        new += _cached(rewriter, texts[first : first + _BLOCK], key)
    left = iter(new)
    copies = [({**row, **{column: next(left) for column in columns}}, label) for row, label in chosen]
    added = [copy for copy, (row, _) in zip(copies, chosen, strict=True) if copy[0] != row]
    if len(added) < len(chosen):
        logger.warning(f"{len(chosen) - len(added)} of {len(chosen)} rows came back unchanged, and get no copy.")
    examples = [(tuple(row.values()), label) for row, label in (*rows, *added)]
    return Dataset(examples, input_columns=dataset.input_columns, label_names=dataset.label_names)


def _cached(rewriter: Rewriter, texts: list[str], key: Sequence[object]) -> list[str]:
    """Rewrite a block of texts, or read the result from the cache.

    `key` holds everything besides the texts that affects the result.
    """
    digest = hash_of([*key, *texts])
    path = cache_dir() / "augmented" / f"{digest}.json"
    with suppress(OSError, ValueError, KeyError):
        return json.loads(path.read_bytes())["texts"]
    new = list(texts)
    for attempt in range(_TRIES):
        same = [number for number, text in enumerate(texts) if new[number] == text]
        if same:
            rewritten = rewriter.rewrite([texts[number] for number in same], int(digest[:12], 16) + attempt)
            for number, text in zip(same, rewritten, strict=True):
                new[number] = text
    with suppress(OSError), atomic(path) as file:  # A cache that cannot be written only costs time.
        file.write(json.dumps({"format": FORMAT, "version": VERSION, "texts": new}).encode())
    return new


def _rewriter(method: str, masked_lm: str | Path | None, translators: Sequence[str | Path] | None) -> Rewriter:
    """Load the models of an augmentation."""
    if method not in METHODS:
        raise A2TError(f"There is no augmentation {method!r}. Give one of {list(METHODS)}.")
    if method == "ssmba":
        lm = models.load_masked_lm(str(masked_lm or MASKED_LM))
        if not lm.tokenizer.is_fast:
            raise A2TError(f"SSMBA needs a fast tokenizer, and {masked_lm} has none. Give --masked-lm another model.")
        return Ssmba(lm)
    translators = translators or WMT19
    if len(translators) != 2:
        raise A2TError("--translation-models takes two models, there and back. They may be the same one.")
    there, back = translators
    return BackTranslation(_translator(str(there), "English to German"), _translator(str(back), "German to English"))


def _translator(name: str, direction: str) -> Translator:
    """Load a translation model. `direction` is put in the prompt of a model that needs one."""
    with models.loading("translation model", name, "--translation-models"), torch.random.fork_rng(devices=[]):
        model = models.cache_first(transformers.AutoModelForSeq2SeqLM.from_pretrained, name)
        tokenizer = models.cache_first(transformers.AutoTokenizer.from_pretrained, name)
    return Translator(model.to(utils.device), tokenizer, direction)
