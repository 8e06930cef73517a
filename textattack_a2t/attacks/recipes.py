"""The attacks of Yoo and Qi, "Towards Improving Adversarial Training of NLP Models" (2021), appendix A.1."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints import pre_transformation as stock
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger
from textattack.transformations import CompositeTransformation, WordSwapMaskedLM

from textattack_a2t.assets.models import sharing
from textattack_a2t.assets.presets import MASKED_LM
from textattack_a2t.attacks.components import strict
from textattack_a2t.attacks.components.constraints import SamePartOfSpeech, SentenceSimilarity
from textattack_a2t.attacks.components.editable import (
    AttackColumns,
    EditCap,
    KeepPhrases,
    KeepStopWords,
    LiteralEditCap,
)
from textattack_a2t.attacks.components.evasions import Pad, Respell
from textattack_a2t.attacks.components.fluent import ContextSwap, FitsInContext, KeepsGrammar
from textattack_a2t.attacks.components.goals import goal_for
from textattack_a2t.attacks.components.search import DeletionRankedSearch, GradientRankedSearch
from textattack_a2t.attacks.components.swaps import MaskedLMSwap, SynonymSwap
from textattack_a2t.bridge.running import searched_by
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS
from textattack_a2t.errors import known_options
from textattack_a2t.models.victims import victim_of
from textattack_a2t.options.attack import FLAGS, Options
from textattack_a2t.options.flags import given
from textattack_a2t.options.kinds import EVASIONS

EVALUATION_BUDGET = 2000
OPTIONS = {*FLAGS, "query_budget"} - {"assets", "synonyms", "masked_lm"}  # Those that every recipe takes.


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
            options: `query_budget`, and the flags of `textattack attack` that set a limit or choose an asset.
        """
        goal, chosen = goal_and_options(model_wrapper, options, assets=assets)
        swap = partial(SynonymSwap, synonyms, assets=assets, stock_conventions=stock_conventions)
        return assembled(goal, chosen, lambda: (swap(), checks(chosen, stock_conventions)), stock_conventions)


class A2TTurbo(AttackRecipe):
    """A2T's constraints, searched approximately. Every success is confirmed exactly."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Takes the arguments of `A2T.build`."""
        search = GradientRankedSearch("turbo", stock_conventions=options.get("stock_conventions", False))
        return searched_by(search, A2T.build(model_wrapper, **options))


class A2TStrong(AttackRecipe):
    """A2T's constraints, searched more thoroughly, for evaluation."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Takes the arguments of `A2T.build`."""
        search = GradientRankedSearch("strong", stock_conventions=options.get("stock_conventions", False))
        return searched_by(search, A2T.build(model_wrapper, **options))


class A2TBlackBox(AttackRecipe):
    """A2T with its words ranked by deleting them, which needs no gradients and cannot be misled by masked ones."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Takes the arguments of `A2T.build`."""
        return searched_by(DeletionRankedSearch(), A2T.build(model_wrapper, **options))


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
        goal, chosen = goal_and_options(model_wrapper, options, assets=assets, masked_lm=masked_lm)
        swap = partial(MaskedLMSwap, masked_lm)
        if stock_conventions:
            name = str(given(chosen.masked_lm, MASKED_LM))
            swap = partial(WordSwapMaskedLM, masked_language_model=name, max_candidates=20, min_confidence=0.0)
        return assembled(goal, chosen, lambda: (swap(), checks(chosen, stock_conventions)), stock_conventions)


class A2TEvasion(AttackRecipe):
    """A2T's search over misspellings and disguised letters, as people who evade filters write them."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Takes the arguments of `A2T.build`. `edits` names the kinds, by default all but `synonym` and `pad`."""
        kinds = Options.of(edits=options.pop("edits", None)).kinds(EVASIONS)
        return A2T.build(model_wrapper, edits=kinds, **options)


