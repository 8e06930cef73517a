"""An attack's commonest edits, replayed on other rows to see whether they work as general rules.

The idea is that of Ribeiro et al. (2018).
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from textattack_a2t.bridge.records import Record
from textattack_a2t.comparison.statistics import estimate
from textattack_a2t.data.dataset import LabelledRow, Texts
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victims import Victim
from textattack_a2t.evaluation import threats
from textattack_a2t.evaluation.clean import answers_to
from textattack_a2t.evaluation.weak_words import word_swaps
from textattack_a2t.options.kinds import PADDINGS
from textattack_a2t.report.summary import Rule

_SWAP_RULES = 6
_ADDITION_RULES = 3
_ROWS_FOR_A_RULE = 40
_ROWS_SEARCHED = 5000


class _Edit(NamedTuple):
    """An edit that does not depend on its row."""

    old: str | None  # A word in lower case, or None if words are added.
    new: str
    place: Literal["word", "start", "end"]


@dataclass(frozen=True)
class Replayer:
    """Replays edits on the rows that may be attacked, in the sample or not."""

    victim: Victim
    decision: Decision
    rows: Sequence[LabelledRow]
    columns: Sequence[int]  # Those that may be edited.
    max_characters: int | None

    def rules(self, records: Iterable[Record]) -> list[Rule]:
        """Replay the commonest swaps and added words of these records. The rule that flips most rows comes first."""
        found = _edits_found(records)
        if not found:
            return []
        rows = self.rows[:_ROWS_SEARCHED]
        rows_with = self._rows_by_word(rows)
        others = {
            edit: [row for row in (rows_with[edit.old] if edit.old else rows) if row.source_index not in found_on]
            for edit, found_on in found.items()
        }
        ranked = sorted(
            (edit for edit in found if others[edit]), key=lambda edit: (-len(found[edit]), -len(others[edit]), edit.new)
        )
        by_word: dict[str, _Edit] = {}  # Or the many spellings of one word would crowd out the others.
        for edit in ranked:
            if edit.old:
                by_word.setdefault(edit.old, edit)
        swaps = list(by_word.values())[:_SWAP_RULES]
        additions = [edit for edit in ranked if not edit.old][:_ADDITION_RULES]
        rules = (self._replayed(edit, others[edit][:_ROWS_FOR_A_RULE], len(found[edit])) for edit in swaps + additions)
        return sorted((rule for rule in rules if rule), key=lambda rule: (-rule.flipped, -rule.flip_rate.value))

    def _rows_by_word(self, rows: Iterable[LabelledRow]) -> dict[str, list[LabelledRow]]:
        """Return, for each word in lower case, the rows that have it in a column that may be edited."""
        rows_with = defaultdict(list)
        for row in rows:
            for word in {word.lower() for word in Text.split([row.texts[one] for one in self.columns]).words}:
                rows_with[word].append(row)
        return rows_with

    def _replayed(self, edit: _Edit, rows: Sequence[LabelledRow], found: int) -> Rule | None:
        """Make an edit in those of the rows that the model gets right. Return None if there are none."""
        before = answers_to(self.victim, self.decision, [row.texts for row in rows])
        edited = [
            (row, self._applied(edit, row.texts))
            for row, answer in zip(rows, before, strict=True)
            if answer == row.label
        ]
        if self.max_characters is not None:
            edited = [(row, texts) for row, texts in edited if max(map(len, texts)) <= self.max_characters]
        after = answers_to(self.victim, self.decision, [texts for _, texts in edited])
        flipped = [answer != row.label for (row, _), answer in zip(edited, after, strict=True) if answer is not None]
        rate = estimate(np.array([flipped], bool))
        if rate is None:
            return None
        return Rule(
            old=edit.old,
            new=edit.new,
            place=edit.place,
            found=found,
            rows=len(flipped),
            flipped=sum(flipped),
            flip_rate=rate,
        )

    def _applied(self, edit: _Edit, texts: Texts) -> Texts:
        """Return a row's texts with a word replaced wherever it occurs, or with words added to the last column."""
        edited = list(texts)
        last = self.columns[-1]
        if edit.place == "start":
            edited[last] = f"{edit.new} {texts[last]}"
        elif edit.place == "end":
            edited[last] = f"{texts[last]} {edit.new}"
        else:
            text = Text.split(texts)
            for index in reversed(range(len(text.words))):
                column, start, end = text.span(index)
                if column in self.columns and text.words[index].lower() == edit.old:
                    edited[column] = edited[column][:start] + edit.new + edited[column][end:]
        return tuple(edited)


def most_texts(rows: int) -> int:
    """Return the most texts that replaying edits asks a model about, on data with so many rows."""
    return 2 * min(rows, _ROWS_FOR_A_RULE) * (_SWAP_RULES + _ADDITION_RULES)


def _edits_found(records: Iterable[Record]) -> dict[_Edit, set[int]]:
    """Return each edit of the successful examples, with the rows on which it was made. Overflow is left out."""
    found = defaultdict(set)
    for record in records:
        if not record.succeeded or threats.overflows(record):
            continue
        for swap in word_swaps(record):
            new = swap.new if swap.old.islower() or swap.kind == "case" else swap.new.lower()
            found[_Edit(swap.old.lower(), new, "word")].add(record.index)
        for swap in record.swaps:
            if swap.kind in PADDINGS:
                found[_Edit(None, swap.new.strip(), "start" if swap.start == 0 else "end")].add(record.index)
    return found
