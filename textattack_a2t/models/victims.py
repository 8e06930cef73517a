"""TextAttack's model wrappers as victims for the engine."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from textattack.models.tokenizers import GloveTokenizer
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper, PyTorchModelWrapper

from textattack_a2t.engine.runtime import Runtime
from textattack_a2t.engine.victims import Victim, gradients
from textattack_a2t.engine.victims.function import FunctionVictim, Reading, single
from textattack_a2t.engine.victims.torch_model import Differentiable
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_multi_label, is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.overrides import behaves_as

TEXTATTACK_BATCH_SIZE = 32
_readings: WeakKeyDictionary[ModelWrapper, Reading] = WeakKeyDictionary()


def default_batch_size(wrapper: ModelWrapper) -> int:
    """Where we make the batches, a token budget bounds their memory, so the number of rows need not."""
    return 2048 if _is_plain_transformer(wrapper) or getattr(wrapper, "metered", False) else TEXTATTACK_BATCH_SIZE


def victim_of(wrapper: ModelWrapper, batch_size: int | None = None) -> Victim:
    if not isinstance(wrapper, ModelWrapper) or not hasattr(wrapper, "model"):
        raise A2TError(
            f"The model is a {type(wrapper).__name__}. Give a TextAttack wrapper that has a `model`, such as "
            "HuggingFaceModelWrapper(model, tokenizer)."
        )
    config, batch_size = getattr(_model(wrapper), "config", None), batch_size or default_batch_size(wrapper)
    if getattr(config, "problem_type", None) == "regression":
        raise A2TError("This model is set up for regression, and A2T attacks classifiers. Use such a model.")
    inner = _inner(wrapper, batch_size)
    multi_label = getattr(wrapper, "multi_label", is_multi_label(config))
    if _is_plain_transformer(wrapper):
        inner.multi_label = multi_label
        return inner

    def call(texts: list[Any]) -> Any:
        if isinstance(getattr(wrapper, "tokenizer", None), GloveTokenizer) and not isinstance(texts[0], str):
            raise A2TError("TextAttack's LSTM and CNN read one text, not a pair. Name one with --input-columns.")
        return wrapper(texts)

    stated = getattr(wrapper, "outputs", None)
    stated = "logits" if type(wrapper) is HuggingFaceModelWrapper else stated if isinstance(stated, str) else None
    if wrapper not in _readings or stated:
        _readings[wrapper] = Reading(type(wrapper).__name__, stated, multi_label)
        _readings[wrapper].classes = getattr(wrapper, "probed", np.zeros((0, 0))).shape[1]
    victim = FunctionVictim(call, _readings[wrapper], batch_size, inner)
    victim.metered = getattr(wrapper, "metered", False)
    return victim


def _model(wrapper: ModelWrapper) -> Any:
    return wrapper.model.module if isinstance(wrapper.model, torch.nn.DataParallel) else wrapper.model


def _is_plain_transformer(wrapper: ModelWrapper) -> bool:
    # HuggingFaceModelWrapper refuses a PEFT model, so people reach for its parent.
    plain = type(wrapper).__call__ in (HuggingFaceModelWrapper.__call__, PyTorchModelWrapper.__call__)
    return plain and is_transformer(_model(wrapper), getattr(wrapper, "tokenizer", None))


def _inner(wrapper: Any, batch_size: int) -> Victim:
    """The model under a wrapper, as far as it gives gradients."""
    model, inner = _model(wrapper), Victim()
    if is_transformer(model, getattr(wrapper, "tokenizer", None)):
        return TransformerVictim(model, wrapper.tokenizer, max_rows=batch_size)
    if behaves_as(wrapper, PyTorchModelWrapper, "get_grad"):  # That one turns dropout on and overwrites `.grad`.
        tables = (module for module in model.modules() if isinstance(module, torch.nn.Embedding))
        table = model.get_input_embeddings() if hasattr(model, "get_input_embeddings") else next(tables, None)
        if table is not None and gradients.flow_through(model):
            inner = Differentiable.of(
                model, table, lambda columns: torch.as_tensor(wrapper.tokenizer([single(columns)]))[0].tolist()
            )
    elif not any(behaves_as(wrapper, ModelWrapper, name) for name in ("get_grad", "_tokenize")):
        inner = Differentiable(
            lambda columns: wrapper.tokenize([single(columns)])[0],
            lambda question: np.asarray(wrapper.get_grad(single(question.columns))["gradient"]),
        )
    inner.runtime = Runtime(model)
    return inner
