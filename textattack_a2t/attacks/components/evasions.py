"""The kinds of edit that need no table."""

from typing import Any

from textattack_a2t.bridge.adapters import SwapAdapter
from textattack_a2t.engine.checks.guards import InColumns
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.edits.invisible import Invisible
from textattack_a2t.engine.edits.leet import Leet
from textattack_a2t.engine.edits.look_alikes import LookAlikes
from textattack_a2t.engine.edits.padding import Padding
from textattack_a2t.engine.edits.splits import Splits
from textattack_a2t.engine.edits.typos import Typos

RESPELLINGS = {kind.kind: kind for kind in (Typos, LookAlikes, Leet, Splits, Invisible)}


class Respell(SwapAdapter):
    def __init__(self, kind: str, max_candidates: int) -> None:
        super().__init__()
        self.kind, self.max_candidates = kind, max_candidates

    def _part(self) -> Proposer:
        return RESPELLINGS[self.kind](self.max_candidates)

    def extra_repr_keys(self) -> list[str]:
        return ["kind", "max_candidates"]


class Pad(SwapAdapter):
    kind = "pad"

    def __init__(self, window: int, columns: Any) -> None:
        super().__init__()
        self._window, self._columns = window, columns

    def _part(self) -> Proposer:
        return Padding(self._window, InColumns(self._columns))
