"""The objective of the online and broad modes: edit each batch from one gradient, and answer both forms alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch

from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.runtime.logits import as_classes
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim

Example = tuple[Columns, Label]

MOST_EMBEDDING_RATE = 2e-3  # The word embeddings' learning rate is never raised past this.


class Batch(NamedTuple):
    """The clean rows of a step, with what an editor needs to choose their worst edits."""

    rows: list[Columns]
    labels: list[Label]
    tokens: Sequence[Tokens]
    gradient: torch.Tensor  # [all rows' tokens, width]: of the log-odds of a wrong answer, at the embeddings.

    @property
    def lengths(self) -> list[int]:
        """How many of the gradient's rows belong to each text."""
        return _lengths(self.tokens)


class Editor(Protocol):
    """Makes the edited form of each row of a batch."""

    def edit(self, batch: Batch) -> list[Columns]:
        """Return one text for each row, which may be the row itself."""


@dataclass(frozen=True)
class Preset:
    """The weights and schedules in which the modes differ."""

    alpha: float  # The weight of the edited text's cross-entropy.
    consistency: float  # The weight of KL(clean ‖ edited).
    ramp: float  # The share of the steps over which that weight is phased in.
    embedding_boost: float  # A rare word is met only a few times, so the word embeddings learn this much faster.
    distillation: float = 0.0  # The share of a clean text's target that is the original model's answer.
    balance: float = 0.0  # A class is weighted by its frequency to the power of minus this.

    @classmethod
    def online(cls, alpha: float, consistency_weight: float) -> "Preset":
        """Return the online mode's preset, whose few synonym swaps are taken to keep the label."""
        return cls(alpha, consistency_weight, ramp=0.04, embedding_boost=40)

    @classmethod
    def broad(cls, alpha: float = 1.0, consistency_weight: float = 2.0) -> "Preset":
        """Return the broad mode's preset.

        Its edits may change the meaning, so the edited text gets no label, and α adds to the consistency's weight.
        Left to itself, that much consistency is met most cheaply by always giving the commonest answer. The slow
        ramp, the original model's answers and the class weights all hold against that.
        """
        return cls(0.0, alpha + consistency_weight, ramp=0.7, embedding_boost=10, distillation=0.5, balance=0.5)


