"""TextAttack's model wrappers as victims for the engine."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, Protocol, runtime_checkable
from weakref import WeakKeyDictionary

import numpy as np
import torch
import transformers
from textattack.models.tokenizers import GloveTokenizer
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper

from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims import GradientRequest, Victim, gradients
from textattack_a2t.engine.victims.function import FunctionVictim, Input, single
from textattack_a2t.engine.victims.torch_model import Differentiable
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_multi_label, is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.models.function_wrapper import FunctionWrapper
from textattack_a2t.models.scale import Scale
from textattack_a2t.models.stated import Stated
from textattack_a2t.options.flags import given
from textattack_a2t.overrides import behaves_as

TEXTATTACK_BATCH_SIZE = 32
_LARGE_BATCH_SIZE = 2048
_scales: WeakKeyDictionary[ModelWrapper, Scale] = WeakKeyDictionary()  # What each user's wrapper has shown so far.


class WrapperParts(NamedTuple):
    """The attributes that a user's wrapper may have. One that it lacks is None."""

    network: Any  # Its `model`, out of any DataParallel.
    config: Any
    tokenizer: Any
    multi_label: bool
    outputs: str | None  # What it says that its scores are.


def parts_of(wrapper: ModelWrapper) -> WrapperParts:
    """Look into a wrapper, which may be of any class that a user wrote."""
    if not isinstance(wrapper, ModelWrapper) or not hasattr(wrapper, "model"):
        raise A2TError(
            f"The model is a {type(wrapper).__name__}. Give a TextAttack wrapper that has a `model`, such as "
            "HuggingFaceModelWrapper(model, tokenizer)."
        )
    network = wrapper.model.module if isinstance(wrapper.model, torch.nn.DataParallel) else wrapper.model
    config = getattr(network, "config", None)
    stated = Stated.by(wrapper)
    return WrapperParts(
        network,
        config,
        tokenizer=getattr(wrapper, "tokenizer", None),
        multi_label=given(stated.multi_label, is_multi_label(config)),
        outputs=stated.scale,
    )


def has_stock_call(wrapper: ModelWrapper) -> bool:
    """Return whether a wrapper only tokenizes and calls its model, as TextAttack's own two do."""
    return type(wrapper).__call__ in (HuggingFaceModelWrapper.__call__, PyTorchModelWrapper.__call__)


def default_batch_size(wrapper: ModelWrapper) -> int:
    """Return how many texts a model is given at once. That is many where we cut them into batches ourselves."""
    if isinstance(wrapper, FunctionWrapper):
        return _LARGE_BATCH_SIZE if wrapper.metered or wrapper.inner else TEXTATTACK_BATCH_SIZE
    return _LARGE_BATCH_SIZE if _is_plain_transformer(wrapper) else TEXTATTACK_BATCH_SIZE


def victim_of(wrapper: ModelWrapper, batch_size: int | None = None) -> Victim:
    """Return a new victim for a wrapper. `Model.victim` keeps one, for callers that have a `Model`."""
    batch_size = batch_size or default_batch_size(wrapper)
    if isinstance(wrapper, FunctionWrapper):
        victim = FunctionVictim(wrapper, batch_size, wrapper.inner or Victim())
        victim.metered = wrapper.metered
        victim.confirmations = wrapper.confirmations
        victim.rejects_texts = wrapper.rejects_texts
        return victim
    parts = parts_of(wrapper)
    if isinstance(parts.config, transformers.PretrainedConfig) and parts.config.problem_type == "regression":
        raise A2TError("This model is set up for regression, and A2T attacks classifiers. Use such a model.")
    inner = _inner_victim(wrapper, parts, batch_size)
    if _is_plain_transformer(wrapper):
        inner.multi_label = parts.multi_label
        return inner
    victim = FunctionVictim(_WrapperScorer(wrapper, parts), batch_size, inner)
    if not isinstance(parts.network, torch.nn.Module):  # It may call anything, and so may answer at random.
        victim.confirmations = 1
    return victim


def attacking(wrapper: ModelWrapper, original: Columns) -> AbstractContextManager[None]:
    """Return a block for one of TextAttack's own searches on one row, in which rejected texts are passed over."""
    return wrapper.attacking(single(original)) if isinstance(wrapper, FunctionWrapper) else nullcontext()


def _is_plain_transformer(wrapper: ModelWrapper) -> bool:
    parts = parts_of(wrapper)
    return has_stock_call(wrapper) and is_transformer(parts.network, parts.tokenizer)


