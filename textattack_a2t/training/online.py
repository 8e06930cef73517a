"""The online mode: every batch is perturbed from one gradient, and the model learns to answer both alike."""

from collections.abc import Sequence
from itertools import chain, compress
from typing import Any

import torch
from textattack import Attack

from textattack_a2t.bridge.plans import compiled
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.edits.first_order import FirstOrder, Slot
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.text import Columns, Edit, Text, spliced
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.consistency import Consistency


class Online(Consistency):
    boost = 40.0

    def __init__(self, wrapper: Any, attack: Attack, columns: tuple[str, ...], *, alpha: float, weight: float) -> None:
        super().__init__(wrapper.model, wrapper.tokenizer, alpha=alpha, weight=weight)
        self._columns, self._plan = columns, compiled(attack)
        self._first_order = FirstOrder(wrapper.tokenizer, self._candidates)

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

    def _edited(
        self,
        victim: TransformerVictim,
        rows: list[Columns],
        tokens: Sequence[Tokens],
        gradient: torch.Tensor,
        labels: torch.Tensor,
    ) -> list[Columns]:
        """Each row with the swaps that raise its loss most, up to the edit cap."""
        texts, slots, places, room, offset = list(map(Text.split, rows)), [], [], [], 0
        for number, (text, row) in enumerate(zip(texts, tokens, strict=True)):
            words = victim.read(its_row := Row(text, self._columns))
            for index in sorted(self._plan.editable(Candidate(its_row))):
                slots.append(Slot.at(text, index, [offset + token for token in words[index]]))
                places.append((number, index))
            room.append(self._plan.cap.limit(its_row))
            offset += max(1, len(row.ids))
        swaps = zip(self._first_order.best_swaps(slots, gradient, victim.embedding), places, strict=True)
        edits: list[list[Edit]] = [[] for _ in texts]
        for (gain, word), (number, index) in sorted(swaps, key=lambda swap: -swap[0][0]):
            if gain > 0 and len(edits[number]) < room[number]:
                edits[number].append(texts[number].edit(index, word))
        return [spliced(row, sorted(its_edits)) for row, its_edits in zip(rows, edits, strict=True)]
