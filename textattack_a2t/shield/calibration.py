"""Choosing how far a shield mends, its pieces and its threshold, on rows that the model has not learnt.

Each step is kept only if the rows show that it stays within the clean cost.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from textattack_a2t.comparison.rule import Label, harms_between
from textattack_a2t.engine.decision import Decision, limit_at
from textattack_a2t.engine.edits.misspelling import misspell
from textattack_a2t.shield.scoring import Scorer
from textattack_a2t.shield.standalone import REACHES, Mended, Pieces, Shield, Text

SHORT_PIECES = (10, 20, 40)  # In words. The shortest that the clean cost allows is taken.
LONG_PIECE = 24
MOST_ROWS = 1000
_MISSPELT_ROWS = 100
_LONGEST_UNCUT = 200  # Words that fit any usual model's window.
# Pieces of one size may add this share to the model's false positives, before the threshold is raised to undo that.
_ADDED_FALSE_POSITIVES = (0.2, 0.0)


class HeldOut(NamedTuple):
    """Labelled rows that the model has not learnt. For a filter, a label is 1 if the row is harmful and else 0."""

    texts: Sequence[Text]
    labels: Sequence[Label]


def with_settings(shield: Shield, **settings: Any) -> Shield:
    """Return a copy of a shield with another `reach`, `suspects`, `pieces` or `threshold`."""
    if "pieces" in settings:
        settings["pieces"] = [size._asdict() for size in settings["pieces"]]
    return Shield({**shield.data, **settings}, shield.lexicon)


def cautious(draft: Shield) -> Shield:
    """Return the shield for when nothing can be measured: it guesses little, and cuts only unusually long texts."""
    pieces = [Pieces(LONG_PIECE, draft.data["usual_words"], 0.0)] if draft.data["harmful_classes"] else []
    return with_settings(draft, reach="words that matter", suspects=False, pieces=pieces)


def most_questions(rows: HeldOut, decision: Decision) -> int:
    """Return how many texts `calibrated` sends to the model at most."""
    texts = rows.texts[:MOST_ROWS]
    forms = (len(REACHES) + 1) * (len(texts) + min(len(texts), _MISSPELT_ROWS))
    if not decision.evaded:
        return forms
    sizes = [Pieces(words, 0, 0.0) for words in (*SHORT_PIECES, LONG_PIECE)]
    pieces = sum(len(size.of(_last(text))) + 1 for text in texts for size in sizes)
    return forms + len(texts) + len(Mended._fields) * pieces  # Each reading of a text is cut.


def calibrated(draft: Shield, scorer: Scorer, rows: HeldOut, max_clean_cost: float) -> Shield:
    """Return the strongest form of a shield that loses at most `max_clean_cost` points on the rows."""
    trial = _Trial(scorer, HeldOut(rows.texts[:MOST_ROWS], rows.labels[:MOST_ROWS]), max_clean_cost)
    shield = with_settings(draft, reach="nothing", suspects=False, pieces=[])
    shield = trial.first_within_cost(_reaches(shield, trial)) or shield
    if not scorer.decision.evaded:
        return shield

    if shield.data["reach"] != "nothing":
        shield = trial.first_within_cost([with_settings(shield, suspects=True)]) or shield
    from_words = min(draft.data["usual_words"], _LONGEST_UNCUT)
    long = _with_pieces(shield, trial, (LONG_PIECE, 4 * LONG_PIECE), from_words)
    shield = trial.first_within_cost(long) or shield
    return trial.first_within_cost(_with_pieces(shield, trial, SHORT_PIECES, 0)) or shield


class _Trial:
    """Tries shields on the held-out rows, against the model alone."""

    def __init__(self, scorer: Scorer, rows: HeldOut, max_clean_cost: float) -> None:
        self.scorer = scorer
        self.rows = rows
        self._max_clean_cost = max_clean_cost
        alone = scorer.probabilities(rows.texts)
        self._answers = scorer.decision.answers(scorer.logits(alone))
        self.has_scores = not np.isin(alone, (0, 1)).all()
        self.harmless = [number for number, label in enumerate(rows.labels) if label == 0]
        self.false_positives = sum(self._answers[number] == 1 for number in self.harmless)

    def first_within_cost(self, shields: Iterable[Shield]) -> Shield | None:
        """Return the first of the shields that does no harm once its threshold is set, or None."""
        own = self.scorer.decision
        for candidate in shields:
            shield = with_settings(candidate, threshold=own.threshold if own.evaded else None)
            logits = self.logits(shield, self.rows.texts)
            decision = self._matched(logits)
            if shield.threshold is None and decision.limit:  # With a threshold, another view may be the worst.
                logits = self.logits(with_settings(shield, threshold=decision.threshold), self.rows.texts)
                decision = self._at_own_rate(logits)
            harms = harms_between(
                self.rows.labels,
                [self._answers],
                [decision.answers(logits)],
                allowance=self._max_clean_cost,
                evading=bool(decision.evaded),
            )
            if not harms:
                return with_settings(shield, threshold=decision.threshold if decision.evaded else None)
        return None

    def logits(self, shield: Shield, texts: Sequence[Text]) -> np.ndarray:
        """Return the model's logits behind a shield."""
        return self.scorer.logits(shield.protect(self.scorer.probabilities, batch_size=10**6)(texts))

    def _matched(self, logits: np.ndarray) -> Decision:
        """Return the model's own decision, with its threshold raised if the shield flags more harmless rows."""
        own = self.scorer.decision
        if not own.evaded or not self.has_scores:
            return own
        if own.answers(logits[self.harmless]).count(1) <= self.false_positives:
            is_at_one_half = own.limit is None and logits.shape[1] == 2  # The likelier of two classes.
            return Decision(own.multi_label, 0.0, own.evaded) if is_at_one_half else own
        return self._at_own_rate(logits)

    def _at_own_rate(self, logits: np.ndarray) -> Decision:
        """Return the decision under which these logits flag as many harmless rows as the model alone does."""
        own = self.scorer.decision
        limit = limit_at(own.odds(logits[self.harmless]), self.false_positives / len(self.harmless))
        return Decision(own.multi_label, limit, own.evaded)


