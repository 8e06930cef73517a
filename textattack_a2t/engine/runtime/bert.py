"""Common names for the parts of BERT, DistilBERT, RoBERTa and XLM-R, so that one pass of ours can run all four."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.overrides import handle_torch_function, has_torch_function

from textattack_a2t.engine.runtime.batching import Tokens, joined
from textattack_a2t.engine.runtime.modules import modules_of
from textattack_a2t.engine.runtime.products import linear

_FAMILIES = ("Bert", "DistilBert", "Roberta", "XLMRoberta")
_HEADS = ("Model", "ForSequenceClassification", "ForMaskedLM")
_CLASSES = {family + head for family in _FAMILIES for head in _HEADS}
_PLAIN_PACKAGES = ("torch.nn.modules.", "transformers.models.", "transformers.activations")

Function = Callable[[torch.Tensor], torch.Tensor]


class Layer(NamedTuple):
    """The modules of one transformer layer, in the order in which they run."""

    query: torch.nn.Linear
    key: torch.nn.Linear
    value: torch.nn.Linear
    attention_dropout: torch.nn.Dropout
    project: torch.nn.Linear
    project_dropout: Function
    attention_norm: Function
    expand: torch.nn.Linear
    activation: Function
    contract: torch.nn.Linear
    dropout: Function
    norm: Function


def is_plain(model: Any) -> bool:
    """Whether a model is of one of the four families, with no hook, adapter, subclass or patched module in it."""
    if type(model).__name__ not in _CLASSES:
        return False
    for module in modules_of(model):
        is_changed = module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module)
        if is_changed or not type(module).__module__.startswith(_PLAIN_PACKAGES):
            return False
    return True


def is_known(model: Any) -> bool:
    """Tell whether the functions here reproduce the model's `forward` exactly: it is plain, with usual settings."""
    if not is_plain(model) or any(vars(module).get("gradient_checkpointing") for module in modules_of(model)):
        return False
    settings = vars(model.config)
    if settings.get("is_decoder") or settings.get("pruned_heads"):
        return False
    return settings.get("position_embedding_type", "absolute") == "absolute"


def placement(model: torch.nn.Module) -> tuple[torch.device, torch.dtype] | None:
    """Return the device and the type of all the model's weights, or None if they differ."""
    weights = (weight for module in modules_of(model) for weight in module._parameters.values())
    found = {(weight.device, weight.dtype) for weight in weights if weight is not None}
    return found.pop() if len(found) == 1 else None


def layers_of(base: Any) -> list[Layer]:
    """Return the layers of a model's body, its `base_model`."""
    if base.config.model_type == "distilbert":
        return [_distilbert_layer(block) for block in base.transformer.layer]
    return [_bert_layer(block) for block in base.encoder.layer]


def embedding_indices(base: Any, batch: Sequence[Tokens]) -> np.ndarray:
    """Return [3, tokens]: the id, position and type of every token in a batch, row after row."""
    lengths = np.array([len(row.ids) for row in batch])
    ids = joined(row.ids for row in batch)
    types = joined(row.type_ids or [0] * len(row.ids) for row in batch)
    row_start = np.repeat(lengths.cumsum() - lengths, lengths)
    reserved = base.embeddings.position_embeddings.padding_idx
    if reserved is None:
        return np.stack([ids, np.arange(len(ids)) - row_start, types])
    # RoBERTa gives its padding token the reserved position, and numbers the other tokens from past it.
    is_real = ids != reserved
    count = is_real.cumsum()
    count_in_row = count - (count - is_real)[row_start]
    return np.stack([ids, count_in_row * is_real + reserved, types])


def embed(base: Any, words: torch.Tensor, positions: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
    """Return the first layer's input, [tokens, width], from the word embeddings, [tokens, width]."""
    tables = base.embeddings
    if base.config.model_type != "distilbert":
        words = words + tables.token_type_embeddings(types)
    return tables.dropout(tables.LayerNorm(words + tables.position_embeddings(positions)))


def feed_forward(layer: Layer, x: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
    """Return a layer's output from its input and its attention's output. All three are [tokens, width]."""
    x = layer.attention_norm(layer.project_dropout(linear(layer.project, attended)) + x)
    activated = activate(layer.activation, linear(layer.expand, x))
    return layer.norm(layer.dropout(linear(layer.contract, activated)) + x)


def activate(activation: Function, x: torch.Tensor) -> torch.Tensor:
    """Return the activation of x, [tokens, width]. The int8 mode takes this call over, and may overwrite x."""
    if has_torch_function((x,)):
        return handle_torch_function(activate, (x,), activation, x)
    # Run GELU on the transpose to bypass oneDNN, which caches a kernel for every shape and so fragments the heap.
    return activation(x.T).T


def classifier_head(model: Any, first: torch.Tensor) -> torch.Tensor:
    """Return the logits, [rows, outputs], from the last layer's output at each row's first token, [rows, width]."""
    if model.config.model_type == "distilbert":
        return model.classifier(model.dropout(model.pre_classifier(first).relu()))
    if model.config.model_type == "bert":
        return model.classifier(model.dropout(model.bert.pooler(first[:, None])))
    return model.classifier(first[:, None])


def masked_lm_head(model: Any, states: torch.Tensor) -> torch.Tensor:
    """Return the logits, [tokens, vocabulary], from the last layer's output, [tokens, width]."""
    if model.config.model_type == "distilbert":
        return model.vocab_projector(model.vocab_layer_norm(model.activation(model.vocab_transform(states))))
    if model.config.model_type == "bert":
        return model.cls(states)
    return model.lm_head(states)


def _bert_layer(block: Any) -> Layer:
    """Name the modules of a BERT, RoBERTa or XLM-R layer."""
    return Layer(
        query=block.attention.self.query,
        key=block.attention.self.key,
        value=block.attention.self.value,
        attention_dropout=block.attention.self.dropout,
        project=block.attention.output.dense,
        project_dropout=block.attention.output.dropout,
        attention_norm=block.attention.output.LayerNorm,
        expand=block.intermediate.dense,
        activation=block.intermediate.intermediate_act_fn,
        contract=block.output.dense,
        dropout=block.output.dropout,
        norm=block.output.LayerNorm,
    )


def _distilbert_layer(block: Any) -> Layer:
    """Name the modules of a DistilBERT layer."""
    return Layer(
        query=block.attention.q_lin,
        key=block.attention.k_lin,
        value=block.attention.v_lin,
        attention_dropout=block.attention.dropout,
        project=block.attention.out_lin,
        project_dropout=lambda x: x,
        attention_norm=block.sa_layer_norm,
        expand=block.ffn.lin1,
        activation=block.ffn.activation,
        contract=block.ffn.lin2,
        dropout=block.ffn.dropout,
        norm=block.output_layer_norm,
    )
