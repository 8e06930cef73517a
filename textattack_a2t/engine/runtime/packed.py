"""The forward pass of a BERT-like model, with the same result from fewer operations.

Three kinds of arithmetic are needless: padding; the last layer for every token but the one that the head reads; and the
first layer's projections of tokens that candidates share. This module runs the model's own weights without them, on a
batch's tokens laid end to end. Unlike transformers, it never waits for a GPU to say whether a mask is empty.

A model that `supports` does not accept must go through its own `forward` instead.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from textattack_a2t.engine.runtime import bert
from textattack_a2t.engine.runtime.batching import Tokens, joined
from textattack_a2t.engine.runtime.layouts import ByLength, Layout, layout_for
from textattack_a2t.engine.runtime.products import side_by_side
from textattack_a2t.engine.runtime.transfers import upload


def supports(model: Any) -> bool:
    """Whether the functions here can run a model as and where it is now.

    That is a known model in float32 on the CPU, or on one CUDA device while it is not being trained.
    """
    placement = bert.placement(model) if bert.is_known(model) else None
    if placement is None:
        return False
    device, dtype = placement
    if device.type == "cuda":
        return not model.training
    return device.type == "cpu" and dtype is torch.float32 and not torch.is_autocast_enabled("cpu")


def classify(model: Any, batch: Sequence[Tokens], words: torch.Tensor | None = None) -> torch.Tensor:
    """Return a classifier's logits, [rows, outputs]. `words`, [tokens, width], replaces the word embeddings."""
    return bert.classifier_head(model, _at_focus(model.base_model, batch, words))


def fill_mask(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """Return a masked language model's logits at each row's focus, [rows, vocabulary]."""
    return bert.masked_lm_head(model, _at_focus(model.base_model, batch))


def first_token(base: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """Return the last layer's output at each row's first token, [rows, width]."""
    return _at_focus(base, batch)


def mean_pool(base: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """Return the mean of the last layer's output over each row's tokens, [rows, width]."""
    states, layout = _encode(base, batch, bert.layers_of(base))
    if isinstance(layout, ByLength):
        return torch.cat([block.mean(1) for block in layout.split(states)])
    is_real = layout.mask[:, 0].mT  # [rows, longest, 1]
    return (layout.pad(states.float()) * is_real).sum(1) / is_real.sum(1)


def hidden(base: Any, batch: Sequence[Tokens], depth: int) -> Sequence[torch.Tensor]:
    """Return each row's hidden states after this many layers, [tokens, width], on the model's device."""
    states, _ = _encode(base, batch, bert.layers_of(base)[:depth])
    return states.split([len(row.ids) for row in batch])


def word_embeddings(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    """Return the embedding of every token in a batch, row after row, [tokens, width]."""
    table = model.get_input_embeddings()
    return table(upload(joined(row.ids for row in batch), table.weight.device))


class _States(NamedTuple):
    """A layer's input, in which tokens that are alike may share a row."""

    distinct: torch.Tensor  # [distinct tokens, width]
    row_of_token: torch.Tensor | None = None  # [tokens], or None if each token has its own.

    def spread(self, x: torch.Tensor) -> torch.Tensor:
        """From a row for each distinct token, return one for each token."""
        return x if self.row_of_token is None else x.index_select(0, self.row_of_token)


def _encode(
    base: Any, batch: Sequence[Tokens], layers: Sequence[bert.Layer], words: torch.Tensor | None = None
) -> tuple[torch.Tensor, Layout]:
    """Run the embeddings and these layers. Return the hidden states, [tokens, width], and the batch's layout."""
    states = _embed(base, batch, words)
    layout = layout_for([len(row.ids) for row in batch], states.distinct.device)
    for layer in layers:
        projected = states.spread(side_by_side([layer.query, layer.key, layer.value], states.distinct))
        x = states.spread(states.distinct)
        states = _States(
            bert.feed_forward(layer, x, _attend(layer, projected, layout, base.config.num_attention_heads))
        )
    return states.spread(states.distinct), layout


def _at_focus(base: Any, batch: Sequence[Tokens], words: torch.Tensor | None = None) -> torch.Tensor:
    """Return the last layer's output at each row's focus, [rows, width], without computing it for other tokens."""
    *layers, last = bert.layers_of(base)
    x, layout = _encode(base, batch, layers, words)
    starts = np.cumsum([0, *(len(row.ids) for row in batch[:-1])])
    focus = x[upload(starts + [row.focus for row in batch], x.device)]
    return bert.feed_forward(last, focus, _attend_from(last, focus, x, layout, base.config.num_attention_heads))


def _embed(base: Any, batch: Sequence[Tokens], words: torch.Tensor | None) -> _States:
    """Return the first layer's input. For inference on a CPU, tokens of one id, position and type share a row."""
    tables = base.embeddings
    device = tables.word_embeddings.weight.device
    indices = bert.embedding_indices(base, batch)
    row_of_token = None
    if words is None and device.type == "cpu" and not torch.is_grad_enabled() and not tables.training:
        keys = np.ravel_multi_index(tuple(indices), indices.max(1) + 1)
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        indices = indices.take(first, axis=1)
        row_of_token = torch.from_numpy(inverse)
    ids, positions, types = upload(indices, device)
    if words is None:
        words = tables.word_embeddings(ids)
    return _States(bert.embed(base, words, positions, types), row_of_token)


def _attend(layer: bert.Layer, projected: torch.Tensor, layout: Layout, heads: int) -> torch.Tensor:
    """Return self-attention's output, [tokens, width], from the queries, keys and values, [tokens, 3 × width]."""
    dropout = layer.attention_dropout.p if layer.attention_dropout.training else 0.0
    outputs = []
    for block in layout.split(projected):
        query, key, value = (part.transpose(1, 2) for part in block.unflatten(2, (3, heads, -1)).unbind(2))
        bias = layout.score_bias(query.dtype)
        attended = functional.scaled_dot_product_attention(query, key, value, bias, dropout_p=dropout)
        outputs.append(attended.transpose(1, 2).flatten(2))
    return layout.join(outputs)


def _attend_from(layer: bert.Layer, focus: torch.Tensor, x: torch.Tensor, layout: Layout, heads: int) -> torch.Tensor:
    """Return attention's output, [rows, width], for one token of each row, `focus`, over all of them, `x`.

    No key or value is computed, since q·(Kx) = (Kᵀq)·x and Σ p(Vx) = V(Σ px). The keys' bias cancels in the softmax.
    """
    query = layer.query(focus).unflatten(1, (heads, -1))  # [rows, heads, head width]
    key_weight = layer.key.weight.unflatten(0, (heads, -1))  # [heads, head width, width]
    value_weight = layer.value.weight.unflatten(0, (heads, -1))
    probes = torch.einsum("rhd,hdw->rhw", query * query.shape[-1] ** -0.5, key_weight)
    blocks = layout.split(x)
    sums = []
    masses = []  # Each head's total weight, which dropout moves away from 1.
    for probe, block in zip(probes.split([len(block) for block in blocks]), blocks, strict=True):
        scores = probe @ block.transpose(1, 2)  # [rows, heads, length]
        if layout.mask is not None:
            scores = scores.masked_fill(~layout.mask[:, 0], -torch.inf)
        weights = layer.attention_dropout(scores.softmax(-1))
        sums.append(weights @ block)
        masses.append(weights.sum(-1, keepdim=True))
    bias = torch.cat(masses) * layer.value.bias.view(heads, -1)
    return (torch.einsum("rhw,hdw->rhd", torch.cat(sums), value_weight) + bias).flatten(1)
