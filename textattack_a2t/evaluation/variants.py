"""TextAttack's recipes with our assets in place of those that are hard to get. Search and goal stay theirs."""

import sys
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import torch
from textattack import Attack
from textattack.constraints.pre_transformation import RepeatModification
from textattack.constraints.semantics.sentence_encoders import SentenceEncoder

from textattack_a2t.assets.models import load_encoder
from textattack_a2t.assets.presets import choose
from textattack_a2t.attacks.components.constraints import SamePartOfSpeech
from textattack_a2t.attacks.components.editable import KeepStopWords
from textattack_a2t.attacks.components.swaps import MaskedLMSwap, SynonymSwap
from textattack_a2t.engine.memo import Memo
from textattack_a2t.options.attack import Options

_ALL = 1000  # For a swap that sets no limit on its candidates.


class WindowSimilarity(SentenceEncoder):
    """The constraint that TextAttack builds on USE, with its threshold and window, on our sentence encoder."""

    def __init__(self, metric: str = "angular", large: bool = False, **options: Any) -> None:
        super().__init__(metric=metric, **options)
        self.sentence_encoder = str(choose("sentence_encoder", None, None))
        self.model, self._encoder = self, load_encoder(self.sentence_encoder)
        self._model = self._encoder.model
        self._vectors: Memo[str, torch.Tensor] = Memo(2**12)

    def encode(self, sentences: list[str]) -> torch.Tensor:
        return torch.stack(self._vectors.get(sentences, self._encoder.embed))

    def _score_list(self, starting_text: Any, transformed_texts: list[Any]) -> torch.Tensor:
        # The parent encodes these too, and then overwrites their scores.
        if self.skip_text_shorter_than_window and all(t.num_words < self.window_size for t in transformed_texts):
            return torch.ones(len(transformed_texts))
        return super()._score_list(starting_text, transformed_texts)

    def extra_repr_keys(self) -> list[str]:
        return ["sentence_encoder", *super().extra_repr_keys()]


class LoosePartOfSpeech(SamePartOfSpeech):
    """As in TextAttack, a noun may become a verb and a verb a noun."""

    _alike = frozenset({"NOUN", "VERB"})


def build_variant(recipe: Any, build: Callable[[], Attack]) -> tuple[Attack, dict[str, str]]:
    """The attack, and what stands in for each part that was replaced."""
    replaced: dict[str, str] = {}

    def synonyms(part: str) -> Callable[..., Any]:
        def make(max_candidates: int = -1, **_: Any) -> SynonymSwap:
            swap = SynonymSwap(max_candidates=max_candidates if max_candidates > 0 else _ALL)
            replaced[part] = f"the synonym table {swap.synonyms}"
            return swap

        return make

    def masked_lm(method: str = "bae", max_candidates: int = 50, **_: Any) -> MaskedLMSwap:
        swap = MaskedLMSwap(max_candidates=max_candidates)
        replaced["the masked LM's tokens"] = f"whole words from {swap.masked_lm}"
        return swap

    def distance(**_: Any) -> RepeatModification:
        replaced["the limit on word vectors' distance"] = "nothing, since the table has its own"
        return dropped

    def tagger(allow_verb_noun_swap: bool = True, **_: Any) -> SamePartOfSpeech:
        constraint = (LoosePartOfSpeech if allow_verb_noun_swap else SamePartOfSpeech)()
        replaced["the tagger"] = f"the {constraint.pos_tagger} tagger"
        return constraint

    def encoder(**options: Any) -> WindowSimilarity:
        constraint = WindowSimilarity(**options)
        replaced["USE"] = f"{constraint.sentence_encoder}, at the same threshold"
        return constraint

    def stop_words(**_: Any) -> KeepStopWords:
        replaced["the stop words"] = "those that were given"
        return KeepStopWords()

    dropped, module = RepeatModification(), sys.modules[recipe.__module__]
    stand_ins: dict[str, Any] = {
        "WordSwapEmbedding": synonyms("the counter-fitted vectors"),
        "WordSwapWordNet": synonyms("NLTK's WordNet"),
        "WordSwapHowNet": synonyms("HowNet"),
        "WordEmbeddingDistance": distance,
        "PartOfSpeech": tagger,
        "UniversalSentenceEncoder": encoder,
    }
    if recipe.__name__ == "BAEGarg2019":  # Other recipes draw their candidates in other ways.
        stand_ins["WordSwapMaskedLM"] = masked_lm
    if Options.of().stop_words is not None:
        stand_ins["StopwordModification"] = stop_words
    # Running the recipe's own code keeps every constant and list that it holds.
    with patch.dict(vars(module), {name: make for name, make in stand_ins.items() if hasattr(module, name)}):
        attack = build()
    attack.pre_transformation_constraints = [c for c in attack.pre_transformation_constraints if c is not dropped]
    return attack, replaced
