"""What an edit would do to a margin, at the cost of the edit's own tokens.

One forward and backward pass keeps each layer's attention. An edit's tokens then run through the layers, attending to
the kept ones. For every other token, a key and value leave the softmax and others enter, so its attention output `o`
changes in closed form: with w = exp(q·k/√d − lse),

    Δo = (Σ_new w (v − o) − Σ_old w (v − o)) / (1 − Σ_old w + Σ_new w).

The estimate is the margin's gradient at `o` times Δo, summed over tokens, heads and layers.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch

from textattack_a2t.engine.runtime import Runtime, packed
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.products import linear

_TOGETHER = 64  # Changes that share an attention, whose cost grows with the square of their number.

MarginGradient = Callable[[np.ndarray], np.ndarray]  # From logits to the margin's gradient at them.


class _Kept(NamedTuple):
    """Each is [heads, tokens, ...]. In the last layer only the first token asks."""

    query: torch.Tensor  # Divided by √d.
    key: torch.Tensor
    value: torch.Tensor
    lse: torch.Tensor
    gradient: torch.Tensor
    level: torch.Tensor  # gradient · o


class Change(NamedTuple):
    """The tokens from `start` up to `stop` become `ids`."""

    start: int
    stop: int
    ids: tuple[int, ...]

    @classmethod
    def between(cls, old: list[int], new: list[int]) -> "Change":
        shared = min(len(old), len(new)) - 1
        same = np.equal(old[:shared], new[:shared])
        start = shared if same.all() else int(same.argmin())
        same = np.equal(old[::-1][: shared + 1 - start], new[::-1][: shared + 1 - start])
        tail = len(same) if same.all() else int(same.argmin())
        return cls(start, len(old) - tail, tuple(new[start : len(new) - tail]))


class Context(NamedTuple):
    tokens: Tokens
    logits: np.ndarray
    gradient: np.ndarray  # At the embeddings, [tokens, width].
    layers: list[_Kept]

    def change(self, whole: list[int], edited: list[int], separator: int | None) -> Change | None:
        """From the uncut tokens of the text and of an edit of it. None if the model would read the same."""
        (start, stop, new), shift = Change.between(whole, edited), 0
        if separator is not None:  # The first text of a pair may have been cut too.
            end, read = whole.index(separator), self.tokens.ids.index(separator)
            shift, stop = (end - read, stop) if start > end else (0, min(stop, read))
        start, stop = start - shift, min(stop - shift, len(self.tokens.ids) - 1)
        return Change(start, stop, new) if start < stop or (start == stop and new) else None


def freeze(model: Any, batch: Sequence[Tokens], slopes: Sequence[MarginGradient]) -> list[Context]:
    heads, lengths = model.config.num_attention_heads, [len(row.ids) for row in batch]
    layers, records = packed.layers_of(model.base_model), []
    places = [place for length in lengths for place in range(length)]
    types = [kind for row in batch for kind in row.type_ids or [0] * len(row.ids)]
    words, x = _embedded(model, [token for row in batch for token in row.ids], places, types)
    for layer in layers:
        last = layer is layers[-1]
        asking = x[[0, *accumulate(lengths[:-1])]] if last else x
        queries = _by_head(linear(layer.query, asking), heads, scaled=True).split(1 if last else lengths, 1)
        keys, values = (_by_head(linear(part, x), heads).split(lengths, 1) for part in (layer.key, layer.value))
        rows = [_attention(*row) for row in zip(queries, keys, values, strict=True)]
        attended = torch.cat([output.transpose(0, 1) for output, _ in rows]).flatten(1)
        records.append((attended, list(zip(queries, keys, values, rows, strict=True))))
        x = packed.feed_forward(layer, asking, attended)
    logits = packed.head(model, x)
    logits = torch.cat([torch.zeros_like(logits), logits], 1) if logits.shape[1] == 1 else logits
    answers = logits.detach().cpu().double().numpy()
    weights = np.array([slope(answer) for slope, answer in zip(slopes, answers, strict=True)])
    first, *gradients = torch.autograd.grad(logits, [words, *(a for a, _ in records)], logits.new_tensor(weights))
    kept: list[list[_Kept]] = [[] for _ in batch]
    for gradient, (_, its_rows) in zip(gradients, records, strict=True):
        parts = _by_head(gradient, heads).split([row[0].shape[1] for row in its_rows], 1)
        for its, part, (*projected, (output, lse)) in zip(kept, parts, its_rows, strict=True):
            its.append(_Kept(*(one.detach() for one in (*projected, lse, part, (part * output).sum(2)))))
    at_embeddings = [part.float().cpu().numpy() for part in first.split(lengths)]
    return list(map(Context, batch, answers, at_embeddings, kept))


def gains(model: Any, runtime: Runtime, asked: Sequence[tuple[Context, list[Change | None]]]) -> list[np.ndarray]:
    """For each context, what each of its changes would add to the margin."""
    rows, jobs = [], list[tuple[Context, list[Change]]]()
    for context, changes in asked:
        distinct = list(dict.fromkeys(filter(None, changes)))
        for some in (distinct[first : first + _TOGETHER] for first in range(0, len(distinct), _TOGETHER)):
            rows.append(Tokens([token for change in some for token in change.ids], focus=len(jobs)))
            jobs.append((context, some))
    found = runtime.in_batches(lambda batch: _estimates(model, [jobs[row.focus] for row in batch]), rows, packed=True)
    known: dict[tuple[int, Change | None], float] = {}
    for (context, some), its in zip(jobs, found, strict=True):
        known.update(zip(((id(context), change) for change in some), its, strict=True))
    return [np.array([known.get((id(context), change), 0.0) for change in changes]) for context, changes in asked]


def _estimates(model: Any, jobs: Sequence[tuple[Context, Sequence[Change]]]) -> list[np.ndarray]:
    heads, layers = model.config.num_attention_heads, packed.layers_of(model.base_model)
    plans = [_Plan(*job) for job in jobs]
    sizes = [len(plan.ids) for plan in plans]
    _, x = _embedded(
        model, *([n for plan in plans for n in getattr(plan, part)] for part in ("ids", "places", "types"))
    )
    for depth, layer in enumerate(layers):
        last = layer is layers[-1]
        parts = (layer.key, layer.value) if last else (layer.key, layer.value, layer.query)
        projected = [_by_head(linear(part, x), heads, scaled=part is layer.query).split(sizes, 1) for part in parts]
        attended = []
        for plan, (context, _), (key, value, *query) in zip(plans, jobs, zip(*projected, strict=True), strict=True):
            plan.add_effect(context.layers[depth], key, value)
            attended += [plan.attend(context.layers[depth], query[0], key, value)] if query else []
        if not last:
            x = packed.feed_forward(layer, x, torch.cat(attended))
    return [plan.total.cpu().double().numpy() for plan in plans]


class _Plan:
    """Which tokens enter and leave one context's attention, for each of its changes."""

    def __init__(self, context: Context, changes: Sequence[Change]) -> None:
        length, like = len(context.tokens.ids), context.layers[0].key
        self.ids = [token for change in changes for token in change.ids]
        # Later tokens keep their positions, so new ones may share them.
        self.places = [min(c.start + step, length - 1) for c in changes for step in range(len(c.ids))]
        self.types = [(context.tokens.type_ids or [0] * length)[c.start] for c in changes for _ in c.ids]
        spans = {span: number for number, span in enumerate(dict.fromkeys(change[:2] for change in changes))}

        def index(values: Any) -> torch.Tensor:
            return torch.tensor(values, dtype=torch.long, device=like.device)

        self._owners = index([number for number, change in enumerate(changes) for _ in change.ids])
        self._span_of = index([spans[change[:2]] for change in changes])
        self._old = index([token for span in spans for token in range(*span)])
        self._old_owners = index([number for span, number in spans.items() for _ in range(*span)])
        starts, stops = index([*spans]).T[:, self._span_of, None]
        every = torch.arange(length, device=like.device)
        self._stays = (every < starts) | (every >= stops)  # [changes, tokens]
        self._sees = torch.cat([self._stays[self._owners], self._owners[:, None] == self._owners], 1)
        self.total, self._spans = like.new_zeros(len(changes), dtype=torch.float32), len(spans)

    def attend(self, kept: _Kept, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        keys, values = torch.cat([kept.key, key], 1), torch.cat([kept.value, value], 1)
        output = torch.nn.functional.scaled_dot_product_attention(
            query[None], keys[None], values[None], self._sees, scale=1.0
        )
        return output[0].transpose(0, 1).flatten(1)

    def add_effect(self, kept: _Kept, key: torch.Tensor, value: torch.Tensor) -> None:
        mass, pull = _sums(kept, key, value, self._owners, len(self.total))
        old_mass, old_pull = _sums(
            kept, kept.key[:, self._old], kept.value[:, self._old], self._old_owners, self._spans
        )
        mass += (1 - old_mass).clamp_(min=1e-4)[:, self._span_of]
        change = pull.sub_(old_pull[:, self._span_of]).div_(mass).sum(0)
        self.total += (change * self._stays[:, : change.shape[1]]).sum(1)


def _sums(kept: _Kept, key: torch.Tensor, value: torch.Tensor, owners: torch.Tensor, count: int) -> list[torch.Tensor]:
    """Σ w and Σ w gradient·(v − o) over each owner's keys, [heads, owners, tokens]."""
    weights = torch.baddbmm(-kept.lse[:, None], key, kept.query.mT).float().clamp_(-30, 30).exp_()
    pulls = torch.baddbmm(-kept.level[:, None], value, kept.gradient.mT).float().mul_(weights)
    return [one.new_zeros(len(one), count, one.shape[2]).index_add_(1, owners, one) for one in (weights, pulls)]


def _attention(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The output, and the log-sum-exp of each query's scores."""
    if query.is_cpu:  # Its public form drops the second.
        rows = (x[None] for x in (query, key, value))
        output, lse = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(*rows, scale=1.0)
        return output[0], lse[0].to(output.dtype)
    scores = query @ key.mT
    return scores.softmax(2) @ value, scores.detach().logsumexp(2).to(scores.dtype)


def _by_head(x: torch.Tensor, heads: int, *, scaled: bool = False) -> torch.Tensor:
    x = x.unflatten(1, (heads, -1)).transpose(0, 1)
    return x * x.shape[2] ** -0.5 if scaled else x


def _embedded(model: Any, ids: list[int], places: list[int], types: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
    """The words' embeddings, as a leaf of the graph, and the first layer's input."""
    table = model.base_model.embeddings
    reserved, device = table.position_embeddings.padding_idx, table.word_embeddings.weight.device
    tokens, positions, kinds = torch.tensor([ids, places, types], dtype=torch.long, device=device)
    words = table.word_embeddings(tokens).detach().requires_grad_(torch.is_grad_enabled())
    x = words + table.position_embeddings(positions + (0 if reserved is None else reserved + 1))
    if hasattr(table, "token_type_embeddings"):
        x = x + table.token_type_embeddings(kinds)
    return words, table.LayerNorm(x)
