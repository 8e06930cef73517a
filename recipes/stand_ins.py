"""Tiny untrained models and a few rows for the smoke scale, which shows only that every step runs."""

from pathlib import Path
from typing import Any

import pandas as pd
import tokenizers
import transformers

EXAMPLES = Path(__file__).parents[1] / "examples" / "data"
_BOUNDS = {"train": (0, 24), "validation": (24, 32), "test": (32, 48)}
_SIZE = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}


def made(folder: Path) -> dict[str, Any]:
    """Make the stand-ins in a folder unless they are there, and return the keys of a scale that name them."""
    bert, roberta, t5 = (str(folder / name) for name in ("bert", "roberta", "t5"))
    reviews, pairs = (pd.read_csv(EXAMPLES / name) for name in ("train.csv", "pairs.csv"))
    sets = {**dict.fromkeys(("imdb", "mr", "yelp"), reviews), **dict.fromkeys(("snli", "mnli"), pairs)}
    done = folder / "done"
    if not done.exists():  # A tokenizer's training is not repeatable.
        for name, frame in sets.items():
            (folder / "data" / name).mkdir(parents=True, exist_ok=True)
            frame.to_csv(folder / "data" / name / "train.csv", index=False)
        _save_models([*reviews["text"], *pairs["premise"], *pairs["hypothesis"]], bert, roberta, t5)
        done.touch()
    return {
        "models": {"bert": bert, "roberta": roberta},
        "assets": {"assets": "portable", "sentence_encoder": bert, "masked_lm": bert},
        "augmentation": {"translation_models": [t5, t5]},
        "splits": {name: {split: ["train", *bounds] for split, bounds in _BOUNDS.items()} for name in sets},
    }


def _save_models(texts: list[str], bert: str, roberta: str, t5: str) -> None:
    """Train two tokenizers on the texts, and save an untrained model into each of the three folders."""
    pieces = tokenizers.BertWordPieceTokenizer()
    merges = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator(texts, 800, show_progress=False)
    merges.train_from_iterator(texts, 800, show_progress=False, special_tokens=["<s>", "<pad>", "</s>"])
    merges.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    core = tokenizers.BertWordPieceTokenizer(pieces.get_vocab())._tokenizer
    words = transformers.BertTokenizerFast(tokenizer_object=core, model_max_length=128)
    letters = transformers.RobertaTokenizerFast(tokenizer_object=merges._tokenizer, model_max_length=128)
    transformers.set_seed(0)
    t5_size = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 4}
    for folder, tokenizer, model in (
        (bert, words, transformers.BertForPreTraining(transformers.BertConfig(vocab_size=len(words), **_SIZE))),
        (roberta, letters, transformers.RobertaModel(transformers.RobertaConfig(vocab_size=len(letters), **_SIZE))),
        (t5, words, transformers.T5ForConditionalGeneration(transformers.T5Config(vocab_size=len(words), **t5_size))),
    ):
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
