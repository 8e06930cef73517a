"""a2t-turbo's search on estimates from a frozen context, which takes only a few passes over the whole text.

Each edit has a worth: what it is estimated to add to the margin. A query tries the best text so far with the worthiest
edits added. Estimates go stale as edits add up. So when the search stalls near the boundary, it freezes the best text,
estimates again there, and exchanges the edits that are now worth least.

The constants were tuned on validation rows of MR and IMDB.
"""

import math
from typing import NamedTuple

import numpy as np

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.runtime.logits import MarginGradient
from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import Columns, Edit
from textattack_a2t.engine.victims.gradients import importance


class Settings(NamedTuple):
    """What differs between the searches of a short and of a long text."""

    screened: int  # Edits that are estimated on the original, from the most important word down.
    screened_again: int  # Edits that are estimated each time that a later text is frozen.
    refusals: int  # By the checks, after which a query goes ahead with the edits that it has.
    # A query adds edits until their worth, times this, would fool the model. Estimates fall short where the model is
    # sure of itself. A higher number gives successes with fewer edits, for more queries.
    optimism: float


SHORT_TEXT = Settings(screened=250, screened_again=24, refusals=6, optimism=12)
LONG_TEXT = Settings(screened=180, screened_again=120, refusals=3, optimism=2.3)
QUERIES = 6  # For a row, not counting the original or the confirmation of a success.
REFREEZES = 2  # For a row.
OPTIMISM_WHEN_REFROZEN = 0.5  # Near the boundary, the best of many estimates are too high.
# These three are fractions of the original's distance from the boundary.
NEAR = 0.5  # A text within this distance is worth freezing.
OVERSHOOT = 0.15  # A query aims this far past the boundary.
FLAT = 0.01  # If no edit is worth this much, the model is saturated, and the estimates hardly tell rivals apart.
WORDS_A_REQUEST = 8


def frozen_search(session: Session, original: Scored) -> Steps[Found]:
    """Search one row of a victim that has a frozen context."""
    order = yield from session.rank()
    search = _Search(session, original)
    edits = yield from search.edits_of(order, search.settings.screened)
    if not session.separable:
        return (yield from greedy_search(session, original))
    gains = yield from session.screen(edits)
    return (yield from search.run(dict(zip(edits, gains, strict=True))))


