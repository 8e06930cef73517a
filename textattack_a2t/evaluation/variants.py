"""TextAttack's recipes with our assets in place of those that are hard to get. Search and goal stay theirs."""

import functools
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any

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
        self.model = self  # The parent calls `self.model.encode`.
        self._encoder = load_encoder(self.sentence_encoder)
        self._model = self._encoder.model
        self._vectors: Memo[str, torch.Tensor] = Memo(2**12)

    def encode(self, sentences: list[str]) -> torch.Tensor:
        """Return a vector for each sentence."""
        return torch.stack(self._vectors.get(sentences, self._encoder.embed))

    def _score_list(self, starting_text: Any, transformed_texts: list[Any]) -> torch.Tensor:
        # The parent encodes these too, and then overwrites their scores.
        if self.skip_text_shorter_than_window and all(t.num_words < self.window_size for t in transformed_texts):
            return torch.ones(len(transformed_texts))
        return super()._score_list(starting_text, transformed_texts)

    def extra_repr_keys(self) -> list[str]:
        """Return the settings that `str()` shows."""
        return ["sentence_encoder", *super().extra_repr_keys()]


class LoosePartOfSpeech(SamePartOfSpeech):
    """The check on parts of speech, where a noun may become a verb and a verb a noun, as in TextAttack."""

    _alike = frozenset({"NOUN", "VERB"})


class StandIns:
    """Makes our parts in place of those that a recipe of TextAttack's asks for, and notes each replacement."""

    def __init__(self) -> None:
        self.replaced: dict[str, str] = {}
        self._placeholder = RepeatModification()  # Where a recipe must be given a constraint that we do not want.

    def for_recipe(self, recipe: type) -> dict[str, Callable[..., Any]]:
        """Return, by the name of each of TextAttack's classes, what to call instead."""
        makers: dict[str, Callable[..., Any]] = {
            "WordSwapEmbedding": functools.partial(self._synonyms, "the counter-fitted vectors"),
            "WordSwapWordNet": functools.partial(self._synonyms, "NLTK's WordNet"),
            "WordSwapHowNet": functools.partial(self._synonyms, "HowNet"),
            "WordEmbeddingDistance": self._distance,
            "PartOfSpeech": self._tagger,
            "UniversalSentenceEncoder": self._encoder,
        }
        if recipe.__name__ == "BAEGarg2019":  # Other recipes draw their candidates in other ways.
            makers["WordSwapMaskedLM"] = self._masked_lm
        if Options.of().stop_words is not None:
            makers["StopwordModification"] = self._stop_words
        return makers

    def remove_placeholder(self, attack: Attack) -> None:
        """Take out of a built attack the constraint that only held another's place."""
        kept = [one for one in attack.pre_transformation_constraints if one is not self._placeholder]
        attack.pre_transformation_constraints = kept

    def _synonyms(self, part: str, max_candidates: int = -1, **_: Any) -> SynonymSwap:
        swap = SynonymSwap(max_candidates=max_candidates if max_candidates > 0 else _ALL)
        self.replaced[part] = f"the synonym table {swap.synonyms}"
        return swap

    def _masked_lm(self, method: str = "bae", max_candidates: int = 50, **_: Any) -> MaskedLMSwap:
        swap = MaskedLMSwap(max_candidates=max_candidates)
        self.replaced["the masked LM's tokens"] = f"whole words from {swap.masked_lm}"
        return swap

    def _distance(self, **_: Any) -> RepeatModification:
        self.replaced["the limit on word vectors' distance"] = "nothing, since the table has its own"
        return self._placeholder

    def _tagger(self, allow_verb_noun_swap: bool = True, **_: Any) -> SamePartOfSpeech:
        constraint = LoosePartOfSpeech() if allow_verb_noun_swap else SamePartOfSpeech()
        self.replaced["the tagger"] = f"the {constraint.pos_tagger} tagger"
        return constraint

    def _encoder(self, **options: Any) -> WindowSimilarity:
        constraint = WindowSimilarity(**options)
        self.replaced["USE"] = f"{constraint.sentence_encoder}, at the same threshold"
        return constraint

    def _stop_words(self, **_: Any) -> KeepStopWords:
        self.replaced["the stop words"] = "those that were given"
        return KeepStopWords()


def with_stand_ins(build: Any, stand_ins: Mapping[str, Any]) -> Callable[..., Attack]:
    """Return a copy of a recipe's `build` function, in which some global names stand for other things.

    Running the recipe's own code keeps every constant and list that it holds. TextAttack's module is left as it is.
    """
    if not isinstance(build, FunctionType):  # A class method, which hands over to other recipes.
        return build
    copy = FunctionType(build.__code__, {**build.__globals__, **stand_ins}, None, build.__defaults__, build.__closure__)
    copy.__kwdefaults__ = build.__kwdefaults__
    return copy
