"""BERT-like models on a CPU, with the same result from fewer operations.

A CPU is bound by arithmetic, and three kinds of it are needless: padding; the last layer for every token but the one
that the head reads; and the first layer's projections of tokens that candidates share. This module runs the model's
own weights without them. Whatever it does not recognise exactly goes through the model's `forward` instead.
"""

from collections.abc import Callable, Sequence
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.modules import modules_of
from textattack_a2t.engine.runtime.products import linear

_FAMILIES = ("Bert", "DistilBert", "Roberta", "XLMRoberta")
_CLASSES = {f + head for f in _FAMILIES for head in ("Model", "ForSequenceClassification", "ForMaskedLM")}
_PLAIN = ("torch.nn.modules.", "transformers.models.", "transformers.activations")

Function = Callable[[torch.Tensor], torch.Tensor]
Groups = list[tuple[int, int]]  # (rows, length) for each run of equally long rows


class _Layer(NamedTuple):
    query: Any
    key: Any
    value: Any
    attention_dropout: Any
    project: Any
    project_dropout: Function
    attention_norm: Function
    expand: Any
    activation: Function
    contract: Any
    dropout: Function
    norm: Function


def supports(model: Any) -> bool:
    if not is_known(model) or torch.is_autocast_enabled("cpu"):
        return False
    weights = (p for module in modules_of(model) for p in module._parameters.values() if p is not None)
    return all(p.is_cpu and p.dtype is torch.float32 for p in weights)


def is_known(model: Any) -> bool:
    """Whether `layers_of` computes what the model does."""
    if not is_plain(model) or any(vars(module).get("gradient_checkpointing") for module in modules_of(model)):
        return False
    config = model.config
    if getattr(config, "is_decoder", False) or getattr(config, "pruned_heads", None):
        return False
    return getattr(config, "position_embedding_type", "absolute") == "absolute"


def is_plain(model: Any) -> bool:
    """Hooks, adapters, subclasses and patched modules all change what `forward` computes, so they rule this out."""
    return type(model).__name__ in _CLASSES and not any(
        not type(m).__module__.startswith(_PLAIN) or m._forward_hooks or m._forward_pre_hooks or "forward" in vars(m)
        for m in modules_of(model)
    )


def classify(model: Any, batch: Sequence[Tokens], embedded: torch.Tensor | None = None) -> torch.Tensor:
    """Logits [rows, classes]. `embedded` [tokens, width] stands in for the word embeddings."""
    return head(model, _encode(model.base_model, batch, embedded, focus_only=True))


def head(model: Any, first: torch.Tensor) -> torch.Tensor:
    if model.config.model_type == "distilbert":
        return model.classifier(model.dropout(model.pre_classifier(first).relu()))
    if model.config.model_type == "bert":
        return model.classifier(model.dropout(model.bert.pooler(first[:, None])))
    return model.classifier(first[:, None])


