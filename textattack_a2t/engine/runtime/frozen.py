"""A frozen context: each layer's attention over one text, kept from one forward and backward pass.

`estimates` uses it to tell what an edit would do to the margin, at the cost of the edit's own tokens.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from textattack_a2t.engine.runtime import bert
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.layouts import Padded
from textattack_a2t.engine.runtime.logits import MarginGradient, backpropagate
from textattack_a2t.engine.runtime.products import side_by_side
from textattack_a2t.engine.runtime.transfers import upload


class Attention(NamedTuple):
    """What is kept of one layer's attention, for each head and token. `o` is the attention's output."""

    query: torch.Tensor  # [..., head width], divided by the root of that width.
    key: torch.Tensor  # [..., head width]
    value: torch.Tensor  # [..., head width]
    gradient: torch.Tensor  # [..., head width], of the margin at `o`.
    log_sum_exp: torch.Tensor  # [..., 1], of the query's scores.
    gradient_dot_output: torch.Tensor  # [..., 1]

    @classmethod
    def unpack(cls, joined: torch.Tensor) -> "Attention":
        """Return views of the fields, from a tensor that holds them side by side in its last dimension."""
        head_width = (joined.shape[-1] - 2) // 4
        return cls(*joined.split([head_width, head_width, head_width, head_width, 1, 1], -1))


class Context(NamedTuple):
    """One text's frozen context.

    In the last layer only the first token's query matters, so every other token there holds a copy of it.
    """

    tokens: Tokens
    logits: np.ndarray  # [classes]
    gradient: np.ndarray  # [tokens, width], of the margin at the word embeddings.
    attention: torch.Tensor  # [layers, heads, tokens, the fields of `Attention`], on the model's device.


class _Recorded(NamedTuple):
    """One layer's attention in the forward pass. Each is [tokens, heads, ...], or [rows, ...] for the last queries."""

    query: torch.Tensor
    key: torch.Tensor
    value: torch.Tensor
    output: torch.Tensor
    log_sum_exp: torch.Tensor


def freeze(model: Any, batch: Sequence[Tokens], margins: Sequence[MarginGradient]) -> list[Context]:
    """Run a known classifier forwards and backwards over a batch, and return each row's context."""
    base = model.base_model
    device = base.embeddings.word_embeddings.weight.device
    lengths = [len(row.ids) for row in batch]
    ids, positions, types = upload(bert.embedding_indices(base, batch), device)
    words = base.embeddings.word_embeddings(ids).detach().requires_grad_()
    first_tokens, recorded = _forward(base, bert.embed(base, words, positions, types), lengths)

    wanted = [words, *(layer.output for layer in recorded)]
    logits, (at_words, *at_outputs) = backpropagate(bert.classifier_head(model, first_tokens), margins, wanted)
    with torch.no_grad():
        attention = _kept(recorded, at_outputs, lengths)
    gradients = np.split(at_words.float().cpu().numpy(), np.cumsum(lengths[:-1], dtype=int))
    return list(map(Context, batch, logits, gradients, attention.split(lengths, 2)))


def project(layers: Sequence[torch.nn.Linear], x: torch.Tensor, heads: int) -> torch.Tensor:
    """Project x, [tokens, width], to queries, keys or values: [tokens, layers given, heads, head width]."""
    return side_by_side(layers, x).unflatten(1, (len(layers), heads, -1))


def _forward(base: Any, x: torch.Tensor, lengths: list[int]) -> tuple[torch.Tensor, list[_Recorded]]:
    """Run the layers on x, [tokens, width]. Return each row's first token, [rows, width], and every attention."""
    heads = base.config.num_attention_heads
    *layers, last = bert.layers_of(base)
    layout = Padded(lengths, x.device)
    recorded = []
    for layer in layers:
        projected = project([layer.query, layer.key, layer.value], x, heads)
        blocks = _attend(*layout.pad(projected).unbind(2), layout=layout)
        output, log_sum_exp = map(layout.unpad, blocks)
        query, key, value = projected.unbind(1)
        recorded.append(_Recorded(query, key, value, output, log_sum_exp))
        x = bert.feed_forward(layer, x, output.flatten(1))

    first_tokens = x[upload(np.cumsum([0, *lengths[:-1]]), x.device)]
    query = project([last.query], first_tokens, heads)  # Its second axis serves as that of each row's one token.
    projected = project([last.key, last.value], x, heads)
    output, log_sum_exp = (block[:, 0] for block in _attend(query, *layout.pad(projected).unbind(2), layout=layout))
    key, value = projected.unbind(1)
    recorded.append(_Recorded(query[:, 0], key, value, output, log_sum_exp))
    return bert.feed_forward(last, first_tokens, output.flatten(1)), recorded


def _attend(*projected: torch.Tensor, layout: Padded) -> tuple[torch.Tensor, torch.Tensor]:
    """From queries, keys and values, return attention's output and the log-sum-exp of each query's scores.

    All are [rows, tokens, heads, ...].
    """
    query, key, value = (x.transpose(1, 2) for x in projected)
    bias = layout.score_bias(query.dtype)
    if query.is_cpu:  # The public form of this kernel drops the log-sum-exp.
        flash_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        output, log_sum_exp = flash_attention(query, key, value, attn_mask=bias)
    else:
        output = functional.scaled_dot_product_attention(query, key, value, bias)
        with torch.no_grad():
            log_sum_exp = torch.add(bias, query @ key.mT, alpha=query.shape[3] ** -0.5).logsumexp(3)
    return output.transpose(1, 2), log_sum_exp.transpose(1, 2)[..., None]


def _kept(recorded: list[_Recorded], gradients: Sequence[torch.Tensor], lengths: list[int]) -> torch.Tensor:
    """Return a whole batch's `Context.attention`, given the margin's gradient at each layer's attention output."""
    first_keys = recorded[0].key
    tokens, heads, head_width = first_keys.shape
    kept = first_keys.new_empty(len(recorded), heads, tokens, 4 * head_width + 2)
    row_of_token = upload(np.repeat(np.arange(len(lengths)), lengths), kept.device)
    for layer, gradient, destination in zip(recorded, gradients, kept, strict=True):
        dot = (gradient * layer.output).sum(2, keepdim=True)
        of_queries = [layer.query * head_width**-0.5, gradient, layer.log_sum_exp.to(kept.dtype), dot.to(kept.dtype)]
        if layer is recorded[-1]:
            of_queries = [field[row_of_token] for field in of_queries]
        query, gradient, log_sum_exp, dot = of_queries
        fields = Attention(query, layer.key, layer.value, gradient, log_sum_exp, dot)
        torch.cat([field.transpose(0, 1) for field in fields], 2, out=destination)
    return kept