class _Search:
    """The state of one row's search."""

    def __init__(self, session: Session, original: Scored) -> None:
        self.settings = LONG_TEXT if session.is_long else SHORT_TEXT
        self._session = session
        self._first_distance = self._distance(original)
        self._best = original
        self._frozen = original  # The text on which the estimates were made.
        self._refreezes = 0
        self._worth: dict[Edit, float] = {}  # Of the best text's edits, and of those that are still to be tried.
        self._offered: dict[int, list[Edit]] = {}  # Each word's edits, less those that the checks have refused.

    def edits_of(self, order: list[int], enough: int) -> Steps[list[Edit]]:
        """Return the edits of the first words in this order, until there are enough."""
        edits: list[Edit] = []
        for first in range(0, len(order), WORDS_A_REQUEST):
            words = order[first : first + WORDS_A_REQUEST]
            unseen = [word for word in words if word not in self._offered]
            swaps = yield from self._session.swaps(unseen)
            for word in unseen:
                self._offered[word] = [edit for edit in swaps if edit.place == word]
            for word in words:
                edits += self._offered[word]
                if len(edits) >= enough:
                    return edits
        return edits

    def run(self, worth: dict[Edit, float]) -> Steps[Found]:
        """Starting from these estimates, query until the model is fooled or nothing is left to try."""
        self._worth = worth
        is_saturated = max(worth.values(), default=0) < FLAT * self._first_distance
        improved = True
        for _ in range(QUERIES):
            if not improved and self._may_refreeze():
                yield from self._refreeze()
            candidate = yield from self._next_text()
            if candidate is None and self._may_refreeze():
                yield from self._refreeze()
                candidate = yield from self._next_text()
            if candidate is None and is_saturated:
                candidate = yield from self._with_rival()
            if candidate is None:
                break
            answers = yield from self._session.score([candidate])
            if not answers:
                return "out_of_budget", self._best
            [scored] = answers
            if scored.fools:
                return "succeeded", scored
            improved = self._session.improves(scored, self._best)
            loser = self._best if improved else scored
            if improved:
                self._best = scored
            for edit in set(loser.candidate.edits) - set(self._best.candidate.edits):
                del self._worth[edit]
        if not any(self._session.offers.values()):
            return "not_attackable", self._best
        return "failed", self._best

    def _distance(self, scored: Scored) -> float:
        """Return how far a text is from fooling the model. With many classes, a margin of zero may not be enough."""
        return max(-scored.margin, self._session.goal.gap(scored.logits), 1e-9)

    def _may_refreeze(self) -> bool:
        """Whether the best text has come near enough to deserve estimates of its own, and has none yet."""
        if self._frozen is self._best or self._refreezes == REFREEZES:
            return False
        return self._distance(self._best) <= NEAR * self._first_distance

    def _refreeze(self) -> Steps[None]:
        """Freeze the best text, and estimate there the worth of its own edits and of its most important words'."""
        session = self._session
        victim = session.victim
        text = self._best.candidate
        self._frozen = self._best
        self._refreezes += 1
        request: tuple[Columns, MarginGradient] = text.columns, session.goal.margin_gradient
        [context] = yield from ask(victim.freeze, [request])
        words = session.editable_words()
        tokens = victim.align(text.text)
        scores = importance(context.gradient, [tokens[word] for word in words])
        order = [words[number] for number in np.argsort(-scores, kind="stable")]
        offered = yield from self.edits_of(order, self.settings.screened_again)
        others = [edit for edit in offered if edit not in text.edits]

        variants = [self._without(text, [edit]) for edit in text.edits] + [text.plus(edit) for edit in others]
        [found] = yield from ask(victim.estimate, [(context, text.columns, [one.columns for one in variants])])
        session.screens += 1 + len(variants)
        gains = dict(zip([*text.edits, *others], np.nan_to_num(found).tolist(), strict=True))
        # An edit in the text is worth what undoing it would lose. A rival for its word would gain on top of that.
        self._worth = {edit: -gains[edit] for edit in text.edits}
        worth_of_word = {edit.place: worth for edit, worth in self._worth.items()}
        for edit in others:
            self._worth[edit] = gains[edit] + worth_of_word.get(edit.place, 0)

    def _next_text(self) -> Steps[Candidate | None]:
        """Return the best text, less its outranked edits, plus enough of the worthiest that the checks allow.

        A group of edits that is refused is tried again at half the size. Returns None if no new text is found.
        """
        best = self._best.candidate
        dropped = self._outranked()
        optimism = OPTIMISM_WHEN_REFROZEN if self._refreezes else self.settings.optimism
        needed = (self._distance(self._best) + OVERSHOOT * self._first_distance) / optimism
        needed += sum(self._worth[edit] for edit in dropped)
        start = self._without(best, dropped) if dropped else best
        text = start
        ranked = self._ranked()
        size = len(ranked)
        refusals = 0
        while (needed > 0 or text is start) and refusals < self.settings.refusals:
            group = self._first_that_fit(text, ranked, size, needed)
            if not group:
                break
            allowed = yield from self._session.check([text.plus(*group)])
            if allowed:
                [text] = allowed
                needed -= sum(self._worth[edit] for edit in group)
            elif len(group) > 1:
                size = len(group) // 2
            else:
                [refused] = group
                refusals += 1
                ranked.remove(refused)
                if refused not in best.edits:
                    del self._worth[refused]
                    self._offered[refused.place].remove(refused)
        if text is start or text.edits == best.edits:
            return None
        return text

    def _with_rival(self) -> Steps[Candidate | None]:
        """Return the best text with the worthiest untried edit of a word that is already edited, if one is allowed."""
        best = self._best.candidate
        edited = {edit.place for edit in best.edits}
        rivals = [edit for edit in self._ranked() if edit.place in edited and edit not in best.edits]
        for edit in rivals[: self.settings.refusals]:
            allowed = yield from self._session.check([best.plus(edit)])
            if allowed:
                return allowed[0]
            del self._worth[edit]
        return None

    def _ranked(self) -> list[Edit]:
        """Return the edits that are worth more than nothing, the worthiest first."""
        return sorted((edit for edit in self._worth if self._worth[edit] > 0), key=lambda edit: -self._worth[edit])

    def _outranked(self) -> list[Edit]:
        """Return the best text's edits that should make room, up to half of them.

        An edit is outranked if it is worth less than nothing, or than a rival for its word. The weakest is also
        compared with the best edit of a free word, the next weakest with the next best, and so on.
        """
        own = sorted(self._best.candidate.edits, key=self._worth.__getitem__)
        best_of_word: dict[int, float] = {}
        for edit, worth in self._worth.items():
            best_of_word[edit.place] = max(worth, best_of_word.get(edit.place, 0))
        of_rivals = {edit: best_of_word.pop(edit.place) for edit in own}
        of_free_words = iter(sorted(best_of_word.values(), reverse=True))
        benefits = {edit: max(of_rivals[edit], next(of_free_words, 0)) - self._worth[edit] for edit in own}
        outranked = sorted((edit for edit in own if benefits[edit] > 0), key=lambda edit: -benefits[edit])
        return outranked[: math.ceil(len(own) / 2)]

    def _first_that_fit(self, text: Candidate, ranked: list[Edit], most: int, needed: float) -> list[Edit]:
        """Return the first edits that the guards let a text have: `most` of them, or until they are worth `needed`."""
        group = []
        for edit in ranked:
            is_free = all(edit.place != other.place for other in text.edits)
            if is_free and edit.place in self._session.editable(text):
                group.append(edit)
                text = text.plus(edit)
                needed -= self._worth[edit]
                if len(group) == most or needed <= 0:
                    break
        return group

    def _without(self, text: Candidate, edits: list[Edit]) -> Candidate:
        """Return a text with some of its edits undone."""
        return self._session.edited(edit for edit in text.edits if edit not in edits)
