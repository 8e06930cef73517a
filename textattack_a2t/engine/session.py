"""One row under attack. Every search takes its steps here, where the budget, the cache and the counts are kept.

A method that returns `Steps` is a generator. It yields its requests for models to the scheduler, which batches them
with those of other rows, so it is called with `yield from`.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.plan import Plan, Search
from textattack_a2t.engine.runtime.frozen import Context
from textattack_a2t.engine.runtime.logits import MarginGradient
from textattack_a2t.engine.scheduler import Steps, ask
from textattack_a2t.engine.text import Columns, Edit, spliced
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError

Outcome = Literal["succeeded", "failed", "out_of_budget", "skipped", "not_attackable"]
LONG = 60  # The number of words past which a window is much cheaper than the text.
_ROUNDING = 1e-3  # A smaller gain in margin may be float32's rounding, which differs between batches.
_REACH = 4  # The words on each side of an edit in its window.
_CONTEXT = 200  # The characters that a window keeps of a pair's other text.


class Scored(NamedTuple):
    """A text that the victim has been asked about."""

    candidate: Candidate
    margin: float  # Higher is nearer to the goal.
    fools: bool  # Whether the goal is reached.
    logits: np.ndarray

    @property
    def similarity(self) -> float:
        """Return the text's similarity to the original, or 0 if no check has measured it."""
        return self.candidate.similarity or 0.0


Found = tuple[Outcome, Scored]  # How a search ended, and its best text.


class Attempt(NamedTuple):
    """What came of trying some candidates."""

    outcome: Outcome
    best: Scored
    scored: list[Scored]


