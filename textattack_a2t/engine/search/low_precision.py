"""Searching on cheaper forms of the victim and the checks, with every success confirmed by the real ones."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.plan import Plan, Search
from textattack_a2t.engine.runtime.precision import Unavailable
from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.victims import Victim

# As shares of the original's distance from the boundary, so that a model's temperature changes nothing.
_TOO_ROUGH = 0.5  # An error on the original, past which the row is searched exactly.
_CLOSE = 0.05  # From the boundary, within which a rough answer may be on the wrong side.


@dataclass(frozen=True)
class LowPrecisionSearch:
    """A search that runs another on the stand-ins."""

    search: Search
    victim: Victim | None
    checks: Mapping[Check, Check]
    warn: Callable[[str], None]

    @classmethod
    def of(cls, search: Search, plan: Plan, warn: Callable[[str], None]) -> "LowPrecisionSearch":
        checks, victim = {}, None
        for check in plan.checks:
            with suppress(Unavailable):
                checks.update({check: rough} if (rough := check.approximate()) is not check else {})
        try:
            victim = plan.victim.approximate()
        except Unavailable as reason:
            warn(f"The model cannot be quantised, since {reason}. a2t-turbo goes on in the model's precision.")
        return cls(search, victim, checks, warn)

    def __call__(self, session: Session, original: Scored) -> Steps[Found]:
        session.stand_ins.update(self.checks)
        start = yield from self._start(session, original)
        outcome, best = yield from self.search(session, start)
        if outcome == "succeeded":
            return outcome, best
        if session.goal.maximizing and best is not start:
            return outcome, max(original, (yield from session.confirmed(best)), key=lambda scored: scored.margin)
        return outcome, original  # The best text has no exact answer.

    def _start(self, session: Session, original: Scored) -> Steps[Scored]:
        """Rough margins are compared with a rough start."""
        if not self.victim:
            return original
        session.victim = self.victim
        if session.plan.frozen:
            context = yield from session.freeze()
            logits = context.logits[None] + 0 * context.gradient.sum()  # Either may overflow in fewer bits.
        else:
            logits = yield from ask(self.victim.predict, [original.candidate.columns])
            session.screens += 1
        gap, error = session.goal.gap(original.logits), float(abs(logits[0] - original.logits).max())
        if not error <= _TOO_ROUGH * gap:
            if not error <= max(1, abs(original.logits).max()):  # Otherwise the text is just near the boundary.
                self.warn("In fewer bits the model's answers are far off. a2t-turbo searches such rows exactly.")
            session.use_exact()
            return original
        session.doubt = _CLOSE * gap + error
        return original._replace(margin=session.goal.judge([original.candidate], logits)[0][0])
