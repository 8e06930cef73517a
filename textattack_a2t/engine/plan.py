"""An attack as the engine runs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Check, Guard
from textattack_a2t.engine.checks.guards import Cap
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.goals import Goal
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.victims import Victim

if TYPE_CHECKING:
    from textattack_a2t.engine.session import Found, Scored, Session

Ranking = Callable[["Session"], Steps[list[int]]]
Search = Callable[["Session", "Scored"], Steps["Found"]]


class Source(NamedTuple):
    """A kind of edit, and what such an edit must pass."""

    proposer: Proposer
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class Plan:
    victim: Victim
    sources: tuple[Source, ...]
    ranking: Ranking
    search: Search
    goal: Callable[[Row], Goal] = Goal
    guards: tuple[Guard, ...] = ()
    budget: float = float("inf")  # Queries a row.
    frozen: bool = False  # Whether edits are screened against a frozen context, and not on a window.
    cached: bool = True  # Whether a text that comes up twice in a row's search is one query.

    @cached_property
    def checks(self) -> dict[Check, set[str]]:
        """Each check, and the kinds of edit that it judges."""
        kinds: dict[Check, set[str]] = {}
        for proposer, checks in self.sources:
            for check in checks:
                kinds.setdefault(check, set()).add(proposer.kind)
        return kinds

    @cached_property
    def cap(self) -> Cap:
        return next((guard for guard in self.guards if isinstance(guard, Cap)), Cap())

    @cached_property
    def respells(self) -> bool:
        return any(proposer.respells for proposer, _ in self.sources)

    def editable(self, candidate: Candidate) -> set[int]:
        """The places that may be edited next, which are none once the edit cap is reached."""
        row = candidate.row
        if row.places is None:
            places = {place for proposer, _ in self.sources for place in proposer.places(row)} - row.unread
            for guard in self.guards:
                places = guard.ever(row, places)
            row.places = places
        places = row.places
        for guard in self.guards:
            places = guard.next(candidate, places)
        return places