class Session:
    """The state of the attack on one row."""

    start: Scored  # The original, once `run` has scored it.

    def __init__(self, plan: Plan, row: Row) -> None:
        self.plan = plan
        self.row = row
        self.goal = plan.goal(row)
        self.original = Candidate(row)
        # A search may put a low-precision victim and checks here. Their successes are confirmed by the plan's own.
        self.victim = plan.victim
        self.stand_ins: dict[Check, Check] = {}
        self.doubt = 0.0  # The margin within which a low-precision answer may be on the wrong side.
        self.queries = 0
        self.screens = 0  # Passes of the victim that only estimate, and so are no queries.
        self.repeats = 0  # Texts that were answered from the cache.
        self.rejections = 0  # Texts that a service would not score.
        self.offers: dict[int, bool] = {}  # Whether each place that was tried had a candidate.
        self.separable = True  # False once a proposer has made several edits at once, which must stay together.
        self._answers: dict[tuple[Victim, Hashable], np.ndarray] = {}
        self._last_editable: tuple[Candidate | None, set[int]] = (None, set())
        self._order: list[int] | None = None
        self._frozen: Context | None = None

    def run(self) -> Steps[Found]:
        """Attack the row: first its words, with the plan's search, and then the text as a whole."""
        logits = yield from self.query([self.original], self.victim)
        skipped = self.goal.skips(self.original, logits)
        [self.start] = self._judged([self.original], logits)
        if skipped:
            return "skipped", self.start
        outcome: Outcome = "not_attackable"
        best = self.start
        if self.plan.word_proposers:
            outcome, best = yield from self._searched(self.plan.search, best)
        for proposer in self.plan.text_proposers:
            if outcome in ("succeeded", "out_of_budget"):
                break
            self.use_exact()
            its_outcome, best = yield from self._searched(proposer.search, best)
            if its_outcome != "not_attackable":
                outcome = its_outcome
        return outcome, best

    @property
    def length(self) -> int:
        """Count the words that the victim reads."""
        return len(self.row.text.words) - len(self.row.unread)

    @cached_property
    def is_long(self) -> bool:
        """Tell whether the attacked columns are so long that screening edits on windows pays."""
        if self.plan.victim.metered:
            return False
        column_of = self.row.text.column_of
        attacked = {column_of[place] for place in self.editable_words()}
        words = [place for place, column in enumerate(column_of) if column in attacked and place not in self.row.unread]
        return len(words) > LONG

    @property
    def is_label_only(self) -> bool:
        """Tell whether the victim gave this row only a label, and no score."""
        return self.plan.victim.gives_no_scores(self.start.logits)

    def editable(self, candidate: Candidate) -> set[int]:
        """Return the words that may be edited next in a candidate. The last answer is cached."""
        if self._last_editable[0] is not candidate:
            self._last_editable = (candidate, self.plan.editable(candidate))
        return self._last_editable[1]

    def editable_words(self) -> list[int]:
        """Return the words that may be edited in the original, in order."""
        return sorted(self.editable(self.original))

    def edited(self, edits: Iterable[Edit]) -> Candidate:
        """Return the original with these edits."""
        return self.original.plus(*edits)

    def rank(self) -> Steps[list[int]]:
        """Return the editable words, the most important first. They are ranked only once."""
        if self._order is None:
            self._order = yield from self.plan.ranking(self)
        return self._order

    def propose(self, current: Candidate, places: Sequence[int]) -> Steps[list[Candidate]]:
        """Return the texts that edit one of these words of `current`: the paper's T(x*, i)."""
        slots = [(current, place) for place in places if place in self.editable(current)]
        if not slots:
            return []
        found: dict[int, list[Candidate]] = {place: [] for _, place in slots}
        for proposer in self.plan.word_proposers:
            offers = (yield from ask(proposer.propose, slots)) if proposer.batched else proposer.propose(slots)
            for (_, place), offered in zip(slots, offers, strict=True):
                seen = {current.columns, *(candidate.columns for candidate in found[place])}
                found[place] += [candidate for candidate in offered if candidate.columns not in seen]
        self.offers.update((place, bool(offered)) for place, offered in found.items())
        proposed = [candidate for candidates in found.values() for candidate in candidates]
        if any(len(candidate.new) != 1 for candidate in proposed):
            self.separable = False
        return proposed

    def swaps(self, places: Sequence[int]) -> Steps[list[Edit]]:
        """Return the edits of these words of the original that pass the checks on single words."""
        proposed = yield from self.propose(self.original, places)
        allowed = yield from self.check(proposed, [check for check in self.plan.checks if check.on_words])
        return [candidate.new[0] for candidate in allowed if len(candidate.new) == 1]

    def offering(self, places: list[int]) -> Steps[list[int]]:
        """Return those of the words that have a candidate, or all of them if proposing needs a model."""
        if any(proposer.batched for proposer in self.plan.word_proposers):
            return places
        edits = yield from self.swaps(places)
        return sorted({edit.place for edit in edits}) if self.separable else places

    def check(self, candidates: list[Candidate], checks: Iterable[Check] | None = None) -> Steps[list[Candidate]]:
        """Return the candidates that pass exactly these `checks`.

        By default they are the plan's, or their stand-ins, less those that `score` keeps for successes.
        """
        stand_ins: dict[Check, Check] = {}
        if checks is None:
            checks = [check for check in self.plan.checks if not check.on_successes]
            stand_ins = self.stand_ins
        candidates = [candidate for candidate in candidates if not candidate.overlaps]
        for check in checks:
            candidates = yield from self._passing(candidates, stand_ins.get(check, check), self.plan.checks[check])
        return candidates

    def score(self, candidates: Sequence[Candidate]) -> Steps[list[Scored]]:
        """Score as many candidates, from the first, as the budget allows.

        Where a low-precision victim or check is in use, only a confirmed text counts as fooling the victim.
        """
        if self.plan.budget - self.queries < 2 * len(candidates):
            self.victim = self.plan.victim  # The budget might not cover the confirmations.
        scored = yield from self._scored(candidates, self.victim)
        low_precision = self.victim is not self.plan.victim
        if not low_precision and not self.stand_ins:
            return scored
        promising = [
            number
            for number, one in enumerate(scored)
            if one.fools or (low_precision and self.goal.gap(one.logits) < self.doubt)
        ]
        answers = [one._replace(fools=False) for one in scored]
        for number in sorted(promising, key=lambda n: (not scored[n].fools, -scored[n].similarity)):
            answers[number] = yield from self.confirmed(scored[number])
            if answers[number].fools:
                break
        return answers

    def improves(self, new: Scored, best: Scored) -> bool:
        """Tell whether a text is nearer to the goal than the best so far.

        A tiny gain does not count if the victim reads both texts alike, since it is then only rounding.
        """
        if new.margin <= best.margin:
            return False
        if new.margin >= best.margin + _ROUNDING:
            return True
        new_form, best_form = self.plan.victim.as_read([new.candidate.columns, best.candidate.columns])
        return new_form != best_form

    def attempt(self, candidates: list[Candidate], best: Scored) -> Steps[Attempt]:
        """Check and score candidates. The best is the first that fools the victim, or else the nearest so far."""
        allowed = yield from self.check(candidates)
        scored = yield from self.score(allowed)
        for one in scored:
            if one.fools:
                return Attempt("succeeded", one, scored)
        best = max([best, *scored], key=lambda one: one.margin)
        return Attempt("out_of_budget" if len(scored) < len(allowed) else "failed", best, scored)

    def confirmed(self, estimate: Scored) -> Steps[Scored]:
        """Check and score a candidate again at full precision."""
        allowed = yield from self.check([estimate.candidate], self.stand_ins)
        exact = yield from self._scored(allowed, self.plan.victim)
        return exact[0] if exact else _refused(estimate)

    def query(self, candidates: Sequence[Candidate], victim: Victim) -> Steps[np.ndarray]:
        """Return the logits of as many candidates, from the first, as the budget allows. A repeated text is free."""
        keys = []
        new: dict[tuple[Victim, Hashable], Columns] = {}
        for candidate, form in zip(candidates, self._cache_keys(candidates), strict=True):
            key = (victim, form)
            if key not in self._answers and key not in new:
                if self.queries + len(new) >= self.plan.budget:
                    break
                new[key] = candidate.columns
            keys.append(key)
        self.repeats += len(keys) - len(new)
        if new:
            logits = yield from self._logits(list(new.values()), victim)
            self._answers.update(zip(new, logits, strict=True))
            self.queries += len(new)
        return np.array([self._answers[key] for key in keys])

    def freeze(self) -> Steps[Context]:
        """Make the one forward and backward pass over the original that serves the ranking and all the screening."""
        if self._frozen is None:
            request: tuple[Columns, MarginGradient] = (self.original.columns, self.goal.margin_gradient)
            [context] = yield from ask(self.victim.freeze, [request])
            if self.victim is self.plan.victim:
                self.require_finite(context.gradient, "gradients")
            self._frozen = context
            self.screens += 1
        return self._frozen

    def use_exact(self) -> None:
        """Go on with the victim at full precision."""
        self.victim = self.plan.victim
        self._frozen = None

    def screen(self, edits: Sequence[Edit]) -> Steps[list[float]]:
        """Estimate what each edit would add to the original's margin. These passes count as screens, not queries."""
        if not edits:
            return []
        if self.plan.frozen:
            return (yield from self._gains_in_frozen_context(edits))
        return (yield from self._gains_on_windows(edits))

    def require_finite(self, values: np.ndarray, what: str) -> None:
        """Raise an error that names the row if any of the model's outputs or gradients is NaN or infinite."""
        if not np.isfinite(values).all():
            raise A2TError(
                f"{self.row.title}: the model's {what} are NaN or infinite. Check its weights, or run it in float32."
            )

    def _searched(self, search: Search, best: Scored) -> Steps[Found]:
        """Run a search. If the victim's answers may vary, a success counts only if it holds when asked again."""
        outcome, best = yield from search(self, best)
        victim = self.plan.victim
        if outcome != "succeeded" or not victim.confirmations:
            return outcome, best
        candidates = [best.candidate] * victim.confirmations
        logits = yield from ask(victim.predict_again, [candidate.columns for candidate in candidates])
        if not np.isfinite(logits).all():
            return "failed", self.start
        for again in self._judged(candidates, logits):
            if not again.fools:
                return "failed", again
        return outcome, best

    def _passing(self, candidates: list[Candidate], check: Check, kinds: set[str]) -> Steps[list[Candidate]]:
        """Return the candidates that pass one check, which judges only these kinds of edit."""
        if len(kinds) < len(self.plan.sources):
            judged = [candidate for candidate in candidates if any(edit.kind in kinds for edit in candidate.new)]
            shown = [_with_only(candidate, kinds) for candidate in judged]
        else:
            judged = shown = candidates
        if not shown:
            return candidates
        verdicts = (yield from ask(check.accept, shown)) if check.batched else check.accept(shown)
        if all(verdicts):
            return candidates
        refused = {candidate for candidate, passed in zip(judged, verdicts, strict=True) if not passed}
        return [candidate for candidate in candidates if candidate not in refused]

    def _cache_keys(self, candidates: Sequence[Candidate]) -> Sequence[Hashable]:
        """Return keys that are equal for candidates that should share one query."""
        texts = [candidate.columns for candidate in candidates]
        if self.plan.respells:
            return self.plan.victim.as_read(texts)
        return texts if self.plan.cached else candidates

    def _scored(self, candidates: Sequence[Candidate], victim: Victim) -> Steps[list[Scored]]:
        """Score candidates with one victim. A success that a check on successes refuses gets the lowest margin."""
        logits = yield from self.query(candidates, victim)
        scored = self._judged(candidates[: len(logits)], logits) if len(logits) else []
        checks = [check for check in self.plan.checks if check.on_successes]
        if not checks or victim is not self.plan.victim:
            return scored
        valid = yield from self.check([one.candidate for one in scored if one.fools], checks)
        return [_refused(one) if one.fools and one.candidate not in valid else one for one in scored]

    def _judged(self, candidates: Sequence[Candidate], logits: np.ndarray) -> list[Scored]:
        margins, reached = self.goal.judge(candidates, logits)
        return list(map(Scored, candidates, margins, reached, logits))

    def _logits(self, texts: list[Columns], victim: Victim) -> Steps[np.ndarray]:
        """Ask a victim about texts, with no cache and no count."""
        logits = yield from ask(victim.predict, texts)
        if victim is not self.plan.victim and not np.isfinite(logits).all():  # Fewer bits can overflow.
            self.victim = self.plan.victim
            logits = yield from ask(self.victim.predict, texts)
        if victim.rejects_texts:
            logits = self._without_rejections(logits)
        self.require_finite(logits, "outputs")
        return logits

    def _without_rejections(self, logits: np.ndarray) -> np.ndarray:
        """Give each text that a service would not score the original's logits, so that it gains nothing."""
        rejected = np.isnan(logits).any(1)
        if not rejected.any():
            return logits
        if not self.queries:
            raise A2TError(f"{self.row.title}: the service will not score this text. Shorten it, or leave the row out.")
        self.rejections += int(rejected.sum())
        return np.where(rejected[:, None], self.start.logits, logits)

    def _gains_in_frozen_context(self, edits: Sequence[Edit]) -> Steps[list[float]]:
        """Estimate each edit's gain by running only its own tokens against the original's other activations."""
        context = yield from self.freeze()
        texts = [spliced(self.original.columns, [edit]) for edit in edits]
        [gains] = yield from ask(self.victim.estimate, [(context, self.original.columns, texts)])
        self.screens += len(edits)
        return np.nan_to_num(gains).tolist()

    def _gains_on_windows(self, edits: Sequence[Edit]) -> Steps[list[float]]:
        """Estimate each edit's gain as the margin of a few words around it, with the edit less without it."""
        columns = self.row.text.columns
        undone = [edit._replace(new=columns[edit.column][edit.start : edit.end], kind="") for edit in edits]
        asked = list(dict.fromkeys([*edits, *undone]))
        logits = yield from self._logits([self._window(edit) for edit in asked], self.victim)
        self.screens += len(asked)
        margins, _ = self.goal.judge([self.original] * len(asked), logits)
        margin_of = dict(zip(asked, margins, strict=True))
        return [margin_of[edit] - margin_of[base] for edit, base in zip(edits, undone, strict=True)]

    def _window(self, edit: Edit) -> Columns:
        """Return an edit with a few words on each side, and the start of any other column."""
        text = self.row.text
        near = range(max(0, edit.place - _REACH), min(len(text.words), edit.place + _REACH + 1))
        in_column = [place for place in near if text.column_of[place] == edit.column]
        _, start, _ = text.span(in_column[0])
        _, _, end = text.span(in_column[-1])
        column = text.columns[edit.column]
        window = [other[:_CONTEXT] for other in text.columns]
        window[edit.column] = column[start : edit.start] + edit.new + column[edit.end : end]
        return tuple(window)


def _refused(scored: Scored) -> Scored:
    """Mark a text as one that neither counts as a success nor is built upon."""
    return scored._replace(margin=-math.inf, fools=False)


def _with_only(candidate: Candidate, kinds: set[str]) -> Candidate:
    """Return a candidate without its other kinds of edit, so that a sentence encoder, say, sees no typos."""
    if all(edit.kind in kinds for edit in candidate.edits):
        return candidate
    edits = tuple(edit for edit in candidate.edits if edit.kind in kinds)
    new = tuple(edit for edit in candidate.new if edit.kind in kinds)
    return Candidate(candidate.row, edits, new, candidate.parent)
