"""The online mode: every batch is perturbed from one gradient, and the model learns to answer both alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, compress
from typing import Any

import torch
from textattack import Attack
from torch.nn import functional

from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.guards import Cap
from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.edits.first_order import FirstOrder, Slot
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.text import Columns, Edit, Text, spliced
from textattack_a2t.engine.victims.gradients import as_classes
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_transformer
from textattack_a2t.errors import A2TError

RAMP = 0.04  # The share of the online steps over which the consistency loss is phased in.
# A rare synonym is met a few times in a run, so the word embeddings learn this much faster, up to this rate.
EMBEDDING_BOOST, EMBEDDING_RATE = 40.0, 2e-3


def check_online(trainer: Any) -> None:
    sources = compiled(trainer.attack).sources if trainer.attack else ()
    if len(sources) != 1 or not isinstance(sources[0].proposer, WordProposer):
        raise A2TError("--adversarial-mode online needs an attack with a table of synonyms. Use --attack a2t.")
    if assets_of(trainer.attack).get("strict"):
        raise A2TError("--adversarial-mode online checks no text's meaning, so it has no strict form. Leave out one.")
    wrapper = trainer.model_wrapper
    if trainer.task_type != "classification" or not is_transformer(wrapper.model, wrapper.tokenizer):
        raise A2TError("--adversarial-mode online needs a transformers classifier. Use the paper's mode for this one.")


class Online:
    def __init__(self, wrapper: Any, attack: Attack, columns: tuple[str, ...], *, alpha: float, weight: float) -> None:
        self._wrapper, self._columns, self._alpha, self._weight = wrapper, columns, alpha, weight
        self._plan = compiled(attack)
        self._cap = next((guard for guard in self._plan.guards if isinstance(guard, Cap)), Cap())
        self._first_order = FirstOrder(wrapper.tokenizer, self._candidates)
        self._before: torch.Tensor | None = None
        self.progress = 1.0  # The share of the online steps that is done.
        self.examples: list[Any] = []

    def training_step(self, batch: Any) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """(CE(clean) + α CE(perturbed)) / (1 + α) + β KL(clean ‖ perturbed), with one pass of each text."""
        victim = TransformerVictim(self._wrapper.model, self._wrapper.tokenizer)
        texts, targets = batch[:2]
        rows = [(text,) if isinstance(text, str) else tuple(text) for text in texts]
        read = list(map(victim.clip, rows))
        tokens, labels = victim.tokens(read), targets.to(victim.runtime.device, torch.long)
        clean, gradient = _logits_and_gradient(victim, tokens, labels)
        edited = self._perturbed(victim, read, tokens, gradient)
        perturbed = as_classes(victim.forward(edited).float())
        for whole, before, after, label in zip(rows, read, edited, targets.tolist(), strict=True):
            if after != before:
                self.examples.append(
                    (tuple(a + w[len(b) :] for w, b, a in zip(whole, before, after, strict=True)), label)
                )

        p, q = clean.log_softmax(1), perturbed.log_softmax(1)
        fit = (functional.nll_loss(p, labels) + self._alpha * functional.nll_loss(q, labels)) / (1 + self._alpha)
        consistency = functional.kl_div(q, p, log_target=True, reduction="batchmean")
        return fit + self._weight * min(1.0, self.progress / RAMP) * consistency, clean.argmax(1).cpu(), targets

    @contextmanager
    def epoch(self) -> Iterator[None]:
        """Dropout is off: its noise would blur the gradient, and be most of what the two answers differ by."""
        for module in self._wrapper.model.modules():
            module.training = bool(getattr(module, "gradient_checkpointing", False))  # That works only in this mode.
        try:
            yield
        finally:
            self._before = None

    @contextmanager
    def step(self, progress: float, peak_rate: float) -> Iterator[None]:
        """Stretching the table's move raises its learning rate under any optimizer."""
        self.progress, table = progress, self._wrapper.model.get_input_embeddings().weight
        if not table.requires_grad:
            yield
            return
        self._before = table.detach().clone() if self._before is None else self._before.copy_(table.detach())
        yield
        table.detach().lerp_(self._before, 1 - min(EMBEDDING_BOOST, max(1, EMBEDDING_RATE / (peak_rate or 1))))

    def _candidates(self, word: str) -> list[str]:
        """Synonyms, and then theirs to prepare for other attacks' tables. Each is tagged on its own."""
        [(proposer, checks)] = self._plan.sources
        assert isinstance(proposer, WordProposer)
        near = proposer.words(word)
        words = [other for other in dict.fromkeys(chain(near, *map(proposer.words, near))) if other != word]
        alone = Candidate(Row(Text((word,), (word,), (0,), (0,)), ["text"]))
        candidates = proposer.replacing((alone, 0), words[: max(NEIGHBOURS, len(near))])
        for check in checks:
            if candidates and check.on_words:
                candidates = list(compress(candidates, check.accept(candidates)))
        return [candidate.columns[0] for candidate in candidates]

    def _perturbed(
        self, victim: TransformerVictim, rows: list[Columns], tokens: list[Tokens], gradient: torch.Tensor
    ) -> list[Columns]:
        """Each row with the swaps that raise its loss most, up to the edit cap."""
        texts, slots, places, room, offset = list(map(Text.split, rows)), [], [], [], 0
        for number, (text, row) in enumerate(zip(texts, tokens, strict=True)):
            words = victim.read(its_row := Row(text, self._columns))
            for index in sorted(self._plan.editable(Candidate(its_row))):
                slots.append(Slot.at(text, index, [offset + token for token in words[index]]))
                places.append((number, index))
            room.append(self._cap.limit(its_row))
            offset += max(1, len(row.ids))
        swaps = zip(self._first_order.best_swaps(slots, gradient, victim.embedding), places, strict=True)
        edits: list[list[Edit]] = [[] for _ in texts]
        for (gain, word), (number, index) in sorted(swaps, key=lambda swap: -swap[0][0]):
            if gain > 0 and len(edits[number]) < room[number]:
                edits[number].append(texts[number].edit(index, word))
        return [spliced(row, sorted(its_edits)) for row, its_edits in zip(rows, edits, strict=True)]


def _logits_and_gradient(
    victim: TransformerVictim, tokens: list[Tokens], labels: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The gradient, [all tokens, width], is that of the log-odds against the label.

    It points the same way as the loss's, and does not vanish where the model is sure.
    """
    lengths, table = [max(1, len(row.ids)) for row in tokens], victim.embedding.weight
    shift = torch.zeros(sum(lengths), table.shape[1], dtype=table.dtype, device=table.device, requires_grad=True)
    logits = as_classes(victim.shifted(tokens, shift.split(lengths)).float())
    odds = logits.scatter(1, labels[:, None], -torch.inf).logsumexp(1) - logits.gather(1, labels[:, None])[:, 0]
    return logits, torch.autograd.grad(odds.sum(), shift, retain_graph=True)[0].float()
