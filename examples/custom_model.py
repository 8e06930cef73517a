"""Harden a plain torch model. It needs an embedding layer, and a tokenizer from texts to rows of ids."""

import re
import zlib
from pathlib import Path
from typing import Any

import textattack
import torch

import textattack_a2t as a2t

DATA = Path(__file__).parent / "data"
BUCKETS = 4096
LENGTH = 32


def tokenize(texts: list[str]) -> list[list[int]]:
    """Return `LENGTH` ids for each text: a hash of each word, and then 0 for padding."""
    rows = []
    for text in texts:
        words = re.findall(r"\w+", text.lower())[:LENGTH]
        ids = [1 + zlib.crc32(word.encode()) % BUCKETS for word in words]
        rows.append(ids + [0] * (LENGTH - len(ids)))
    return rows


class BagOfWords(torch.nn.Module):
    """A linear classifier on the mean of a text's word embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(1 + BUCKETS, 16, padding_idx=0)
        self.head = torch.nn.Linear(16, 2)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """Return [texts, 2] logits for [texts, LENGTH] ids."""
        return self.head(self.embedding(ids).tanh().mean(1))


def main(**assets: Any) -> None:
    """Train the model with A2T, and print how robust it is."""
    torch.manual_seed(0)
    wrapper = textattack.models.wrappers.PyTorchModelWrapper(BagOfWords(), tokenize)
    train = a2t.load_dataset(DATA / "train.csv")
    test = a2t.load_dataset(DATA / "test.csv")
    settings: Any = {"num_epochs": 12, "num_clean_epochs": 10, "learning_rate": 0.1, "overwrite": True}
    args = a2t.TrainingArgs(output_dir="outputs/custom", **settings)
    a2t.Trainer(wrapper, attack=a2t.A2T.build(wrapper, **assets), train_dataset=train, training_args=args).train()
    print(repr(a2t.robustness(wrapper, test, attacks=["a2t"], aopc_rows=0, judge="none", **assets)))


if __name__ == "__main__":
    main(assets="portable")
