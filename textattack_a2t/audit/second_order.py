"""Attacks on the constraint itself, beside attacks on the model under that constraint (Morris, 2020)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.assets.synonyms import ANTONYMS, load_table
from textattack_a2t.attacks.components.constraints import SentenceSimilarity
from textattack_a2t.attacks.recipes import A2T
from textattack_a2t.audit.scorers import Scorer
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.bridge.fingerprints import assets_of, of_weights
from textattack_a2t.bridge.results import outcome_of
from textattack_a2t.bridge.running import attack_rows
from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.text import Text, fold, match_case

_MOST_SWAPS = 100  # Of one text, which bounds the cost of a long one.


def antonym_swaps(texts: Sequence[str]) -> list[list[tuple[str, list[Any]]]]:
    """For each text, every single antonym swap: the edited text, and [start, end, new word]."""
    table, found = load_table(ANTONYMS), []
    for string in texts:
        text = Text.split([string])
        swaps = [(i, match_case(new, word)) for i, word in enumerate(text.words) for new in table.get(fold(word), ())]
        swaps = swaps[:: -(-len(swaps) // _MOST_SWAPS) or 1]
        found.append([(text.swap(i, new).joined, [*text.span(i)[1:], new]) for i, new in swaps])
    return found


def best_swaps(
    scorer: Scorer, texts: Sequence[str], swaps: list[list[tuple[str, list[Any]]]], progress: Callable[[int], Any]
) -> list[tuple[float, list[Any] | None]]:
    """For each text, the highest score that one antonym gets, and that swap. It passes any threshold up to there."""
    pairs = [(text, edited) for text, its_swaps in zip(texts, swaps, strict=True) for edited, _ in its_swaps]
    scores = iter(scorer.score(pairs, progress))
    scored = ([(next(scores), swap) for _, swap in its_swaps] for its_swaps in swaps)
    return [max(options, key=lambda option: option[0], default=(-np.inf, None)) for options in scored]


class _Threshold(CheckAdapter, Check):
    batched = True

    def __init__(self, scorer: Scorer, least: float) -> None:
        super().__init__()
        self._scorer, self._least = scorer, least

    def _part(self) -> Check:
        return self

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        # The audit's texts are the last column, which is also the one that is edited.
        scores = self._scorer.score([(c.row.text.columns[-1], c.columns[-1]) for c in candidates])
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.similarity = score
        return [score >= self._least for score in scores]


class FirstOrder:
    """A2T with another scorer and threshold in place of its sentence similarity."""

    def __init__(self, wrapper: ModelWrapper, dataset: Dataset, indices: Sequence[int]) -> None:
        self._attack, self._dataset, self._indices = A2T.build(wrapper), dataset, indices
        self._others = [c for c in self._attack.constraints if not isinstance(c, SentenceSimilarity)]

    def described(self) -> dict[str, Any]:
        model = self._attack.goal_function.model.model
        assets = {part: asset for part, asset in assets_of(self._attack).items() if part in ("synonyms", "pos_tagger")}
        name = getattr(model, "name_or_path", type(model).__name__)
        return {"model": name, "weights_sha256": of_weights(model), "rows": len(self._indices), "assets": assets}

    def success(self, scorer: Scorer, threshold: float) -> float | None:
        """Among the rows that the model gets right."""
        self._attack.constraints = [*self._others, _Threshold(scorer, threshold)]
        outcomes = list(map(outcome_of, attack_rows(self._attack, self._dataset, self._indices)))
        right = len(outcomes) - outcomes.count("skipped")
        return outcomes.count("succeeded") / right if right else None
