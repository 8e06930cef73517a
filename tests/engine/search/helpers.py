"""Victims and readers of results for the tests of searches."""

import random

import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper

from tests import tiny
from textattack_a2t.bridge.runner import Runner

LONG_ROW = [("bad dull" + " the" * 70, 0)]


def lines(attack, rows):
    """Attack (text, label) rows, and return the lines of the attack log."""
    return [record.to_json() for record in Runner(attack).run(Dataset(list(rows)), range(len(rows)))]


def wins(found):
    """Return the number of edits in each success, by its row."""
    return {line["index"]: len(line["swaps"]) for line in found if line["outcome"] == "succeeded"}


def answer(wrapper, text):
    return wrapper.model(**wrapper.tokenizer(text, truncation=True, return_tensors="pt")).logits.argmax().item()


def erratic(count, words):
    """A random model, in which swaps interact, and rows that it gets right."""
    wrapper, draw = HuggingFaceModelWrapper(*tiny.untrained("bert", num_labels=3)), random.Random(0)
    texts = [" ".join(draw.choices([*tiny.SYNONYMS, "the", "was", "cast"], k=words)) for _ in range(count)]
    return wrapper, [(text, answer(wrapper, text)) for text in texts]


class Tally(ModelWrapper):
    """Adds up the weights of the words, and ranks them from the first to the last."""

    def __init__(self, weights):
        self.model, self.weights, self.texts = None, weights, []

    def __call__(self, texts):
        self.texts += texts
        return torch.tensor([[-2.0, sum(self.weights.get(w, 0) for w in text.split()) - 3] for text in texts])

    def get_grad(self, text):
        return {"gradient": -torch.arange(-len(text.split()), 0.0)[:, None].numpy()}

    def _tokenize(self, texts):
        return [text.split() for text in texts]
