"""The online mode's edits: each row's worst synonym swaps, up to the attack's edit cap."""

from collections.abc import Sequence
from itertools import chain, compress

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS
from textattack_a2t.engine.plan import Plan
from textattack_a2t.engine.text import Columns, Edit, Text, spliced
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.first_order import FirstOrder, Slot
from textattack_a2t.training.objective import Batch


class OnlineEditor:
    """Swaps words for those of a plan's one table of synonyms. `columns` names the rows' columns."""

    def __init__(self, victim: TransformerVictim, plan: Plan, columns: Sequence[str]) -> None:
        self._victim = victim
        self._plan = plan
        self._columns = columns
        self._first_order = FirstOrder(victim.tokenizer, self.candidates)

    def candidates(self, word: str) -> list[str]:
        """Return a word's synonyms, and then theirs, to prepare for other attacks' tables.

        They must pass the plan's checks on single words. There is no context, so each is tagged on its own.
        """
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

    def edit(self, batch: Batch) -> list[Columns]:
        """Return each row with the swaps that raise its loss most."""
        rows = [Row(Text.split(columns), self._columns) for columns in batch.rows]
        slots = []
        owners = []  # For each slot, the number of its row and of its word.
        first_token = 0
        for number, (row, length) in enumerate(zip(rows, batch.lengths, strict=True)):
            tokens_of_word = self._victim.read(row)
            for word in sorted(self._plan.editable(Candidate(row))):
                slots.append(Slot.at(row.text, word, [first_token + token for token in tokens_of_word[word]]))
                owners.append((number, word))
            first_token += length

        swaps = self._first_order.best_swaps(slots, batch.gradient, self._victim.embedding)
        caps = [self._plan.cap.limit(row) for row in rows]
        edits: list[list[Edit]] = [[] for _ in rows]
        for (gain, new), (number, word) in sorted(zip(swaps, owners, strict=True), key=lambda swap: -swap[0][0]):
            if gain > 0 and len(edits[number]) < caps[number]:
                edits[number].append(rows[number].text.edit(word, new))
        return [spliced(columns, sorted(its_edits)) for columns, its_edits in zip(batch.rows, edits, strict=True)]
