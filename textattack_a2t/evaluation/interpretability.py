"""How faithful LIME's explanations of a model are: section 5.5 of the paper."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.linear_model import Ridge

from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.transformer import TransformerVictim

Predict = Callable[[list[Columns]], Sequence[torch.Tensor]]

K = 10
PERTURBATIONS = 1000
_KERNEL_WIDTH = 0.25  # LIME's for text, on cosine distances.


def aopc(predict: Predict, text: Text, draw: np.random.Generator) -> float:
    """Return one text's area over the perturbation curve, the paper's Equation 3.

    That is 1/(K+1) Σₖ f(x) − f(x less its top k words), where f is the probability of the predicted class.
    """
    bag = _Bag(text)
    if not bag.size:
        return 0.0
    [original] = predict([text.columns])
    target = int(original.argmax())

    def confidence(masks: np.ndarray) -> np.ndarray:
        """Return f for copies of the text. Each mask says which of its distinct words a copy keeps."""
        distinct, inverse = np.unique(masks, axis=0, return_inverse=True)
        found = torch.stack(list(predict([bag.keeping(mask) for mask in distinct])))
        return found[:, target].double().numpy()[inverse.ravel()]

    ranks = np.argsort(np.argsort(-lime(confidence, bag.size, draw), kind="stable"))
    remaining = confidence(ranks >= np.arange(1, K + 1)[:, None])
    return float((float(original[target]) - remaining).sum() / (K + 1))


def as_read(victim: Victim, columns: Columns) -> Text:
    """Return a text without the words past the model's window, which removing others would bring into its view."""
    text = Text.split(victim.clip(columns))
    if not isinstance(victim, TransformerVictim):
        return text
    ends = [len(column) for column in text.columns]
    read = victim.align(text)
    for index in reversed(range(len(read))):
        column, start, _ = text.span(index)
        ends_the_column = index + 1 == len(read) or text.column_of[index + 1] != column
        if not read[index] and (ends_the_column or not read[index + 1]):
            ends[column] = start
    return Text.split([column[:end] for column, end in zip(text.columns, ends, strict=True)])


def lime(confidence: Callable[[np.ndarray], np.ndarray], size: int, draw: np.random.Generator) -> np.ndarray:
    """Return each word's weight in a ridge regression on copies with random words removed (Ribeiro et al., 2016)."""
    removed = np.concatenate([[0], draw.integers(1, size + 1, PERTURBATIONS - 1)])
    masks = draw.permuted(np.arange(size) >= removed[:, None], axis=1)
    distances = 1 - np.sqrt(masks.mean(1))
    closeness = np.exp(-0.5 * (distances / _KERNEL_WIDTH) ** 2)
    return Ridge(alpha=1).fit(masks.astype(float), confidence(masks), sample_weight=closeness).coef_


class _Bag:
    """A text's distinct words. As in LIME, a word is removed wherever it occurs in its column."""

    def __init__(self, text: Text) -> None:
        numbers: dict[tuple[int, str], int] = {}
        self._columns = text.columns
        self._spans = [
            (*text.span(index), numbers.setdefault(word, len(numbers)))
            for index, word in enumerate(zip(text.column_of, text.words, strict=True))
        ]
        self.size = len(numbers)

    def keeping(self, mask: np.ndarray) -> Columns:
        """Return the text with only those distinct words that the mask keeps."""
        pieces: list[list[str]] = [[] for _ in self._columns]
        positions = [0] * len(self._columns)
        for column, start, end, number in self._spans:
            if not mask[number]:
                pieces[column].append(self._columns[column][positions[column] : start].removesuffix(" "))
                positions[column] = end
        rests = (column[position:] for column, position in zip(self._columns, positions, strict=True))
        return tuple(("".join(parts) + rest).strip() for parts, rest in zip(pieces, rests, strict=True))
