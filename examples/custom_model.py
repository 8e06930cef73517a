"""Harden a plain torch model. It needs an embedding layer, and a tokenizer from texts to rows of ids."""

import re
import zlib
from pathlib import Path
from typing import Any

import textattack
import torch

import textattack_a2t as a2t

DATA = Path(__file__).parent / "data"
BUCKETS, LENGTH = 4096, 32


def tokenize(texts: list[str]) -> list[list[int]]:
    rows = ([1 + zlib.crc32(word.encode()) % BUCKETS for word in re.findall(r"\w+", text.lower())] for text in texts)
    return [(row + [0] * LENGTH)[:LENGTH] for row in rows]


class BagOfWords(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding, self.head = torch.nn.Embedding(1 + BUCKETS, 16, padding_idx=0), torch.nn.Linear(16, 2)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.embedding(ids).tanh().mean(1))


def main(**assets: Any) -> None:
    torch.manual_seed(0)
    wrapper = textattack.models.wrappers.PyTorchModelWrapper(BagOfWords(), tokenize)
    train, test = (a2t.load_dataset(DATA / name) for name in ("train.csv", "test.csv"))
    settings: Any = {"num_epochs": 12, "num_clean_epochs": 10, "learning_rate": 0.1, "overwrite": True}
    args = a2t.TrainingArgs(output_dir="outputs/custom", **settings)
    a2t.Trainer(wrapper, attack=a2t.A2T.build(wrapper, **assets), train_dataset=train, training_args=args).train()
    print(repr(a2t.robustness(wrapper, test, attacks=["a2t"], aopc_rows=0, judge="none", **assets)))


if __name__ == "__main__":
    main(assets="portable")