class Objective:
    """The loss (CE(clean) + α CE(edited)) / (1 + α) + β KL(clean ‖ edited), for one model.

    Args:
        victim: The model that is being trained.
        labels: The training rows' labels, or a sample of them, from which the classes are weighted.
        original: The model as it was before, which a preset with distillation needs.
        evaded: The harmful labels. If there are any, the gradient leads away from all of them.
    """

    def __init__(
        self,
        victim: TransformerVictim,
        editor: Editor,
        preset: Preset,
        labels: Sequence[Label],
        *,
        original: TransformerVictim | None = None,
        evaded: Sequence[int] = (),
    ) -> None:
        self.victim = victim
        self.progress = 1.0  # The share of the steps that is done.
        self.examples: list[Example] = []  # The rows that were edited, until the caller takes them away.
        self._editor = editor
        self._preset = preset
        self._original = original
        self._evaded = list(evaded)
        classes = max(2, victim.model.config.num_labels)
        self._class_weights = class_weights(labels, classes, preset.balance).to(victim.runtime.device)
        self._embeddings_before: torch.Tensor | None = None

    def loss(self, rows: list[Columns], targets: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return a batch's loss and its clean logits, from one pass over the clean texts and one over the edited."""
        victim = self.victim
        clipped = [victim.clip(row) for row in rows]
        tokens = victim.tokens(clipped)
        labels = targets.to(victim.runtime.device, torch.long)

        # The gradient at the embeddings is taken at a shift of zero, which leaves the weights' own gradients alone.
        lengths = _lengths(tokens)
        table = victim.embedding.weight
        shift = torch.zeros(sum(lengths), table.shape[1], dtype=table.dtype, device=table.device, requires_grad=True)
        clean = as_classes(victim.shifted(tokens, shift.split(lengths)).float())
        [gradient] = torch.autograd.grad(self._odds_of_error(clean, labels).sum(), shift, retain_graph=True)

        batch = Batch(clipped, targets.long().tolist(), tokens, gradient.float())
        edited_rows = self._editor.edit(batch)
        self._keep_examples(rows, batch, edited_rows)
        edited = as_classes(victim.forward(edited_rows).float())
        return self._formula(clipped, clean, edited, labels), clean

    def _formula(
        self, rows: list[Columns], clean: torch.Tensor, edited: torch.Tensor, labels: torch.Tensor
    ) -> torch.Tensor:
        """Return the mean loss. Every tensor here is [rows, choices, classes], as `_choices` makes it.

        The log of a class's weight is added to its logit inside the loss. The weights then change how much each row
        counts, and leave the best scores where they were.
        """
        preset = self._preset
        weights = self._class_weights
        log_clean = (self._choices(clean) + weights.log()).log_softmax(2)
        log_edited = (self._choices(edited) + weights.log()).log_softmax(2)

        truth = torch.nn.functional.one_hot(labels.reshape(len(labels), -1), weights.shape[1]).float()
        target = truth
        if self._original:
            with self._original.runtime.inferring():
                before = self._choices(as_classes(self._original.forward(rows).float())).softmax(2)
            target = truth.lerp(before, preset.distillation)

        clean_fit = -(weights * target * log_clean).sum(2)
        edited_fit = -(weights * truth * log_edited).sum(2)
        divergence = (weights * truth).sum(2) * (log_clean.exp() * (log_clean - log_edited)).sum(2)
        beta = preset.consistency * min(1.0, self.progress / preset.ramp)
        return ((clean_fit + preset.alpha * edited_fit) / (1 + preset.alpha) + beta * divergence).mean()

    def _choices(self, logits: torch.Tensor) -> torch.Tensor:
        """Return [rows, choices, classes]. A classifier makes one choice, and a multi-label model one a label."""
        if self.victim.multi_label:
            return torch.stack([torch.zeros_like(logits), logits], 2)
        return logits[:, None]

    def _odds_of_error(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """Return each row's log-odds of a wrong answer. Unlike the loss, it has a gradient where the model is sure."""
        if self.victim.multi_label:
            if self._evaded:
                return -logits[:, self._evaded].logsumexp(1)
            return (logits * (1 - 2 * labels)).logsumexp(1)
        right = torch.nn.functional.one_hot(labels, logits.shape[1]).bool()
        if self._evaded:
            right = torch.zeros_like(right)
            right[:, self._evaded] = True
        return logits.masked_fill(right, -torch.inf).logsumexp(1) - logits.masked_fill(~right, -torch.inf).logsumexp(1)

    def _keep_examples(self, whole_rows: list[Columns], batch: Batch, edited_rows: list[Columns]) -> None:
        """Add each edited row to `examples`, followed by any of its text that the model does not read."""
        for whole, clipped, edited, label in zip(whole_rows, batch.rows, edited_rows, batch.labels, strict=True):
            if edited != clipped:
                columns = zip(whole, clipped, edited, strict=True)
                self.examples.append((tuple(new + text[len(read) :] for text, read, new in columns), label))

    @contextmanager
    def step(self, progress: float, peak_rate: float) -> Iterator[None]:
        """Go round one optimizer step, and stretch the move that it makes in the word embeddings.

        That raises their learning rate under any optimizer.
        """
        self.progress = progress
        table = self.victim.model.get_input_embeddings().weight
        if not table.requires_grad:
            yield
            return
        if self._embeddings_before is None:
            self._embeddings_before = torch.empty_like(table)
        self._embeddings_before.copy_(table.detach())
        yield
        most_boost = max(1, MOST_EMBEDDING_RATE / peak_rate) if peak_rate else 1
        table.detach().lerp_(self._embeddings_before, 1 - min(self._preset.embedding_boost, most_boost))


def class_weights(labels: Sequence[Label], classes: int, balance: float) -> torch.Tensor:
    """Return [choices, classes]: each class's frequency to the power of `-balance`, scaled to a mean of 1 a row."""
    given = np.array(labels, dtype=int)
    if given.ndim == 2:
        counts = np.stack([len(given) - given.sum(0), given.sum(0)], 1)
    else:
        counts = np.bincount(given, minlength=classes)[None]
    counts = np.maximum(counts, 1)
    frequencies = counts / counts.sum(1, keepdims=True)
    weights = frequencies**-balance
    return torch.tensor(weights / (frequencies * weights).sum(1, keepdims=True), dtype=torch.float32)


def stop_dropout(model: torch.nn.Module) -> None:
    """Turn dropout off. Its noise would blur the gradient, and be most of what the two answers differ by."""
    for module in model.modules():
        # Gradient checkpointing works only in a module that is in training mode.
        module.training = bool(getattr(module, "gradient_checkpointing", False))


def _lengths(tokens: Sequence[Tokens]) -> list[int]:
    """Return each row's length as the model meets it. An empty row is given one token of padding."""
    return [max(1, len(row.ids)) for row in tokens]
