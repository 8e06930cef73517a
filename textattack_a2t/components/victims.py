"""TextAttack's model wrappers as victims for the engine."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from textattack.models.tokenizers import GloveTokenizer
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper

from textattack_a2t.engine import gradients
from textattack_a2t.engine.batching import device_of, evaluating
from textattack_a2t.engine.gradients import Question
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victim import Columns, TransformerVictim, Victim, is_transformer
from textattack_a2t.errors import A2TError

TEXTATTACK_BATCH_SIZE = 32


def default_batch_size(wrapper: ModelWrapper) -> int:
    """Where we make the batches, a token budget bounds their memory, so the number of rows need not."""
    return 2048 if _is_plain_transformer(wrapper) else TEXTATTACK_BATCH_SIZE


def victim_of(wrapper: ModelWrapper, batch_size: int, *, gradients: bool = True) -> Victim:
    """With `gradients`, a model that gives none is refused."""
    config = getattr(wrapper.model, "config", None)
    kind = getattr(config, "problem_type", None)
    if kind == "regression" or (kind == "multi_label_classification" and getattr(config, "num_labels", 1) > 1):
        raise A2TError(
            f"This model is set up for {kind.replace('_', ' ')}, and A2T attacks classifiers that pick one class. "
            "Use such a model."
        )
    if _is_plain_transformer(wrapper):
        return TransformerVictim(wrapper.model, wrapper.tokenizer, max_rows=batch_size)
    if _is_transformer(wrapper):
        return _CalledTransformer(wrapper, batch_size)
    victim = _WrapperVictim(wrapper, batch_size)
    if gradients and not victim.has_gradients:
        raise A2TError(
            f"A2T ranks words by gradients, and this {type(wrapper).__name__} gives none. Wrap a model that has "
            "an embedding layer in HuggingFaceModelWrapper or PyTorchModelWrapper, define `get_grad` and "
            "`_tokenize`, or use a black-box search such as GreedyWordSwapWIR('delete')."
        )
    return victim


def _is_transformer(wrapper: ModelWrapper) -> bool:
    return is_transformer(wrapper.model, getattr(wrapper, "tokenizer", None))


def _is_plain_transformer(wrapper: ModelWrapper) -> bool:
    # HuggingFaceModelWrapper refuses a PEFT model, so people reach for its parent.
    plain = (HuggingFaceModelWrapper.__call__, PyTorchModelWrapper.__call__)
    return _is_transformer(wrapper) and type(wrapper).__call__ in plain


def _single(columns: Columns) -> str | Columns:
    return columns[0] if len(columns) == 1 else columns


def _call(wrapper: ModelWrapper, rows: list[Columns], batch_size: int) -> list[torch.Tensor]:
    """Probabilities from a wrapper's own `__call__`, which may return them or logits."""
    if isinstance(getattr(wrapper, "tokenizer", None), GloveTokenizer) and any(len(row) > 1 for row in rows):
        raise A2TError("TextAttack's LSTM and CNN read one text, not a pair. Name one with --input-columns.")
    order = sorted(range(len(rows)), key=lambda i: sum(map(len, rows[i])))
    found: dict[int, torch.Tensor] = {}
    with evaluating(wrapper.model) if isinstance(wrapper.model, torch.nn.Module) else nullcontext():
        for first in range(0, len(rows), batch_size):
            batch = order[first : first + batch_size]
            raw = wrapper([_single(rows[i]) for i in batch])
            scores = raw.detach().float().cpu() if torch.is_tensor(raw) else torch.tensor(np.asarray(raw)).float()
            scores = scores.reshape(len(batch), -1)
            if scores.shape[1] == 1:
                raise A2TError(
                    f"{type(wrapper).__name__} returns one score a text, which could be a logit or a probability. "
                    "Make it return one for each class, such as [0, logit] or [1 - p, p]."
                )
            if (scores < 0).any() or not torch.allclose(scores.sum(1), torch.ones(len(batch)), atol=1e-5):
                scores = scores.softmax(1)
            found.update(zip(batch, scores, strict=True))
    return [found[i] for i in range(len(rows))]


class _CalledTransformer(TransformerVictim):
    """A custom `__call__` has the last word on predictions; the model under it gives the gradients."""

    def __init__(self, wrapper: ModelWrapper, batch_size: int) -> None:
        super().__init__(wrapper.model, wrapper.tokenizer, max_rows=batch_size)
        self._wrapper, self._batch_size = wrapper, batch_size

    def clip(self, columns: Columns) -> Columns:
        return columns

    def predict(self, rows: list[Columns]) -> list[torch.Tensor]:
        return _call(self._wrapper, rows, self._batch_size)


class _WrapperVictim:
    """A plain torch model with a tokenizer that returns ids, or any wrapper with its own `get_grad`."""

    def __init__(self, wrapper: ModelWrapper, batch_size: int) -> None:
        self._wrapper, self._batch_size = wrapper, batch_size
        self._embedding = None
        if type(wrapper).get_grad is PyTorchModelWrapper.get_grad:
            # The inherited `get_grad` turns dropout on and overwrites `.grad`.
            model = wrapper.model
            tables = (module for module in model.modules() if isinstance(module, torch.nn.Embedding))
            self._embedding = (
                model.get_input_embeddings() if hasattr(model, "get_input_embeddings") else next(tables, None)
            )
            self.has_gradients = self._embedding is not None
        else:
            own = (
                getattr(type(wrapper), name) is not getattr(ModelWrapper, name) for name in ("get_grad", "_tokenize")
            )
            self.has_gradients = all(own)

    def clip(self, columns: Columns) -> Columns:
        return columns

    def align(self, text: Text) -> list[list[int]]:
        return gradients.align_by_prefix(text, self._tokenize)

    def predict(self, rows: list[Columns]) -> list[torch.Tensor]:
        return _call(self._wrapper, rows, self._batch_size)

    def importance(self, questions: list[Question]) -> list[list[float]]:
        with gradients.recording():
            return [gradients.importance(self._gradient(question), question.words) for question in questions]

    def _tokenize(self, columns: Columns) -> Sequence[Any]:
        if self._embedding is None:
            return self._wrapper.tokenize([_single(columns)])[0]
        return torch.as_tensor(self._wrapper.tokenizer([_single(columns)]))[0].tolist()

    def _gradient(self, question: Question) -> np.ndarray:
        if self._embedding is None:
            gradient = np.asarray(self._wrapper.get_grad(_single(question.columns))["gradient"])
        else:
            model = self._wrapper.model
            with evaluating(model), gradients.tapped(self._embedding) as outputs:
                logits = model(torch.tensor([self._tokenize(question.columns)], device=device_of(model)))
            gradient = gradients.loss_gradient(logits, [question.label], outputs[0])
        return gradient.reshape(-1, gradient.shape[-1])  # With one row, it does not matter which axis is the batch.
