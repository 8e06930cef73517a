"""What the searches past the paper's need of a row: texts as sets of swaps, and a cheap guess at each swap."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search import Problem, Scored
from textattack_a2t.engine.text import Text

LONG = 60  # Words, past which a window is much cheaper than the text.
_REACH = 4  # Words on each side of a swap.
_CONTEXT = 200  # Characters kept of a pair's other text.


class Swap(NamedTuple):
    place: int
    word: str


Edits = tuple[Swap, ...]


class EditSpace(Problem, Protocol):
    separable: bool  # False once a candidate has changed several words, which must then stay together.

    @property
    def length(self) -> int:
        """The words that the victim reads."""

    @property
    def is_long(self) -> bool:
        """Whether the columns under attack are."""

    @property
    def had_candidates(self) -> bool:
        """Whether a word that was asked about had any."""

    def swaps(self, indices: Sequence[int]) -> Steps[list[Swap]]:
        """Those of these words, in the original text, that the word-level constraints allow."""

    def screen(self, swaps: Sequence[Swap]) -> Steps[list[float]]:
        """What each adds to the log-odds against the label, on a few words around it."""

    def edited(self, edits: Iterable[Swap]) -> Any:
        """The candidate with these swaps."""

    def edits_of(self, scored: Scored) -> Edits: ...

    def editable(self, candidate: Any) -> set[int]:
        """The words that may be swapped next, which are none once the edit cap is reached."""


def odds(score: float) -> float:
    """Swaps add up far better in log-odds than in 1 − P(y|x). Another goal's score keeps its order."""
    share = min(max(score, 1e-9), 1 - 1e-9)
    return math.log(share / (1 - share)) + (score - share)


def window(text: Text, index: int, word: str) -> tuple[str, ...]:
    """The columns, cut down to a few words around `index`, which is replaced."""
    own, start, end = text.span(index)
    near = [i for i in range(index - _REACH, index + _REACH + 1) if 0 <= i < len(text.words)]
    first, *_, last = 2 * [i for i in near if text.column_of[i] == own]
    column = text.columns[own]
    cut = column[text.span(first)[1] : start] + word + column[end : text.span(last)[2]]
    return tuple(cut if number == own else other[:_CONTEXT] for number, other in enumerate(text.columns))
