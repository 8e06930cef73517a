"""Searching on low-precision forms of the victim and the checks. Each success is confirmed by the real ones."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.plan import Plan, Search
from textattack_a2t.engine.runtime.precision import Unavailable
from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.victims import Victim

# Both are fractions of the original's distance from the boundary, so that a model's temperature changes nothing.
_MOST_ERROR = 0.5  # If low precision moves the original's logits by more, the row is searched at full precision.
_NEAR_BOUNDARY = 0.05  # Within this, a low-precision answer may be on the wrong side.


@dataclass(frozen=True)
class LowPrecisionSearch:
    """Runs another search with the low-precision stand-ins."""

    search: Search
    victim: Victim | None  # None if the victim has no low-precision form.
    checks: Mapping[Check, Check]  # The stand-in of each check that has one.
    warn: Callable[[str], None]

    @classmethod
    def of(cls, search: Search, plan: Plan, warn: Callable[[str], None]) -> "LowPrecisionSearch":
        """Make the stand-ins for a plan's victim and checks, as far as they have them."""
        checks = {}
        for check in plan.checks:
            try:
                stand_in = check.approximate()
            except Unavailable:
                continue
            if stand_in is not check:
                checks[check] = stand_in
        try:
            victim = plan.victim.approximate()
        except Unavailable as reason:
            warn(f"The model cannot be quantised, since {reason}. a2t-turbo goes on in the model's precision.")
            victim = None
        return cls(search, victim, checks, warn)

    def __call__(self, session: Session, original: Scored) -> Steps[Found]:
        """Search one row. The text that is returned has been scored at full precision."""
        session.stand_ins.update(self.checks)
        start = yield from self._start(session, original)
        outcome, best = yield from self.search(session, start)
        if outcome == "succeeded":
            return outcome, best
        if session.goal.maximizing and best is not start:
            confirmed = yield from session.confirmed(best)
            return outcome, max(original, confirmed, key=lambda scored: scored.margin)
        return outcome, original  # A failed search's best text is not worth a full-precision query.

    def _start(self, session: Session, original: Scored) -> Steps[Scored]:
        """Switch the session to low precision, and return the original with its margin there.

        If that is too far from its real margin, switch back and return the original as it is.
        """
        if self.victim is None:
            return original
        session.victim = self.victim
        logits = yield from _original_logits(session)
        gap = session.goal.gap(original.logits)
        error = float(abs(logits - original.logits).max()) if np.isfinite(logits).all() else np.inf
        if error > _MOST_ERROR * gap:
            if error > max(1, abs(original.logits).max()):  # Otherwise the text is just near the boundary.
                self.warn("In fewer bits the model's answers are far off. a2t-turbo searches such rows exactly.")
            session.use_exact()
            return original
        session.doubt = _NEAR_BOUNDARY * gap + error
        [margin], _ = session.goal.judge([original.candidate], logits[None])
        return original._replace(margin=margin)


def _original_logits(session: Session) -> Steps[np.ndarray]:
    """Return the original's logits from the session's victim, [classes], or NaN if its gradient overflows."""
    if not session.plan.frozen:
        [logits] = yield from ask(session.victim.predict, [session.original.columns])
        session.screens += 1
        return logits
    context = yield from session.freeze()
    if not np.isfinite(context.gradient).all():
        return np.full_like(context.logits, np.nan)
    return context.logits