def fill_mask(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """Logits [rows, vocabulary] at each row's focus."""
    states = _encode(model.base_model, batch, None, focus_only=True)
    if model.config.model_type == "distilbert":
        return model.vocab_projector(model.vocab_layer_norm(model.activation(model.vocab_transform(states))))
    return model.cls(states) if model.config.model_type == "bert" else model.lm_head(states)


def mean_pool(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """The mean of the last layer over each row's tokens, [rows, width]."""
    states = _encode(model, batch, None, focus_only=False)
    return torch.cat([part.mean(1) for part in _split(states, _groups(batch))])


def first_token(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """The last layer at each row's first token, [rows, width]."""
    return _encode(model, batch, None, focus_only=True)


def hidden(base: Any, batch: Sequence[Tokens], depth: int) -> Sequence[torch.Tensor]:
    """Each row's [tokens, width] after this many layers."""
    return _encode(base, batch, None, focus_only=False, depth=depth).split([len(row.ids) for row in batch])


def flat_ids(batch: Sequence[Tokens]) -> torch.Tensor:
    return torch.from_numpy(np.fromiter(chain.from_iterable(row.ids for row in batch), dtype=np.int64))


def _encode(
    base: Any, batch: Sequence[Tokens], embedded: torch.Tensor | None, *, focus_only: bool, depth: int | None = None
) -> torch.Tensor:
    groups, heads, layers = _groups(batch), base.config.num_attention_heads, layers_of(base)[:depth]
    x, spread = _embed(base, batch, embedded)
    for layer in layers[:-1] if focus_only else layers:
        projected = [spread(linear(part, x)) for part in (layer.query, layer.key, layer.value)]
        x = feed_forward(layer, spread(x), _attend(layer, projected, groups, heads))
        spread = _unchanged
    if not focus_only:
        return x
    x = spread(x)
    starts = np.cumsum([0, *(len(row.ids) for row in batch[:-1])])
    focus = x[torch.from_numpy(starts + [row.focus for row in batch])]
    return feed_forward(layers[-1], focus, _attend_from(layers[-1], focus, x, groups, heads))


def _embed(base: Any, batch: Sequence[Tokens], embedded: torch.Tensor | None) -> tuple[torch.Tensor, Function]:
    """The distinct tokens' embeddings, and a function that spreads rows of such a tensor over all the tokens."""
    table = base.embeddings
    ids = flat_ids(batch)
    reserved = table.position_embeddings.padding_idx
    if reserved is None:
        places = [np.arange(len(row.ids)) for row in batch]
    else:
        real = [np.not_equal(row.ids, reserved) for row in batch]
        places = [mask.cumsum() * mask + reserved for mask in real]
    positions = torch.from_numpy(np.concatenate(places)).long()
    types = flat_ids([Tokens(row.type_ids or [0] * len(row.ids)) for row in batch])

    spread = _unchanged
    if embedded is None and not torch.is_grad_enabled() and not table.training:
        keys = (ids * table.position_embeddings.num_embeddings + positions) * (int(types.max()) + 1) + types
        _, first, inverse = map(torch.from_numpy, np.unique(keys.numpy(), return_index=True, return_inverse=True))
        ids, positions, types = ids[first], positions[first], types[first]
        spread = lambda x: x.index_select(0, inverse)  # noqa: E731
    x = table.word_embeddings(ids) if embedded is None else embedded
    if hasattr(table, "token_type_embeddings"):
        x = x + table.token_type_embeddings(types)
    return table.dropout(table.LayerNorm(x + table.position_embeddings(positions))), spread


def _attend(layer: _Layer, projected: list[torch.Tensor], groups: Groups, heads: int) -> torch.Tensor:
    dropout = layer.attention_dropout.p if layer.attention_dropout.training else 0.0
    mixed = []
    for parts in zip(*(_split(x, groups) for x in projected), strict=True):
        query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value, dropout_p=dropout)
        mixed.append(attended.transpose(1, 2).flatten(2).flatten(0, 1))
    return mixed[0] if len(mixed) == 1 else torch.cat(mixed)


def _attend_from(layer: _Layer, focus: torch.Tensor, x: torch.Tensor, groups: Groups, heads: int) -> torch.Tensor:
    """Attention from one token a row, without keys or values for the others.

    q·(Kx) = (Kᵀq)·x and Σ p(Vx) = V(Σ px). The keys' bias cancels in the softmax.
    """
    query = layer.query(focus).unflatten(1, (heads, -1))
    keys, values = (part.weight.unflatten(0, (heads, -1)) for part in (layer.key, layer.value))
    probes = torch.einsum("rhd,hdw->rhw", query * query.shape[-1] ** -0.5, keys)
    sums, masses = [], []
    for probe, tokens in zip(probes.split([rows for rows, _ in groups]), _split(x, groups), strict=True):
        weights = layer.attention_dropout((probe @ tokens.transpose(1, 2)).softmax(-1))
        sums.append(weights @ tokens)
        masses.append(weights.sum(-1, keepdim=True))
    bias = torch.cat(masses) * layer.value.bias.view(heads, -1)
    return (torch.einsum("rhw,hdw->rhd", torch.cat(sums), values) + bias).flatten(1)


def feed_forward(layer: _Layer, x: torch.Tensor, attended: torch.Tensor) -> torch.Tensor:
    x = layer.attention_norm(layer.project_dropout(linear(layer.project, attended)) + x)
    # Transposed, GELU bypasses oneDNN, which keeps a kernel for each shape and so fragments the heap without end.
    activated = layer.activation(linear(layer.expand, x).T).T
    return layer.norm(layer.dropout(linear(layer.contract, activated)) + x)


def layers_of(base: Any) -> list[_Layer]:
    if base.config.model_type == "distilbert":
        return [
            _Layer(
                *(b.attention.q_lin, b.attention.k_lin, b.attention.v_lin, b.attention.dropout),
                *(b.attention.out_lin, _unchanged, b.sa_layer_norm),
                *(b.ffn.lin1, b.ffn.activation, b.ffn.lin2, b.ffn.dropout, b.output_layer_norm),
            )
            for b in base.transformer.layer
        ]
    return [
        _Layer(
            *(b.attention.self.query, b.attention.self.key, b.attention.self.value, b.attention.self.dropout),
            *(b.attention.output.dense, b.attention.output.dropout, b.attention.output.LayerNorm),
            *(b.intermediate.dense, b.intermediate.intermediate_act_fn),
            *(b.output.dense, b.output.dropout, b.output.LayerNorm),
        )
        for b in base.encoder.layer
    ]


def _groups(batch: Sequence[Tokens]) -> Groups:
    return [(len(list(run)), length) for length, run in groupby(len(row.ids) for row in batch)]


def _split(x: torch.Tensor, groups: Groups) -> list[torch.Tensor]:
    """[tokens, width] as one [rows, length, width] view for each group."""
    parts = x.split([rows * length for rows, length in groups])
    return [part.unflatten(0, group) for part, group in zip(parts, groups, strict=True)]


def _unchanged(x: torch.Tensor) -> torch.Tensor:
    return x