class A2TFluent(AttackRecipe):
    """A2T's search over only the swaps that people would accept in their sentence."""

    @staticmethod
    def build(
        model_wrapper: ModelWrapper,
        *,
        synonyms: str | Path | Mapping[str, list[str]] | None = None,
        masked_lm: str | Path | None = None,
        assets: str | None = None,
        **options: Any,
    ) -> Attack:
        """As `A2T.build`, with `masked_lm` and `min_acceptance`. Its assets are the portable ones under any preset."""
        goal, chosen = goal_and_options(model_wrapper, options, assets=assets, synonyms=synonyms, masked_lm=masked_lm)

        def parts() -> tuple[Any, list[Any]]:
            with sharing(), replace(chosen, loaded=Options.of().loaded).as_defaults():
                fit, (*rules, similarity) = (
                    FitsInContext(),
                    checks(replace(chosen, assets="portable", pos_tagger="none")),
                )
                swap = ContextSwap(SynonymSwap(assets="portable"), fit)
            rules = [rule for rule in rules if not isinstance(rule, SamePartOfSpeech)]
            return swap, [KeepsGrammar(), *rules, fit, similarity]

        return assembled(goal, chosen, parts)


def assembled(
    goal: Any, options: Options, synonyms: Callable[[], tuple[Any, list[Any]]], stock_conventions: bool = False
) -> Attack:
    """Only synonyms need assets and checks. The other kinds share the paper's 20 candidates a word."""
    kinds, constraints = options.kinds(["synonym"]), guards(options, stock_conventions)
    respellings = [kind for kind in kinds if kind in EVASIONS]
    swaps: list[Any] = [Respell(kind, NEIGHBOURS // len(respellings)) for kind in respellings]
    if "pad" in kinds:
        window = getattr(victim_of(goal.model), "max_length", 512)
        swaps.append(Pad(window, AttackColumns(options.attack_columns).columns))
    if "synonym" in kinds:
        swap, its_checks = synonyms()
        for check in its_checks if swaps else ():
            check.only_for = swap
        constraints, swaps = [*constraints, *its_checks], [swap, *swaps]
    whole = swaps[0] if len(swaps) == 1 else CompositeTransformation(swaps)
    return Attack(goal, constraints, whole, GradientRankedSearch(stock_conventions=stock_conventions))


def goal_and_options(wrapper: ModelWrapper, keywords: dict[str, Any], **own: Any) -> tuple[Any, Options]:
    """The first step of a recipe, which refuses a wrong keyword or model before anything is downloaded."""
    known_options(keywords, OPTIONS)
    goal = goal_for(wrapper, keywords.pop("query_budget", EVALUATION_BUDGET))
    return goal, Options.of(**keywords, **own)


def guards(options: Options, stock_conventions: bool = False) -> list[Any]:
    """Which words may be edited, and how many."""
    columns, rate = AttackColumns(options.attack_columns), options.max_modification_rate
    cap = (LiteralEditCap if options.strict else EditCap)(
        rate, min_edits=0 if options.strict else 4, columns=columns.columns
    )
    editable = [KeepStopWords(options.stop_words), columns, cap]
    if stock_conventions:
        editable = [
            stock.StopwordModification(),
            columns if columns.columns else stock.InputColumnModification(["premise", "hypothesis"], {"premise"}),
            stock.MaxModificationRate(float(cap.max_modification_rate), min_threshold=cap.min_edits),
        ]
    return [stock.RepeatModification(), *editable, *([KeepPhrases(options.protect)] if options.protect else [])]


def checks(options: Options, stock_conventions: bool = False) -> list[Any]:
    """What a swap must pass, the cheapest first."""
    least = given(options.min_similarity, strict.MIN_SIMILARITY if options.strict else None)
    if options.strict and (least < strict.MIN_SIMILARITY or (options.max_modification_rate or 0) > 0.1):
        logger.warning("--min-similarity or --max-modification-rate makes this run looser than the strict preset.")
    common: dict[str, Any] = {"assets": options.assets, "stock_conventions": stock_conventions}
    tags = SamePartOfSpeech(options.pos_tagger, **common)
    similarity = SentenceSimilarity(options.sentence_encoder, least, **common)
    return (
        [strict.StrictWords(), tags, strict.CloseWords(similarity), similarity]
        if options.strict
        else [tags, similarity]
    )
