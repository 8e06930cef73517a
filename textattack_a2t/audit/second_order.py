"""Attacks on the constraint itself, beside attacks on the model under that constraint (Morris, 2020)."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from textattack_a2t.assets.synonyms import ANTONYMS, load_table
from textattack_a2t.attacks.components.constraints import SentenceSimilarity
from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.attacks.recipes import A2T
from textattack_a2t.audit.scorers import Scorer
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.data.rows import Rows
from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.text import Text, fold, match_case
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.task import Task
from textattack_a2t.options.attack import Options
from textattack_a2t.options.goal import GoalOptions

_MOST_SWAPS = 100  # Of one text, which bounds the cost of a long one.


class AntonymSwap(NamedTuple):
    """One word of a text, from `start` to `end` in characters, replaced with an antonym."""

    edited: str  # The whole text after the swap.
    start: int
    end: int
    new: str


class BestSwap(NamedTuple):
    """The antonym swap of a text that a scorer rates highest. It passes any threshold up to its score."""

    score: float
    swap: AntonymSwap | None  # None, with a score of minus infinity, if no word of the text has an antonym.


def antonym_swaps(texts: Sequence[str]) -> list[list[AntonymSwap]]:
    """Return every single antonym swap of each text, or an even spread of them if there are very many."""
    antonyms = load_table(ANTONYMS)
    found = []
    for string in texts:
        text = Text.split([string])
        choices = [
            (index, match_case(antonym, word))
            for index, word in enumerate(text.words)
            for antonym in antonyms.get(fold(word), ())
        ]
        step = max(1, math.ceil(len(choices) / _MOST_SWAPS))
        swaps = []
        for index, new in choices[::step]:
            _, start, end = text.span(index)
            swaps.append(AntonymSwap(text.swap(index, new).joined, start, end, new))
        found.append(swaps)
    return found


def best_swaps(
    scorer: Scorer, texts: Sequence[str], swaps: list[list[AntonymSwap]], progress: Callable[[int], Any]
) -> list[BestSwap]:
    """Score each text's swaps, and return the best of each."""
    pairs = [(text, swap.edited) for text, its_swaps in zip(texts, swaps, strict=True) for swap in its_swaps]
    scores = iter(scorer.score(pairs, progress))
    best = []
    for its_swaps in swaps:
        scored = [BestSwap(next(scores), swap) for swap in its_swaps]
        best.append(max(scored, key=lambda one: one.score, default=BestSwap(-math.inf, None)))
    return best


class _ScoresAtLeast(Check):
    """Accepts the edits to which a scorer gives at least `least`."""

    batched = True

    def __init__(self, scorer: Scorer, least: float) -> None:
        self._scorer = scorer
        self._least = least

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Score the last column, which holds the audit's texts and is the one that is edited."""
        scores = self._scorer.score([(one.row.text.columns[-1], one.columns[-1]) for one in candidates])
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.similarity = score
        return [score >= self._least for score in scores]


class ThresholdAttack:
    """A2T on some rows, with any scorer and threshold in place of its sentence similarity.

    Args:
        source: Any model that `load_model` takes.
        rows: The labelled rows.
        drawn: The indices of those to attack. One whose label is unknown is left out.
        options: The attack's assets.
    """

    def __init__(self, source: Any, rows: Rows, drawn: Sequence[int], options: Options) -> None:
        self._model = load_model(source, task=Task.of(rows), flag="--model")
        self._dataset = rows.labelled(self._model.classes)
        index_of = {source_index: index for index, source_index in enumerate(self._dataset.source_indices)}
        wanted = (rows.source_indices[row] for row in drawn)
        self._indices = [index_of[source_index] for source_index in wanted if source_index in index_of]
        self._attack, _ = prepare_attack(
            A2T.build, self._model.wrapper, options, dataset=self._dataset, goal=GoalOptions(), warn_unused=False
        )
        self._other_constraints = [one for one in self._attack.constraints if not isinstance(one, SentenceSimilarity)]

    def success(self, scorer: Scorer, threshold: float) -> float | None:
        """Return the share of successes among the rows that the model gets right, or None if there is none."""
        limit = CheckAdapter.of(_ScoresAtLeast(scorer, threshold), "ScoresAtLeast")
        self._attack.constraints = [*self._other_constraints, limit]
        records = Runner(self._attack).run(self._dataset, self._indices)
        attacked = [record for record in records if record.outcome != "skipped"]
        if not attacked:
            return None
        return sum(record.succeeded for record in attacked) / len(attacked)

    def described(self) -> dict[str, Any]:
        """Return the attack's entry in the summary."""
        assets = {part: asset for part, asset in assets_of(self._attack).items() if part in ("synonyms", "pos_tagger")}
        return {
            "model": self._model.name,
            "weights_sha256": self._model.identity.weights,
            "rows": len(self._indices),
            "assets": assets,
        }

    def finish(self) -> None:
        """Tell the model that the whole audit is done."""
        self._model.finish()