class _WrapperScorer:
    """Calls a user's wrapper, and checks the shape and the scale of what it returns."""

    def __init__(self, wrapper: ModelWrapper, parts: WrapperParts) -> None:
        self._wrapper = wrapper
        self._name = type(wrapper).__name__
        self._tokenizer = parts.tokenizer
        self._classes = 0
        self.multi_label = parts.multi_label
        stated = "logits" if type(wrapper) is HuggingFaceModelWrapper else parts.outputs
        if wrapper not in _scales or stated:
            _scales[wrapper] = Scale(self._name, stated, multi_label=parts.multi_label)
        self._scale = _scales[wrapper]

    @property
    def gives_probabilities(self) -> bool:
        """Whether `score` gives probabilities. That is known once it has been called."""
        return self._scale.gives_probabilities

    def score(self, texts: list[Input]) -> np.ndarray:
        """Return [texts, classes] probabilities or logits."""
        if isinstance(self._tokenizer, GloveTokenizer) and not isinstance(texts[0], str):
            raise A2TError("TextAttack's LSTM and CNN read one text, not a pair. Name one with --input-columns.")
        if self._classes or len(texts) == 1:
            scores = self._rows(texts)
        else:  # A first text on its own shows which axis is which.
            scores = np.concatenate([self._rows(texts[:1]), self._rows(texts[1:])])
        self._scale.settle_for_wrapper(scores)
        return self._scale.read(scores)

    score_again = score

    def _rows(self, texts: list[Input]) -> np.ndarray:
        """Call the wrapper, and return its scores as [texts, classes]."""
        with keeping_settings(self._tokenizer):
            raw = self._wrapper(texts)
        scores = raw.detach().cpu().double().numpy() if torch.is_tensor(raw) else np.asarray(raw, dtype=float)
        shape = scores.shape
        if scores.size == len(texts):
            raise A2TError(
                f"{self._name} returns one score a text, which could be a logit or a probability. "
                "Make it return one for each class, such as [0, logit] or [1 - p, p]."
            )
        if scores.ndim == 1:  # One text's row, without the batch's axis.
            scores = scores[None]
        elif scores.ndim == 3 and shape[1] == 1:  # Each text was scored as a batch of one.
            scores = scores[:, 0]
        if scores.shape != (len(texts), self._classes or scores.shape[-1]):
            raise A2TError(
                f"{self._name} returns scores of the shape {shape} for {len(texts)} texts. "
                "Make it return one row a text, with one score for each class."
            )
        self._classes = scores.shape[1]
        return scores


def _inner_victim(wrapper: ModelWrapper, parts: WrapperParts, batch_size: int) -> Victim:
    """Return the model under a wrapper as a victim, with gradients if there is a way to get them."""
    if is_transformer(parts.network, parts.tokenizer):
        return TransformerVictim(parts.network, parts.tokenizer, max_rows=batch_size)
    if behaves_as(wrapper, PyTorchModelWrapper, "get_grad"):  # That method turns dropout on and overwrites `.grad`.
        inner = _through_embedding(parts)
    elif any(behaves_as(wrapper, ModelWrapper, method) for method in ("get_grad", "_tokenize")):
        inner = Victim()
    else:
        inner = _through_get_grad(wrapper, parts)
    inner.runtime = Runtime(parts.network)
    return inner


@runtime_checkable
class _NamesItsEmbedding(Protocol):
    """A torch model that says which of its layers embeds the tokens."""

    def get_input_embeddings(self) -> torch.nn.Module:
        """Return the layer that turns token ids into embeddings."""


def _through_embedding(parts: WrapperParts) -> Victim:
    """Return a victim that takes a plain torch model's gradients at its embedding layer, if it has one."""
    network = parts.network
    embedding: torch.nn.Module | None
    if isinstance(network, _NamesItsEmbedding):
        embedding = network.get_input_embeddings()
    else:
        embedding = next((module for module in network.modules() if isinstance(module, torch.nn.Embedding)), None)
    if embedding is None or not gradients.flow_through(parts.network):
        return Victim()

    def token_ids(columns: Columns) -> list[int]:
        with keeping_settings(parts.tokenizer):
            return torch.as_tensor(parts.tokenizer([single(columns)]))[0].tolist()

    return Differentiable.of(parts.network, embedding, token_ids)


def _through_get_grad(wrapper: ModelWrapper, parts: WrapperParts) -> Victim:
    """Return a victim that takes its gradients from the wrapper's own `get_grad`."""

    def tokenize(columns: Columns) -> Sequence[Any]:
        with keeping_settings(parts.tokenizer):
            return wrapper.tokenize([single(columns)])[0]

    def gradient(request: GradientRequest) -> np.ndarray:
        with keeping_settings(parts.tokenizer):
            return np.asarray(wrapper.get_grad(single(request.columns))["gradient"])

    return Differentiable(tokenize, gradient)
