"""The broad mode's edits: of every kind, from pools so wide and so randomly drawn that there is no table to learn."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain

import numpy as np
import torch

from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.engine.candidates import Candidate, Label, Row
from textattack_a2t.engine.checks.guards import Cap
from textattack_a2t.engine.edits import Proposer, WordProposer
from textattack_a2t.engine.edits.common_words import CommonWords, common_words
from textattack_a2t.engine.edits.respelling import Respelling
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.runtime.transfers import upload
from textattack_a2t.engine.text import Columns, Text, fold, spliced
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.first_order import FirstOrder, Slot
from textattack_a2t.training.objective import Batch

KINDS = ("synonym", "typo", "leet", "split")
DRAWN = 20  # The candidates that are drawn from a word's pool in each step. The gradient chooses among these.
POOL = 60  # The most synonyms in a word's pool.
SECOND_HAND = 8  # How many of them may come from each of its own synonyms.
TYPOS = 30  # In a word's pool of misspellings.
OTHER_SPELLINGS = 4  # Of each other kind, which has fewer forms.
MISSPELT = 0.3  # The share of the edits that are misspellings, where synonyms are asked for too.
NOISE = 0.2  # The share of a row's other words that are edited at random.


@dataclass
class _Draft:
    """A row while its edits are being chosen."""

    row: Row
    slots: dict[int, Slot]  # By the word's index.
    misspelt: bool  # Whether the gradient chooses among misspellings, and not among synonyms.
    spellings: FirstOrder  # In the row's language.


class BroadEditor:
    """Gives each row the edits that raise its loss most, and then more at random.

    Args:
        editable: Returns the indices of the words that may be edited in a text.
        columns: The names of the rows' columns.
        evaded: The harmful labels. If there are any, only their rows meet the gradient's choice. The others get as
            many edits at random, so that an edit is not itself learnt as a sign of harm.
    """

    def __init__(
        self,
        victim: TransformerVictim,
        proposers: Sequence[Proposer],
        editable: Callable[[Candidate], set[int]],
        *,
        columns: Sequence[str],
        cap: Cap,
        evaded: Sequence[int] = (),
    ) -> None:
        self._victim = victim
        self._editable = editable
        self._columns = columns
        self._cap = cap
        self._evaded = evaded
        tables = [proposer for proposer in proposers if isinstance(proposer, WordProposer)]
        self._synonyms = FirstOrder(victim.tokenizer, partial(wide_pool, tables))
        self._respellings = [
            replace(proposer, most=TYPOS if proposer.kind == "typo" else OTHER_SPELLINGS)
            for proposer in proposers
            if isinstance(proposer, Respelling)
        ]
        self._spellings: dict[CommonWords, FirstOrder] = {}
        if not tables:
            self._misspelt_share = 1.0
        elif not self._respellings:
            self._misspelt_share = 0.0
        else:
            self._misspelt_share = MISSPELT

    def edit(self, batch: Batch) -> list[Columns]:
        """Return each row with its edits. The whole batch's swaps are scored together."""
        drafts = []
        first_token = 0
        for columns, length in zip(batch.rows, batch.lengths, strict=True):
            drafts.append(self._draft(columns, first_token))
            first_token += length

        gradient = self._guiding_gradient(batch)
        pools = [draft.spellings if draft.misspelt else self._synonyms for draft in drafts]
        best_swaps = {}
        for pool in dict.fromkeys(pools):
            users = (draft for draft, its_pool in zip(drafts, pools, strict=True) if its_pool is pool)
            slots = [slot for draft in users for slot in draft.slots.values()]
            best_swaps[pool] = iter(pool.best_swaps(slots, gradient, self._victim.embedding, drawn=DRAWN))
        return [
            self._finished(draft, {word: next(best_swaps[pool]) for word in draft.slots})
            for draft, pool in zip(drafts, pools, strict=True)
        ]

    def _draft(self, columns: Columns, first_token: int) -> _Draft:
        """Find a row's editable words, and decide which kind of edit the gradient will choose for it."""
        row = Row(Text.split(columns), self._columns)
        tokens_of_word = self._victim.read(row)
        slots = {
            word: Slot.at(row.text, word, [first_token + token for token in tokens_of_word[word]])
            for word in sorted(self._editable(Candidate(row)))
        }
        return _Draft(row, slots, random.random() < self._misspelt_share, self._spellings_in(common_words(row.text)))

    def _guiding_gradient(self, batch: Batch) -> torch.Tensor:
        """Return the batch's gradient, with noise in place of it for the rows that no evader would edit."""
        if not self._evaded:
            return batch.gradient
        harmful = [is_harmful(label, self._evaded) for label in batch.labels]
        guided = upload(np.repeat(harmful, batch.lengths), batch.gradient.device)
        return torch.where(guided[:, None], batch.gradient, torch.randn_like(batch.gradient))

    def _finished(self, draft: _Draft, swaps: dict[int, tuple[float, str]]) -> Columns:
        """Make a row's best swaps up to its cap, and edit some of its other words at random."""
        room = self._cap.limit(draft.row)
        if draft.misspelt:  # A misspelling can wipe a word out, so as many would leave nothing to learn from.
            room = max(1, room // 2)
        best_first = sorted(swaps.items(), key=lambda swap: -swap[1][0])
        chosen = {word: new for word, (gain, new) in best_first[:room] if gain > 0}
        for word, slot in draft.slots.items():
            if word not in chosen and random.random() < NOISE:
                source = draft.spellings if random.random() < self._misspelt_share else self._synonyms
                chosen[word] = random.choice(source.pool(slot) or [slot.word])
        text = draft.row.text
        return spliced(text.columns, sorted(text.edit(word, new) for word, new in chosen.items()))

    def _spellings_in(self, language: CommonWords) -> FirstOrder:
        """Return the pools of misspellings for a language, whose common words a misspelling must not make."""

        def misspellings(word: str) -> list[str]:
            return [new for kind in self._respellings for new in kind.words(word, language)]

        if language not in self._spellings:
            self._spellings[language] = FirstOrder(self._victim.tokenizer, misspellings)
        return self._spellings[language]


def is_harmful(label: Label | list[int], evaded: Sequence[int]) -> bool:
    """Return whether a row's class, or any of its labels, is one of the evaded."""
    if isinstance(label, list | tuple):
        return any(label[number] for number in evaded)
    return label in evaded


def wide_pool(tables: Sequence[WordProposer], word: str) -> list[str]:
    """Return a word's synonyms, WordNet's plain ones, and then the synonyms of those, less any antonym."""
    if not tables:
        return []
    plain, antonyms = _wordnet()
    near = [other for table in (*tables, plain) for other in table.words(word)]
    further = (far for other in near[:DRAWN] for table in tables for far in table.words(other)[:SECOND_HAND])
    barred = {fold(word), *antonyms.get(fold(word), ())}
    return [other for other in dict.fromkeys(chain(near, further)) if fold(other) not in barred][:POOL]


@cache
def _wordnet() -> tuple[Synonyms, dict[str, list[str]]]:
    """Load WordNet's plain synonyms and its antonyms."""
    return Synonyms(load_table(SYNSETS)), load_table(ANTONYMS)