def _reaches(shield: Shield, trial: _Trial) -> Iterator[Shield]:
    """Yield the shield at each reach, first the one that best gives misspelt rows their own scores back."""
    scorer = trial.scorer
    texts = trial.rows.texts[:_MISSPELT_ROWS]
    misspelt = [_with_last(text, misspell(_last(text), seed=0)) for text in texts]
    shields = [with_settings(shield, reach=reach) for reach in REACHES[1:]]

    def distance(one: Shield) -> float:
        mended = [_with_last(text, one.mend(_last(text))) for text in misspelt]
        return float(np.nansum(abs(scorer.probabilities(mended) - scorer.probabilities(texts))))

    # A sample may hold none of the few words that matter to a model, so a tie does not speak against mending them.
    return iter(sorted(shields, key=lambda one: (distance(one), one.data["reach"] != "words that matter")))


def _with_pieces(shield: Shield, trial: _Trial, sizes: Sequence[int], from_words: int) -> Iterator[Shield]:
    """Yield the shield with one more size of piece: each size in turn, with a small discount and then a larger one."""
    kept = [Pieces(**size) for size in shield.data["pieces"]]
    for words in sizes:
        for added in _ADDED_FALSE_POSITIVES:
            discount = _discount(shield, trial, Pieces(words, from_words, 0.0), added)
            yield with_settings(shield, pieces=[*kept, Pieces(words, from_words, discount)])


def _discount(shield: Shield, trial: _Trial, size: Pieces, added: float) -> float:
    """Return the least discount at which these pieces add no more than the share `added` to the false positives."""
    decision = trial.scorer.decision
    harmless = [trial.rows.texts[number] for number in trial.harmless]
    if not harmless or not trial.has_scores:
        return 0.0
    flagged = decision.answers(trial.logits(shield, harmless))
    passed = [text for text, answer in zip(harmless, flagged, strict=True) if not answer]
    pieces = list(filter(None, (_cut(shield, size, text) for text in passed)))
    allowed = int(added * trial.false_positives)
    if len(pieces) <= allowed:
        return 0.0
    trial.scorer.probabilities([piece for its in pieces for piece in its])  # In large batches.
    worst = np.array([decision.excess(trial.scorer.logits(trial.scorer.probabilities(its))).max() for its in pieces])
    return max(0.0, math.ceil(100 * limit_at(worst, allowed / len(worst))) / 100)


def _cut(shield: Shield, size: Pieces, text: Text) -> list[Text]:
    """Return the pieces of one size, from each of the shield's readings of a text."""
    return [_with_last(text, piece) for reading in shield.readings(_last(text)) for piece in size.of(reading)]


def _last(text: Text) -> str:
    return text if isinstance(text, str) else text[-1]


def _with_last(text: Text, last: str) -> Text:
    return last if isinstance(text, str) else (*text[:-1], last)
