"""The model under attack, when it is a transformers classifier."""

import inspect
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, TypeVar

import numpy as np
import torch

from textattack_a2t.engine.runtime import BatchOptions, Runtime, bert, estimates, frozen, packed
from textattack_a2t.engine.runtime.batching import Tokens, max_length
from textattack_a2t.engine.runtime.logits import MarginGradient, as_classes
from textattack_a2t.engine.runtime.splicing import Splicer
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.runtime.transfers import upload
from textattack_a2t.engine.scheduler import Later
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim, gradients

A = TypeVar("A")
B = TypeVar("B")

_UNCUT = 10**9  # A limit on tokens that no text reaches.
_BACKWARD_FRACTION = 0.5  # Of the usual batch, since a backward pass needs every layer's activations.


def is_transformer(model: object, tokenizer: object) -> bool:
    """Whether these are a transformers model, perhaps under an adapter, and a transformers tokenizer."""
    return hasattr(model, "config") and hasattr(model, "base_model") and hasattr(tokenizer, "is_fast")


def is_multi_label(config: Any) -> bool:
    """Whether a model's config says that several of its labels may hold at once."""
    return getattr(config, "problem_type", None) == "multi_label_classification" and config.num_labels > 1


class TransformerVictim(Victim):
    """Runs a transformers classifier on whichever device it is at the time, and leaves it and its tokenizer unchanged.

    Args:
        max_rows: The most rows in a batch. A number of tokens bounds it in any case.
    """

    def __init__(self, model: Any, tokenizer: Any, *, max_rows: int | None = None) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self.max_rows = max_rows
        self.runtime = Runtime(model)
        self.max_length = max_length(model, tokenizer)
        self.has_gradients = gradients.flow_through(model)
        self.multi_label = is_multi_label(model.config)
        self._called = model
        self._splicer = Splicer(tokenizer)
        self._pad_id = getattr(model.config, "pad_token_id", None)
        self._without_adapter = model.get_base_model() if hasattr(model, "get_base_model") else model
        # A model without token types may have been saved with a tokenizer that gives them.
        self._takes_types = "token_type_ids" in inspect.signature(self._without_adapter.forward).parameters
        self._is_decoder = hasattr(self._without_adapter, "score") and not model.config.is_encoder_decoder

    @property
    def packed(self) -> bool:
        """Whether our own forward pass serves, and not the model's. That changes as the model is moved or hooked."""
        return self._called is self.model and packed.supports(self.model)

    @property
    def freezes(self) -> bool:
        """Whether edits can be estimated from a frozen context, which needs a BERT-like model on one device."""
        if not self.has_gradients or self.tokenizer.truncation_side != "right":
            return False
        return bert.is_known(self.model) and bert.placement(self.model) is not None

    @property
    def embedding(self) -> torch.nn.Module:
        """The module that looks up the input's word embeddings."""
        if self.model.config.is_encoder_decoder:  # The whole model names a shared table, which it never calls.
            return self.model.base_model.get_encoder().get_input_embeddings()
        return self.model.get_input_embeddings()

    def through(self, wrapped: torch.nn.Module) -> "TransformerVictim":
        """From now on call this wrapper of the model, such as DistributedDataParallel, which must see every pass."""
        self._called = wrapped
        return self

    def tokens(self, rows: Sequence[Columns]) -> list[Tokens]:
        """Return each row's tokens, cut to the model's length."""
        return self._splicer.tokens(rows, self.max_length)

    def as_read(self, rows: list[Columns]) -> Sequence[Hashable]:
        """Return each row's token ids, with the length of its second text, as a key."""
        return [(*row.ids, sum(row.type_ids or ())) for row in self.tokens(rows)]

    def clip(self, columns: Columns) -> Columns:
        """Cut off the end of a very long column, which the model would never reach."""
        if self.tokenizer.truncation_side != "right":
            return columns
        return tuple(map(self._clip, columns))

    def align(self, text: Text) -> list[list[int]]:
        """Return the positions of the tokens that overlap each word."""
        if not self.tokenizer.is_fast:
            return gradients.align_by_prefix(text, lambda columns: self.tokens([columns])[0].ids)
        words: list[list[int]] = [[] for _ in text.words]
        for token, (start, end) in self._splicer.spans(text.columns, self.max_length):
            index = bisect_left(text.starts, end) - 1  # The last word that starts before the token ends.
            while start < end and index >= 0 and text.starts[index] + len(text.words[index]) > start:
                words[index].append(token)
                index -= 1
        return words

    def predict(self, rows: list[Columns]) -> np.ndarray | Later[np.ndarray]:
        """Return the logits, [rows, classes], in evaluation mode."""
        with self.runtime.inferring():
            return self.runtime.fetched(as_classes(self.forward(rows)))

    def importance(self, requests: list[GradientRequest]) -> list[np.ndarray]:
        """Return the importance of each word in each request, from batched backward passes."""

        def run(batch: list[tuple[Tokens, GradientRequest]]) -> list[np.ndarray]:
            rows, its_requests = _unzipped(batch)
            found = zip(self._gradients(rows, its_requests), its_requests, strict=True)
            return [gradients.importance(gradient, request.words) for gradient, request in found]

        pairs = list(zip(self.tokens([request.columns for request in requests]), requests, strict=True))
        with self.runtime.inferring(), gradients.recording():
            options = self._batch_options()
            options["fraction"] = _BACKWARD_FRACTION
            options["length"] = _length_of_first
            return self.runtime.in_batches(run, pairs, **options)

    def freeze(self, asked: list[tuple[Columns, MarginGradient]]) -> list[frozen.Context]:
        """Return each text's frozen context, from batched forward and backward passes."""
        texts, margins = _unzipped(asked)
        with self.runtime.inferring(), gradients.recording():
            return self.runtime.in_batches(
                lambda batch: frozen.freeze(self.model, *_unzipped(batch)),
                list(zip(self.tokens(texts), margins, strict=True)),
                fraction=_BACKWARD_FRACTION,
                max_rows=self.max_rows,
                length=_length_of_first,
            )

    def estimate(
        self, asked: list[tuple[frozen.Context, Columns, list[Columns]]]
    ) -> list[np.ndarray] | Later[list[np.ndarray]]:
        """Estimate what each edited text would add to the margin of the text that its context was frozen on."""
        changes = [(context, self._changes(context, text, edited)) for context, text, edited in asked]
        with self.runtime.inferring():
            return estimates.gains(self.model, self.runtime, changes)

    def forward(self, rows: list[Columns]) -> torch.Tensor:
        """Return the model's outputs, [rows, outputs], in its current mode. Training differentiates through this."""
        return self.runtime.stacked(self.logits, self.tokens(rows), **self._batch_options())

    def logits(self, batch: list[Tokens]) -> torch.Tensor:
        """Return the model's outputs for one batch, [rows, outputs], in its current mode."""
        if self.packed:
            return packed.classify(self.model, batch)
        with _configured(self.model.config, pad_token_id=self._pad_id_for(batch), use_cache=False):
            return self._called(**self._padded(batch))[0]

    def shifted(self, rows: list[Tokens], shifts: Sequence[torch.Tensor]) -> torch.Tensor:
        """Like `forward`, with a shift, [tokens, width], added to each row's word embeddings."""
        options = self._batch_options()
        options["length"] = _length_of_first
        pairs = list(zip(rows, shifts, strict=True))
        return self.runtime.stacked(lambda batch: self._shifted_logits(*_unzipped(batch)), pairs, **options)

    def pooled(self, rows: list[Columns]) -> list[torch.Tensor]:
        """Return each row's last hidden state, [width], where the head reads it: [CLS], or a decoder's last token."""
        body = self._without_adapter.base_model
        reads_last = self._is_decoder or self.model.config.is_encoder_decoder

        def run(batch: list[Tokens]) -> torch.Tensor:
            if self.packed:
                return packed.first_token(body, batch).float().cpu()
            hidden = body(**self._padded(batch))[0]
            positions = [len(row.ids) - 1 if reads_last else 0 for row in batch]
            numbers, tokens = upload(np.array([range(len(batch)), positions]), hidden.device)
            return hidden[numbers, tokens].float().cpu()

        with self.runtime.inferring():
            return self.runtime.in_batches(run, self.tokens(rows), **self._batch_options())

    def _batch_options(self) -> BatchOptions:
        """Return how this model's rows may be batched.

        A decoder never looks to its right, so it is always padded there. Any other model needs a padding token and
        padding on the right, since padding on the left shifts the positions.
        """
        is_packed = self.packed
        pads_right = self._pad_id is not None and self.tokenizer.padding_side != "left"
        mixes_lengths = is_packed or self._is_decoder or pads_right
        # On a GPU even our own pass pads for attention.
        has_no_padding = is_packed and self.runtime.device.type == "cpu"
        return {"max_rows": self.max_rows, "same_length": not mixes_lengths, "packed": has_no_padding}

    def _clip(self, column: str) -> str:
        """Return a start of the column that has over twice the model's tokens: edits can free at most half of those."""
        size = 12 * self.max_length
        while size < len(column):
            head = column[: max(column.rfind(" ", 0, size), size // 2)]
            if len(call_tokenizer(self.tokenizer, head, verbose=False)["input_ids"]) > 2 * self.max_length:
                return head
            size *= 2
        return column

    def _changes(self, context: frozen.Context, text: Columns, edited: list[Columns]) -> list[estimates.Change | None]:
        """Return how each edited text's tokens differ from the frozen text's, or None if that part is not read."""
        # If the texts were cut, an edit that adds a token would also change the last one.
        whole, *others = (row.ids for row in self._splicer.tokens([text, *edited], _UNCUT))
        separator = None
        if len(text) > 1:
            separator = self.tokenizer.sep_token_id or self.tokenizer.eos_token_id
        return [estimates.Change.between(whole, ids).as_read(whole, context.tokens.ids, separator) for ids in others]

    def _pad_id_for(self, batch: list[Tokens]) -> int:
        """Return the padding token. A decoder finds a row's end by it, so if it has none, take one that ends no row."""
        if self._pad_id is not None:
            return self._pad_id
        ends = {row.ids[-1] for row in batch if row.ids}
        return next(token for token in count() if token not in ends)

    def _padded(self, batch: list[Tokens]) -> dict[str, torch.Tensor]:
        """Return the inputs of the model's own `forward`, each [rows, longest row]."""
        pad_id = self._pad_id_for(batch)
        # A tokenizer that adds no special tokens gives an empty text no token at all.
        stand_in = Tokens([pad_id], None if batch[0].type_ids is None else [0])
        inputs = self.runtime.padded([row if row.ids else stand_in for row in batch], pad_id)
        if not self._takes_types:
            inputs.pop("token_type_ids", None)
        return inputs

    def _shifted_logits(self, batch: list[Tokens], shifts: list[torch.Tensor]) -> torch.Tensor:
        """Return the outputs for one batch, [rows, outputs], with each row's shift added to its word embeddings."""
        if self.packed:
            words = packed.word_embeddings(self.model, batch)
            return packed.classify(self.model, batch, words + torch.cat(shifts).to(words))
        token_axis = 0 if self.model.config.model_type == "xlnet" else 1

        def add(_module: torch.nn.Module, _inputs: object, words: torch.Tensor) -> torch.Tensor:
            length = words.shape[token_axis]
            padded = [torch.nn.functional.pad(shift, (0, 0, 0, length - len(shift))) for shift in shifts]
            return words + torch.stack(padded, 1 - token_axis).to(words)

        with self.embedding.register_forward_hook(add):
            return self.logits(batch)

    def _gradients(self, batch: list[Tokens], requests: list[GradientRequest]) -> Sequence[np.ndarray]:
        """Return the gradient of each row's margin at its word embeddings, [tokens and any padding, width]."""
        if self.packed:
            words = packed.word_embeddings(self.model, batch).detach().requires_grad_()
            logits = packed.classify(self.model, batch, words)
        else:
            # ModernBERT's compiled embedding would hide the tap.
            with gradients.tapped(self.embedding) as outputs, _configured(self.model.config, reference_compile=False):
                logits = self.logits(batch)
            words = outputs[0]
        gradient = gradients.at_embeddings(logits, requests, words)
        if gradient.ndim == 2:  # No padding: our own pass, or ModernBERT under flash attention.
            return np.split(gradient, np.cumsum([len(row.ids) for row in batch[:-1]], dtype=int))
        if self.model.config.model_type == "xlnet":  # Its tokens come before its rows.
            gradient = gradient.swapaxes(0, 1)
        return list(gradient)


def _unzipped(pairs: list[tuple[A, B]]) -> tuple[list[A], list[B]]:
    """Return the pairs' first items, and their second items."""
    return [first for first, _ in pairs], [second for _, second in pairs]


def _length_of_first(pair: tuple[Tokens, object]) -> int:
    """Return the number of tokens in a row that is paired with something else."""
    return len(pair[0].ids)


@contextmanager
def _configured(config: Any, **settings: object) -> Iterator[None]:
    """Change those of these settings that a model's config has, until the block ends."""
    before = {name: getattr(config, name) for name in settings if hasattr(config, name)}
    config.update({name: settings[name] for name in before})
    try:
        yield
    finally:
        config.update(before)
