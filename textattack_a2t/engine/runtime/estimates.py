"""What an edit would do to a margin, estimated from a frozen context at the cost of the edit's own tokens.

An edit's tokens run through the layers, attending to the kept ones. For every other token, some keys and values leave
the softmax and others enter, so its attention output `o` changes in closed form. With w = exp(q·k − log-sum-exp),

    Δo = (Σ_new w (v − o) − Σ_old w (v − o)) / (1 − Σ_old w + Σ_new w).

The estimate is the margin's gradient at `o` times Δo, summed over tokens, heads and layers. The edits of many texts go
through the model together.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn import functional

from textattack_a2t.engine.runtime import Runtime, bert
from textattack_a2t.engine.runtime.batching import joined
from textattack_a2t.engine.runtime.frozen import Attention, Context, project
from textattack_a2t.engine.runtime.layouts import Padded, as_bias
from textattack_a2t.engine.runtime.transfers import upload
from textattack_a2t.engine.scheduler import Later, then

_CHANGES_A_JOB = 128  # They share one attention, whose cost grows with the square of their number.


class Change(NamedTuple):
    """An edit in terms of tokens: those from `start` up to `stop` become `ids`."""

    start: int
    stop: int
    ids: tuple[int, ...]

    @classmethod
    def between(cls, old: list[int], new: list[int]) -> "Change":
        """Return the smallest change that turns `old` into `new`. Both end in the same special token."""
        shorter = min(len(old), len(new))
        start = _common_prefix(old, new, shorter - 1)
        suffix = _common_prefix(old[::-1], new[::-1], shorter - start)
        return cls(start, len(old) - suffix, tuple(new[start : len(new) - suffix]))

    def as_read(self, whole: list[int], read: list[int], separator: int | None) -> "Change | None":
        """Move this change of a text's uncut tokens, `whole`, to the cut ones, `read`. None if it is cut off.

        `separator` is the token that ends a pair's first text, which may have been cut too.
        """
        start = self.start
        stop = self.stop
        if separator is not None:
            end = whole.index(separator)
            end_as_read = read.index(separator)
            if start > end:
                start -= end - end_as_read
                stop -= end - end_as_read
            else:
                stop = min(stop, end_as_read)
        stop = min(stop, len(read) - 1)
        if start < stop or (start == stop and self.ids):
            return Change(start, stop, self.ids)
        return None


class _Job(NamedTuple):
    """Some changes of one context, each of which is estimated alone."""

    context: Context
    changes: list[Change]

    def new_tokens(self) -> int:
        """Return how many tokens the changes bring in, all together."""
        return sum(len(change.ids) for change in self.changes)

    def length(self) -> int:
        """Return the kept and the new tokens together, by which jobs are batched."""
        return len(self.context.tokens.ids) + self.new_tokens()


def gains(
    model: Any, runtime: Runtime, asked: Sequence[tuple[Context, list[Change | None]]]
) -> list[np.ndarray] | Later[list[np.ndarray]]:
    """For each context, estimate what each of its changes would add to the margin. None adds nothing."""
    jobs = []
    numbers = []  # For each context, where each change's estimate will be among all of them. None's is at 0.
    count = 0
    for context, changes in asked:
        distinct = list(dict.fromkeys(filter(None, changes)))
        for first in range(0, len(distinct), _CHANGES_A_JOB):
            jobs.append(_Job(context, distinct[first : first + _CHANGES_A_JOB]))
        number_of = {change: number for number, change in enumerate(distinct, count + 1)}
        numbers.append([number_of[change] if change else 0 for change in changes])
        count += len(distinct)
    found = runtime.in_batches(lambda batch: _estimate(model.base_model, batch), jobs, length=_Job.length)
    estimates = runtime.fetched(torch.cat([torch.zeros(1, device=runtime.device), *found]))
    return then(estimates, lambda values: [values[its_numbers] for its_numbers in numbers])


def _estimate(base: Any, jobs: list[_Job]) -> Sequence[torch.Tensor]:
    """Return each job's estimates, [changes], on the device."""
    heads = base.config.num_attention_heads
    layers = bert.layers_of(base)
    batch = _Batch(jobs)
    ids, positions, types = upload(_embedding_indices(base, jobs), batch.device)
    x = bert.embed(base, base.embeddings.word_embeddings(ids), positions, types)
    total = torch.zeros(batch.changes, device=batch.device)
    for depth, layer in enumerate(layers):
        kept = batch.attention_at(depth)
        if layer is layers[-1]:  # Only the first token's output is read, and the new tokens' is not needed.
            key, value = batch.pad_new(project([layer.key, layer.value], x, heads))
            total += batch.effects(kept, key, value, asking=slice(1))
        else:
            query, key, value = batch.pad_new(project([layer.query, layer.key, layer.value], x, heads))
            total += batch.effects(kept, key, value, asking=slice(None))
            x = bert.feed_forward(layer, x, batch.attend(kept, query, key, value))
    return total.split([len(job.changes) for job in jobs])


