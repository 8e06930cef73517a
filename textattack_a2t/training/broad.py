"""The broad mode: edits of every kind, from pools so wide and so randomly drawn that there is no table to learn."""

import random
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from typing import Any

import torch

from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.guards import Cap
from textattack_a2t.engine.edits import Proposer, WordProposer
from textattack_a2t.engine.edits.common_words import CommonWords, common_words
from textattack_a2t.engine.edits.first_order import FirstOrder, Slot
from textattack_a2t.engine.edits.respelling import Respelling
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.runtime.batching import Tokens
from textattack_a2t.engine.text import Columns, Edit, Text, fold, spliced
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.consistency import Consistency

KINDS = ("synonym", "typo", "leet", "split")
DRAWN = 20  # Of a word's pool, in each step. The gradient chooses among these.
POOL, SECOND_HAND = 60, 8  # Synonyms in all, and from each first-hand one.
SPELLINGS = {"typo": 30}  # In a word's pool. Other kinds have fewer forms.
OTHER_SPELLINGS = 4
MISSPELT = 0.3  # The share of the edits that are no synonyms, where both are asked for.
NOISE = 0.2  # The share of the other words that are edited at random.

_Editable = Callable[[Candidate], set[int]]


class Broad(Consistency):
    """With `evaded`, only that label's rows meet the gradient's choice, and the others get as many random edits."""

    boost = 10.0
    ramp = 0.7  # Phased in quickly, the loss drives a confident model to one constant answer.

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        proposers: Sequence[Proposer],
        editable: _Editable,
        *,
        columns: Sequence[str],
        cap: Cap,
        alpha: float = 1.0,
        weight: float = 2.0,
        evaded: int | None = None,
    ) -> None:
        # An edit may have changed the meaning, so the clean text's answer stands in for its label.
        super().__init__(model, tokenizer, alpha=0, weight=alpha + weight)
        self._editable, self._columns, self._cap, self._evaded = editable, columns, cap, evaded
        tables = [one for one in proposers if isinstance(one, WordProposer)]
        self._kinds = [
            type(one)(SPELLINGS.get(one.kind, OTHER_SPELLINGS)) for one in proposers if isinstance(one, Respelling)
        ]
        self._synonyms = FirstOrder(tokenizer, partial(_wide, tables))
        self._spellings: dict[CommonWords, FirstOrder] = {}
        self._misspelt = MISSPELT if tables and self._kinds else float(not tables)

    def _odds(self, logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        one_of_many = self._evaded is not None and labels.dim() == 2
        return -logits[:, self._evaded] if one_of_many else super()._odds(logits, labels)

    def _edited(
        self,
        victim: TransformerVictim,
        rows: list[Columns],
        tokens: Sequence[Tokens],
        gradient: torch.Tensor,
        labels: torch.Tensor,
    ) -> list[Columns]:
        gradients = gradient.split([max(1, len(row.ids)) for row in tokens])
        return list(map(partial(self._row, victim), rows, gradients, map(self._is_attacked, labels.tolist())))

    def _is_attacked(self, label: Any) -> bool:
        return self._evaded is None or bool(label[self._evaded] if isinstance(label, list) else label == self._evaded)

    def _row(self, victim: TransformerVictim, columns: Columns, gradient: torch.Tensor, attacked: bool) -> Columns:
        row = Row(text := Text.split(columns), self._columns)
        words = victim.read(row)
        slots = {place: Slot.at(text, place, words[place]) for place in sorted(self._editable(Candidate(row)))}
        spellings, misspelt = self._spelt_in(common_words(text)), random.random() < self._misspelt
        swaps = (spellings if misspelt else self._synonyms).best_swaps(
            list(slots.values()), gradient if attacked else torch.randn_like(gradient), victim.embedding, drawn=DRAWN
        )
        ranked = sorted(zip(swaps, slots, strict=True), key=lambda swap: -swap[0][0])
        # A misspelling can wipe a word out, so as many of those would leave nothing to learn from.
        room = max(1, self._cap.limit(row) // 2) if misspelt else self._cap.limit(row)
        chosen = {place: word for (gain, word), place in ranked[:room] if gain > 0}
        for place, slot in slots.items():
            if place not in chosen and random.random() < NOISE:
                pool = (spellings if random.random() < self._misspelt else self._synonyms).pool(slot)
                chosen[place] = random.choice(pool or [slot.word])
        edits: list[Edit] = [text.edit(place, word) for place, word in chosen.items()]
        return spliced(columns, sorted(edits))

    def _spelt_in(self, language: CommonWords) -> FirstOrder:
        if language not in self._spellings:
            self._spellings[language] = FirstOrder(
                self._tokenizer, lambda word: [new for kind in self._kinds for new in kind.words(word, language)]
            )
        return self._spellings[language]


def _wide(tables: Sequence[WordProposer], word: str) -> list[str]:
    """A word's synonyms, WordNet's plain ones, and then the synonyms of those, less any antonym."""
    plain, antonyms = _wordnet()
    near = [other for table in (*tables, plain) for other in table.words(word)] if tables else []
    further = (far for other in near[:DRAWN] for table in tables for far in table.words(other)[:SECOND_HAND])
    barred = {fold(word), *antonyms.get(fold(word), ())}
    return [other for other in dict.fromkeys(chain(near, further)) if fold(other) not in barred][:POOL]


@cache
def _wordnet() -> tuple[Synonyms, dict[str, list[str]]]:
    return Synonyms(load_table(SYNSETS)), load_table(ANTONYMS)
