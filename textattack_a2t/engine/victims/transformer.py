"""The model under attack, when it is a transformers classifier."""

import inspect
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np
import torch

from textattack_a2t.engine.runtime import Runtime, frozen, packed, splicing
from textattack_a2t.engine.runtime.batching import Tokens, max_length
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.engine.scheduler import Later
from textattack_a2t.engine.text import Columns, Text
from textattack_a2t.engine.victims import GradientRequest, Victim, gradients


def is_transformer(model: Any, tokenizer: Any) -> bool:
    return hasattr(model, "config") and hasattr(model, "base_model") and hasattr(tokenizer, "is_fast")


def is_multi_label(config: Any) -> bool:
    return getattr(config, "problem_type", None) == "multi_label_classification" and config.num_labels > 1


class TransformerVictim(Victim):
    """Uses the model where and as it is, and leaves it as it was."""

    def __init__(self, model: Any, tokenizer: Any, *, max_rows: int | None = None) -> None:
        self.model, self.tokenizer, self.max_rows = model, tokenizer, max_rows
        self.runtime, self.max_length = Runtime(model), max_length(model, tokenizer)
        self._called = model
        self._splicer = splicing.Splicer(tokenizer)
        self.has_gradients = gradients.flow_through(model)
        self.packed, self.multi_label = packed.supports(model), is_multi_label(model.config)
        places = {(parameter.device, parameter.dtype) for parameter in model.parameters()}
        self.freezes = self.has_gradients and len(places) == 1 and packed.is_known(model)
        self.freezes &= tokenizer.truncation_side == "right"
        self._pad_id = getattr(model.config, "pad_token_id", None)
        self._plain = model.get_base_model() if hasattr(model, "get_base_model") else model  # Under PEFT.
        # A model without token types may have been saved with a tokenizer that gives them.
        self._takes_types = "token_type_ids" in inspect.signature(self._plain.forward).parameters
        # A decoder never looks to its right, so it is padded there. For others, padding on the left shifts positions.
        self._decodes = hasattr(self._plain, "score") and not model.config.is_encoder_decoder
        self._unpaddable = not (self.packed or self._decodes) and (
            self._pad_id is None or tokenizer.padding_side == "left"
        )

    def through(self, wrapped: torch.nn.Module) -> "TransformerVictim":
        """Call this wrapper of the model, which must see every pass, as DistributedDataParallel must."""
        self._called, self.packed = wrapped, False
        return self

    @property
    def embedding(self) -> torch.nn.Module:
        """An encoder-decoder shares its table's weights, and never calls the module that it names."""
        model = self.model.base_model.get_encoder() if self.model.config.is_encoder_decoder else self.model
        return model.get_input_embeddings()

    def tokens(self, rows: Sequence[Columns]) -> list[Tokens]:
        return self._splicer.tokens(rows, self.max_length)

    def as_read(self, rows: list[Columns]) -> Sequence[Hashable]:
        return [(*row.ids, sum(row.type_ids or ())) for row in self.tokens(rows)]

    def clip(self, columns: Columns) -> Columns:
        return tuple(map(self._clip, columns)) if self.tokenizer.truncation_side == "right" else columns

    def _clip(self, column: str) -> str:
        # Swaps can free at most as many tokens as were read, so twice that many is always enough.
        size = 12 * self.max_length
        while size < len(column):
            head = column[: max(column.rfind(" ", 0, size), size // 2)]
            if len(call_tokenizer(self.tokenizer, head, verbose=False)["input_ids"]) > 2 * self.max_length:
                return head
            size *= 2
        return column

    def align(self, text: Text) -> list[list[int]]:
        if not self.tokenizer.is_fast:
            return gradients.align_by_prefix(text, lambda columns: self.tokens([columns])[0].ids)
        words: list[list[int]] = [[] for _ in text.words]
        for token, (start, end) in self._splicer.spans(text.columns, self.max_length):
            index = bisect_left(text.starts, end) - 1
            while start < end and index >= 0 and text.starts[index] + len(text.words[index]) > start:
                words[index].append(token)
                index -= 1
        return words

    def predict(self, rows: list[Columns]) -> np.ndarray | Later[np.ndarray]:
        with self.runtime.inferring():
            return self.runtime.fetched(gradients.as_classes(self.forward(rows)))

    def importance(self, questions: list[GradientRequest]) -> list[np.ndarray]:
        rows = self.tokens([question.columns for question in questions])
        asked = {id(row): question for row, question in zip(rows, questions, strict=True)}

        def run(batch: list[Tokens]) -> list[np.ndarray]:
            found = self._gradients(batch, [asked[id(row)] for row in batch])
            return [gradients.importance(g, asked[id(row)].words) for g, row in zip(found, batch, strict=True)]

        with self.runtime.inferring(), gradients.recording():
            # The backward pass keeps every layer's activations.
            return self.runtime.in_batches(run, rows, share=0.5, **self._sizes)

    def freeze(self, asked: list[tuple[Columns, frozen.MarginGradient]]) -> list[frozen.Context]:
        rows = self.tokens([columns for columns, _ in asked])
        slopes = {id(row): slope for row, (_, slope) in zip(rows, asked, strict=True)}

        def run(batch: list[Tokens]) -> list[frozen.Context]:
            return frozen.freeze(self.model, batch, [slopes[id(row)] for row in batch])

        with self.runtime.inferring(), gradients.recording():
            return self.runtime.in_batches(run, rows, share=0.25, max_rows=self.max_rows, packed=True)

    def estimate(self, asked: list[tuple[frozen.Context, Columns, list[Columns]]]) -> list[np.ndarray]:
        changes = []
        for context, original, edited in asked:
            # Uncut, or every token after an edit would differ.
            whole, *others = (row.ids for row in self._splicer.tokens([original, *edited], 10**9))
            separator = (self.tokenizer.sep_token_id or self.tokenizer.eos_token_id) if len(original) > 1 else None
            changes.append((context, [context.change(whole, ids, separator) for ids in others]))
        with self.runtime.inferring():
            return frozen.gains(self.model, self.runtime, changes)

    def forward(self, rows: list[Columns]) -> torch.Tensor:
        """[rows, outputs] in the model's current mode, for training."""
        return self.runtime.stacked(self.logits, self.tokens(rows), **self._sizes)

    def logits(self, batch: list[Tokens]) -> torch.Tensor:
        """[rows, outputs] for one batch, in the model's current mode."""
        if self.packed:
            return packed.classify(self.model, batch)
        with _configured(self.model.config, pad_token_id=self._padding_for(batch), use_cache=False):
            return self._called(**self._padded(batch))[0]

    def shifted(self, rows: list[Tokens], shifts: Sequence[torch.Tensor]) -> torch.Tensor:
        """[rows, outputs] in the model's current mode, with a [tokens, width] shift added to each row's embeddings."""
        embedding = self.embedding
        shift_of = {id(row): shift for row, shift in zip(rows, shifts, strict=True)}

        def run(batch: list[Tokens]) -> torch.Tensor:
            parts = [shift_of[id(row)] for row in batch]
            if self.packed:
                return packed.classify(self.model, batch, embedding(packed.flat_ids(batch)) + torch.cat(parts))

            def add(_module: Any, _inputs: Any, output: torch.Tensor) -> torch.Tensor:
                rows_first = self.model.config.model_type != "xlnet"
                output = output if rows_first else output.transpose(0, 1)
                shift = torch.stack([torch.nn.functional.pad(p, (0, 0, 0, output.shape[1] - len(p))) for p in parts])
                output = output + shift.to(output)
                return output if rows_first else output.transpose(0, 1)

            with embedding.register_forward_hook(add):
                return self.logits(batch)

        return self.runtime.stacked(run, rows, **self._sizes)

    def pooled(self, rows: list[Columns]) -> list[torch.Tensor]:
        """The last layer at the token that the head reads: [CLS], or a decoder's last."""
        body = self._plain.base_model
        first = not hasattr(self.model, "score") and not self.model.config.is_encoder_decoder

        def run(batch: list[Tokens]) -> torch.Tensor:
            if self.packed:
                return packed.first_token(body, batch)
            hidden = body(**self._padded(batch))[0]
            return hidden[range(len(batch)), [0 if first else len(row.ids) - 1 for row in batch]].float().cpu()

        with self.runtime.inferring():
            return self.runtime.in_batches(run, self.tokens(rows), **self._sizes)

    def _padding_for(self, batch: list[Tokens]) -> int:
        """A decoder finds a row's end by its padding token. Where it has none, any will do that ends no row."""
        if self._pad_id is not None:
            return self._pad_id
        ends = {row.ids[-1] for row in batch if row.ids}
        return next(token for token in count() if token not in ends)

    def _padded(self, batch: list[Tokens]) -> dict[str, torch.Tensor]:
        pad_id = self._padding_for(batch)
        # A tokenizer that adds no special tokens gives an empty text no token at all.
        batch = [row if row.ids else Tokens([pad_id], row.type_ids and [0]) for row in batch]
        inputs = self.runtime.padded(batch, pad_id)
        if not self._takes_types:
            inputs.pop("token_type_ids", None)
        return inputs

    def _gradients(self, batch: list[Tokens], questions: list[GradientRequest]) -> Sequence[np.ndarray]:
        embedding = self.embedding
        if self.packed:
            embedded = embedding(packed.flat_ids(batch)).detach().requires_grad_()
            gradient = gradients.margin_gradient(packed.classify(self.model, batch, embedded), questions, embedded)
            return np.split(gradient, np.cumsum([len(row.ids) for row in batch[:-1]], dtype=int))
        # A compiled embedding would hide the tap.
        with gradients.tapped(embedding) as outputs, _configured(self.model.config, reference_compile=False):
            logits = self.logits(batch)
        gradient = gradients.margin_gradient(logits, questions, outputs[0])
        if gradient.ndim == 2:  # Under flash attention, ModernBERT drops the padding first.
            return np.split(gradient, np.cumsum([len(row.ids) for row in batch[:-1]], dtype=int))
        return list(gradient.swapaxes(0, 1) if self.model.config.model_type == "xlnet" else gradient)

    @property
    def _sizes(self) -> dict[str, Any]:
        return {"max_rows": self.max_rows, "same_length": self._unpaddable, "packed": self.packed}


@contextmanager
def _configured(config: Any, **settings: Any) -> Iterator[None]:
    """With those of these settings that the model has."""
    before = {name: getattr(config, name) for name in settings if hasattr(config, name)}
    config.update({name: settings[name] for name in before})
    try:
        yield
    finally:
        config.update(before)