def _embedding_indices(base: Any, jobs: list[_Job]) -> np.ndarray:
    """Return [3, new tokens]: each one's id, position and type. It may share a position with a later, kept token."""
    reserved = base.embeddings.position_embeddings.padding_idx
    first_position = 0 if reserved is None else reserved + 1
    indices = []
    for context, changes in jobs:
        last = len(context.tokens.ids) - 1
        for change in changes:
            kind = context.tokens.type_ids[change.start] if context.tokens.type_ids else 0
            for position, token in enumerate(change.ids, change.start):
                indices.append((token, first_position + min(position, last), kind))
    return np.array(indices, np.int64).reshape(-1, 3).T.copy()


class _Batch:
    """The index tensors that say, for a batch of jobs, which tokens each change adds and removes.

    Tensors of tokens are [heads, jobs, tokens, ...], padded to the longest job. Changes are numbered through the batch,
    and so are spans, the runs of kept tokens that they remove. Rival edits of one word share a span.
    """

    def __init__(self, jobs: list[_Job]) -> None:
        self.device = jobs[0].context.attention.device
        self.changes = sum(len(job.changes) for job in jobs)
        self._new = Padded([job.new_tokens() for job in jobs], self.device)
        self._longest = max(len(job.context.tokens.ids) for job in jobs)
        self._join_contexts(jobs)

        # Sums over keys go to a slot for each change, then one for all padding, then one for each span.
        new_slots = np.full(self._new.is_real.shape, self.changes)
        sizes = [len(change.ids) for job in jobs for change in job.changes]
        new_slots[self._new.is_real] = np.repeat(np.arange(self.changes), sizes)
        old_slots = self._index_spans(jobs)
        self._slot_of_key = upload(np.concatenate([new_slots, old_slots], 1).ravel(), self.device)

        bounds = [
            (change.start, change.stop, len(context.tokens.ids)) for context, changes in jobs for change in changes
        ]
        bounds.append((0, 0, 1))  # Padding attends to one token, so that it stays finite.
        start, stop, length = upload(np.array(bounds), self.device).split(1, 1)
        position = torch.arange(self._longest, device=self.device)
        self._stays = (position < start) | ((position >= stop) & (position < length))  # [changes + 1, kept tokens]
        slots = upload(new_slots, self.device)
        same_change = slots[:, :, None] == slots[:, None]
        sees = torch.cat([self._stays[slots], same_change], 2)[None]  # [1, jobs, new, kept + new]
        self._score_bias = as_bias(sees, self._attention.dtype)

    def attention_at(self, depth: int) -> Attention:
        """Return one layer of every job's context."""
        kept = self._attention[depth].index_select(1, self._kept_tokens)
        return Attention.unpack(kept.unflatten(1, (-1, self._longest)))

    def pad_new(self, x: torch.Tensor) -> torch.Tensor:
        """Return x, [new tokens, parts, heads, head width], as [parts, heads, jobs, new tokens, head width]."""
        return self._new.pad(x).permute(2, 3, 0, 1, 4)

    def attend(self, kept: Attention, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        """Return the new tokens' attention output, [new tokens, width]. Each sees the text with its own change."""
        keys = torch.cat([kept.key, key], 2)
        values = torch.cat([kept.value, value], 2)
        output = functional.scaled_dot_product_attention(query, keys, values, self._score_bias)
        return self._new.unpad(output.permute(1, 2, 0, 3)).flatten(1)

    def effects(self, kept: Attention, key: torch.Tensor, value: torch.Tensor, asking: slice) -> torch.Tensor:
        """Return gradient · Δo, [changes], summed over one layer's heads and over the kept tokens that are `asking`."""
        keys = torch.cat([key, kept.key[:, self._job_of_old, self._old]], 2)
        values = torch.cat([value, kept.value[:, self._job_of_old, self._old]], 2)
        askers = Attention(*(field[:, :, asking] for field in kept))
        # Both are [heads, jobs, keys, asking tokens]: w, and w gradient·(v − o).
        weights = (keys @ askers.query.mT).float().sub_(askers.log_sum_exp.mT).clamp_(-30, 30).exp_()
        pulls = (values @ askers.gradient.mT).float().sub_(askers.gradient_dot_output.mT).mul_(weights)
        new_weight, old_weight = self._sums(weights)
        new_pull, old_pull = self._sums(pulls)
        denominator = old_weight.neg_().add_(1).clamp_(min=1e-4).add_(new_weight)
        by_token = new_pull.sub_(old_pull).div_(denominator).sum(0)
        return (by_token * self._stays[:-1, asking]).sum(1)

    def _sums(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Sum x, [heads, jobs, keys, tokens], over each change's new and old keys: [heads, changes, tokens]."""
        sums = x.new_zeros(len(x), self._slots, x.shape[3]).index_add_(1, self._slot_of_key, x.flatten(1, 2))
        return sums[:, : self.changes], sums.index_select(1, self._span_slot_of_change)

    def _join_contexts(self, jobs: list[_Job]) -> None:
        """Lay the contexts end to end, once each, and note where each job's tokens are among them."""
        attentions = []
        tokens = []
        first = 0
        for _, group in groupby(jobs, key=lambda job: id(job.context)):
            its_jobs = list(group)
            context = its_jobs[0].context
            length = len(context.tokens.ids)
            attentions.append(context.attention)
            tokens += [first + np.minimum(np.arange(self._longest), length - 1) for _ in its_jobs]
            first += length
        self._attention = attentions[0] if len(attentions) == 1 else torch.cat(attentions, 2)
        self._kept_tokens = upload(np.concatenate(tokens), self.device)

    def _index_spans(self, jobs: list[_Job]) -> np.ndarray:
        """Note the kept tokens that the changes remove. Return the slot of each, [jobs, most such tokens]."""
        slot_of_span: dict[tuple[int, int, int], int] = {}
        span_slots = []
        for number, job in enumerate(jobs):
            for start, stop, _ in job.changes:
                span_slots.append(slot_of_span.setdefault((number, start, stop), self.changes + 1 + len(slot_of_span)))
        self._slots = self.changes + 1 + len(slot_of_span)
        self._span_slot_of_change = upload(np.array(span_slots), self.device)

        job_of_span, starts, stops = np.array(list(slot_of_span)).T
        counts = np.bincount(job_of_span, stops - starts).astype(int)
        is_real = np.arange(counts.max()) < counts[:, None]
        old = np.zeros(is_real.shape, np.int64)
        old[is_real] = joined(map(range, starts, stops))
        self._old = upload(old, self.device)
        self._job_of_old = torch.arange(len(jobs), device=self.device)[:, None]
        slots = np.full(is_real.shape, self.changes)
        slots[is_real] = np.repeat(list(slot_of_span.values()), stops - starts)
        return slots


def _common_prefix(one: list[int], other: list[int], most: int) -> int:
    """Return how many tokens at the start of two lists are the same, up to `most`."""
    same = np.equal(one[:most], other[:most])
    return most if same.all() else int(same.argmin())
