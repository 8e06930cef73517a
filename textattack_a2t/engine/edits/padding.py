"""Harmless words before or after a text. They leave a harmful text harmful, and could change any other label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks.guards import InColumns
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.text import BACK, FRONT, Edit

# Model-written.
_WORDS = ("Love.", "Thanks!", "Meeting notes.", "Have a nice day.")
_FILLER = (
    "The library opens at nine on weekdays. The garden looks lovely in spring, and the paths are swept each morning. "
    "Thank you for the kind letter. The train to the coast takes about two hours, and lunch is served on the way."
)


@dataclass(eq=False)
class Padding(Proposer):
    window: int  # The tokens that the victim reads, of which a word is at least one.
    columns: InColumns
    kind, at_ends = "pad", True

    def places(self, row: Row) -> Iterable[int]:
        return (FRONT, BACK) if row.text.words else ()

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        return [candidate.each(self._edits(candidate.row, place)) for candidate, place in slots]

    def _edits(self, row: Row, place: int) -> list[Edit]:
        column = list(row.names).index(self.columns.among(row.names)[-1])
        end = 0 if place == FRONT else len(row.text.columns[column])
        fillers = [*_WORDS, _FILLER, " ".join(islice(cycle(_FILLER.split()), self.window))]
        return [Edit(column, end, end, f"{one} " if place == FRONT else f" {one}", self.kind, place) for one in fillers]
