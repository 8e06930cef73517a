"""The attacks of Yoo and Qi, "Towards Improving Adversarial Training of NLP Models" (2021), appendix A.1."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints import pre_transformation as stock
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger
from textattack.transformations import WordSwapMaskedLM

from textattack_a2t.assets.presets import MASKED_LM
from textattack_a2t.assets.settings import setting
from textattack_a2t.components import strict as strictness
from textattack_a2t.components.constraints import SamePartOfSpeech, SentenceSimilarity
from textattack_a2t.components.editable import AttackColumns, EditCap, KeepStopWords, LiteralEditCap
from textattack_a2t.components.running import searched_by
from textattack_a2t.components.search import GradientRankedSearch
from textattack_a2t.components.swaps import MaskedLMSwap, SynonymSwap
from textattack_a2t.components.victims import default_batch_size, victim_of
from textattack_a2t.errors import known_options

EVALUATION_BUDGET = 2000


class A2T(AttackRecipe):
    """Gradient-ranked greedy swaps of synonyms."""

    @staticmethod
    def build(
        model_wrapper: ModelWrapper,
        *,
        synonyms: str | Path | Mapping[str, list[str]] | None = None,
        assets: str | None = None,
        stock_conventions: bool = False,
        **options: Any,
    ) -> Attack:
        """Make the attack. An argument that is left out takes the paper's value, or comes from `assets`.

        Args:
            synonyms: See `SynonymSwap`.
            assets: `auto`, `paper` or `portable`.
            stock_conventions: Behave as TextAttack's own `a2t` does wherever we depart from it on purpose.
            options: `sentence_encoder`, `min_similarity`, `pos_tagger`, `max_modification_rate`, `attack_columns`,
                `stop_words`, `query_budget` and `strict`.
        """
        goal, constraints, search = _shared_parts(model_wrapper, assets, stock_conventions, **options)
        swap = SynonymSwap(synonyms, assets=assets, stock_conventions=stock_conventions)
        return Attack(goal, constraints, swap, search)


class A2TTurbo(AttackRecipe):
    """A2T's constraints, searched approximately. Every success is confirmed exactly."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Takes the arguments of `A2T.build`."""
        return _searching("turbo", A2T.build(model_wrapper, **options))


class A2TStrong(AttackRecipe):
    """A2T's constraints, searched more thoroughly, for evaluation."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Takes the arguments of `A2T.build`."""
        return _searching("strong", A2T.build(model_wrapper, **options))


class A2TMLM(AttackRecipe):
    """A2T with candidates from a masked language model."""

    @staticmethod
    def build(
        model_wrapper: ModelWrapper,
        *,
        masked_lm: str | Path | None = None,
        assets: str | None = None,
        stock_conventions: bool = False,
        **options: Any,
    ) -> Attack:
        """As `A2T.build`, with `masked_lm` (see `MaskedLMSwap`) in place of `synonyms`."""
        goal, constraints, search = _shared_parts(model_wrapper, assets, stock_conventions, **options)
        if stock_conventions:
            name = str(setting("masked_lm", masked_lm, MASKED_LM))
            swap = WordSwapMaskedLM(masked_language_model=name, max_candidates=20, min_confidence=0.0)
        else:
            swap = MaskedLMSwap(masked_lm)
        return Attack(goal, constraints, swap, search)


def _searching(strategy: str, like: Attack) -> Attack:
    return searched_by(GradientRankedSearch(strategy, stock_conventions=like.search_method.stock_conventions), like)


def _shared_parts(
    wrapper: ModelWrapper,
    assets: str | None,
    stock_conventions: bool,
    /,
    *,
    sentence_encoder: Any = None,
    min_similarity: float | None = None,
    pos_tagger: str | None = None,
    max_modification_rate: float | None = None,
    attack_columns: Sequence[str] | None = None,
    query_budget: int = EVALUATION_BUDGET,
    stop_words: str | Path | Iterable[str] | None = None,
    strict: bool | None = None,
    **unknown: Any,
) -> tuple[UntargetedClassification, list[Any], GradientRankedSearch]:
    known_options(unknown)
    victim_of(wrapper, 1, gradients=setting("needs_gradients", None, True))  # Refuses before any download.
    goal = UntargetedClassification(wrapper, query_budget=query_budget, model_batch_size=default_batch_size(wrapper))
    columns, cap = AttackColumns(attack_columns), EditCap(max_modification_rate, columns=attack_columns)
    if strict := setting("strict", strict):
        cap = LiteralEditCap(max_modification_rate, min_edits=0, columns=attack_columns)
        min_similarity = setting("min_similarity", min_similarity, strictness.MIN_SIMILARITY)
        if min_similarity < strictness.MIN_SIMILARITY or cap.max_modification_rate > 0.1:
            logger.warning("--min-similarity or --max-modification-rate makes this run looser than the strict preset.")
    editable = [KeepStopWords(stop_words), columns, cap]
    if stock_conventions:
        editable = [
            stock.StopwordModification(),
            columns if columns.columns else stock.InputColumnModification(["premise", "hypothesis"], {"premise"}),
            stock.MaxModificationRate(float(cap.max_modification_rate), min_threshold=cap.min_edits),
        ]
    tags = SamePartOfSpeech(pos_tagger, assets=assets, stock_conventions=stock_conventions)
    similarity = SentenceSimilarity(
        sentence_encoder, min_similarity, assets=assets, stock_conventions=stock_conventions
    )
    on_words = [strictness.StrictWords(), tags, strictness.CloseWords(similarity)] if strict else [tags]
    constraints = [stock.RepeatModification(), *editable, *on_words, similarity]
    return goal, constraints, GradientRankedSearch(stock_conventions=stock_conventions)
