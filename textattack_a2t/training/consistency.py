"""What the modes that run no search share: a batch is edited from one gradient, and both forms get one answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn import functional

from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.gradients import as_classes
from textattack_a2t.engine.victims.transformer import TransformerVictim

EMBEDDING_RATE = 2e-3  # Past which the word embeddings' rate is not raised.


class Consistency:
    boost: float  # A rare word is met a few times in a run, so the word embeddings learn this much faster.
    ramp = 0.04  # The share of the steps over which the consistency loss is phased in.

    def __init__(self, model: Any, tokenizer: Any, *, alpha: float, weight: float) -> None:
        self._model, self._tokenizer, self._alpha, self._weight = model, tokenizer, alpha, weight
        self._before: torch.Tensor | None = None
        self.progress = 1.0  # The share of the mode's steps that is done.
        self.examples: list[Any] = []

    def training_step(self, batch: Any) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        rows = [(text,) if isinstance(text, str) else tuple(text) for text in batch[0]]
        victim = TransformerVictim(self._model, self._tokenizer)
        loss, logits = self.loss(victim, rows, batch[1])
        return loss, ((logits > 0).long() if victim.multi_label else logits.argmax(1)).cpu(), batch[1]

    def loss(
        self, victim: TransformerVictim, rows: list[Columns], targets: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """(CE(clean) + α CE(edited)) / (1 + α) + β KL(clean ‖ edited) with one pass of each, and the clean logits."""
        read = list(map(victim.clip, rows))
        tokens, labels = victim.tokens(read), targets.to(victim.runtime.device, torch.long)
        lengths, table = [max(1, len(row.ids)) for row in tokens], victim.embedding.weight
        shift = torch.zeros(sum(lengths), table.shape[1], dtype=table.dtype, device=table.device, requires_grad=True)
        clean = as_classes(victim.shifted(tokens, shift.split(lengths)).float())
        gradient = torch.autograd.grad(self._odds(clean, labels).sum(), shift, retain_graph=True)[0].float()
        edited = self._edited(victim, read, tokens, gradient, labels)
        after = as_classes(victim.forward(edited).float())
        for whole, old, new, label in zip(rows, read, edited, targets.tolist(), strict=True):
            if new != old:
                self.examples.append((tuple(n + w[len(o) :] for w, o, n in zip(whole, old, new, strict=True)), label))

        p, q = (_log_shares(logits, multi_label=victim.multi_label) for logits in (clean, after))
        labels = labels.flatten()
        fit = (functional.nll_loss(p, labels) + self._alpha * functional.nll_loss(q, labels)) / (1 + self._alpha)
        consistency = functional.kl_div(q, p, log_target=True, reduction="batchmean")
        return fit + self._weight * min(1.0, self.progress / self.ramp) * consistency, clean

    @contextmanager
    def epoch(self) -> Iterator[None]:
        stop_dropout(self._model)
        try:
            yield
        finally:
            self._before = None

    @contextmanager
    def step(self, progress: float, peak_rate: float) -> Iterator[None]:
        """Stretching the table's move raises its learning rate under any optimizer."""
        self.progress, table = progress, self._model.get_input_embeddings().weight
        if not table.requires_grad:
            yield
            return
        self._before = table.detach().clone() if self._before is None else self._before.copy_(table.detach())
        yield
        table.detach().lerp_(self._before, 1 - min(self.boost, max(1, EMBEDDING_RATE / (peak_rate or 1))))

    def _odds(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """The log-odds against the label, whose gradient is the loss's but does not vanish where the model is sure."""
        if labels.dim() == 2:
            return (logits * (1 - 2 * labels)).logsumexp(1)
        return logits.scatter(1, labels[:, None], -torch.inf).logsumexp(1) - logits.gather(1, labels[:, None])[:, 0]

    def _edited(
        self,
        victim: TransformerVictim,
        rows: list[Columns],
        tokens: Sequence[Tokens],
        gradient: torch.Tensor,
        labels: torch.Tensor,
    ) -> list[Columns]:
        """`gradient` is [all tokens, width]."""
        raise NotImplementedError


def stop_dropout(model: torch.nn.Module) -> None:
    """Its noise would blur the gradient, and be most of what the two answers differ by."""
    for module in model.modules():
        module.training = bool(getattr(module, "gradient_checkpointing", False))  # That works only in this mode.


def _log_shares(logits: torch.Tensor, *, multi_label: bool) -> torch.Tensor:
    """Each label of a multi-label model is a choice of its own between two classes."""
    return as_classes(logits.reshape(-1, 1) if multi_label else logits).log_softmax(1)
