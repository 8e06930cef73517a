"""An attack as the engine runs it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Check, Guard
from textattack_a2t.engine.checks.guards import Cap, InColumns
from textattack_a2t.engine.checks.length import ShortEnough
from textattack_a2t.engine.edits import Proposer, TextProposer
from textattack_a2t.engine.goals import Goal
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.victims import Victim

if TYPE_CHECKING:
    from textattack_a2t.engine.session import Found, Scored, Session

Ranking = Callable[["Session"], Steps[list[int]]]
Search = Callable[["Session", "Scored"], Steps["Found"]]


class Source(NamedTuple):
    """A kind of edit, and the checks that such an edit must pass."""

    proposer: Proposer
    checks: tuple[Check, ...] = ()


@dataclass(frozen=True)
class Plan:
    """The parts of an attack. They are the same for every row."""

    victim: Victim
    sources: tuple[Source, ...]
    ranking: Ranking
    search: Search
    goal: Callable[[Row], Goal] = Goal
    guards: tuple[Guard, ...] = ()
    budget: float = float("inf")  # The most queries for one row.
    frozen: bool = False  # Whether edits are screened against a frozen context, and not on a window.
    cached: bool = True  # Whether a text that comes up twice in a row's search is one query.

    @cached_property
    def word_proposers(self) -> list[Proposer]:
        """Return the proposers that edit single words, which `search` draws on."""
        return [source.proposer for source in self.sources if not isinstance(source.proposer, TextProposer)]

    @cached_property
    def text_proposers(self) -> list[TextProposer]:
        """Return the proposers that edit a text as a whole, in the order of their turns."""
        return [source.proposer for source in self.sources if isinstance(source.proposer, TextProposer)]

    @cached_property
    def checks(self) -> dict[Check, set[str]]:
        """Return each check, with the kinds of edit that it judges."""
        kinds: dict[Check, set[str]] = {}
        for proposer, checks in self.sources:
            for check in checks:
                kinds.setdefault(check, set()).add(proposer.kind)
        return kinds

    @cached_property
    def cap(self) -> Cap:
        """Return the guard that caps a row's edits, or the paper's cap if there is none."""
        return next((guard for guard in self.guards if isinstance(guard, Cap)), Cap())

    @cached_property
    def columns(self) -> InColumns:
        """Return the guard that names the attacked columns, or one for the last column if there is none."""
        return next((guard for guard in self.guards if isinstance(guard, InColumns)), InColumns())

    @cached_property
    def max_characters(self) -> int | None:
        """Return the limit on a text's length, if there is one."""
        return min((check.max_characters for check in self.checks if isinstance(check, ShortEnough)), default=None)

    @cached_property
    def respells(self) -> bool:
        """Tell whether different candidates may have the same tokens."""
        return any(source.proposer.respells for source in self.sources)

    def editable(self, candidate: Candidate) -> set[int]:
        """Return the words that may be edited next, which are none once the edit cap is reached."""
        row = candidate.row
        if row.places is None:
            places = {place for proposer in self.word_proposers for place in proposer.places(row)} - row.unread
            for guard in self.guards:
                places = guard.ever(row, places)
            row.places = places
        places = row.places
        for guard in self.guards:
            places = guard.next(candidate, places)
        return places

    def unprotected(self, original: Candidate) -> set[int]:
        """Return the words that a disguise of the whole text may change. Stop words are among them."""
        places = set(range(len(original.row.text.words)))
        for guard in self.guards:
            if guard.binds_whole_text:
                places = guard.next(original, guard.ever(original.row, places))
        return places
