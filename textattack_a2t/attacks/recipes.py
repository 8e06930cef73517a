"""The attacks of Yoo and Qi, "Towards Improving Adversarial Training of NLP Models" (2021), and ours beside them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from textattack import Attack
from textattack.attack_recipes import AttackRecipe
from textattack.constraints import PreTransformationConstraint
from textattack.constraints import pre_transformation as stock
from textattack.goal_functions import GoalFunction
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger
from textattack.transformations import CompositeTransformation, Transformation, WordSwapMaskedLM

from textattack_a2t.assets.acceptance import FITTED
from textattack_a2t.assets.models import sharing
from textattack_a2t.assets.presets import MASKED_LM
from textattack_a2t.attacks.components import editable, fluent, strict
from textattack_a2t.attacks.components.constraints import SamePartOfSpeech, SentenceSimilarity
from textattack_a2t.attacks.components.evasions import evasion_swaps
from textattack_a2t.attacks.components.goals import goal_for
from textattack_a2t.attacks.components.search import DeletionRankedSearch, GradientRankedSearch
from textattack_a2t.attacks.components.second_opinion import chosen_models, second_opinion
from textattack_a2t.attacks.components.swaps import MaskedLMSwap, SynonymSwap
from textattack_a2t.bridge.adapters import CheckAdapter
from textattack_a2t.bridge.plans import searched_by
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS
from textattack_a2t.errors import known_options
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import given, keywords_of
from textattack_a2t.options.kinds import EVASIONS

EVALUATION_BUDGET = 2000  # The paper's queries for each row.
# The keywords that every recipe takes. A recipe names in its signature the assets that it uses.
OPTIONS = {*keywords_of(Options), "query_budget"} - {"assets", "synonyms", "masked_lm"}


class A2T(AttackRecipe):
    """The paper's attack (appendix A.1): greedy swaps of synonyms, in the order of the words' gradients."""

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
        goal, chosen = _goal_and_options(model_wrapper, options, assets=assets)

        def rewording() -> _Rewording:
            swap = SynonymSwap(synonyms, assets=assets, stock_conventions=stock_conventions)
            return _Rewording(swap, _papers_checks(chosen, stock_conventions))

        return _assembled(goal, chosen, rewording, stock_conventions)


class A2TTurbo(AttackRecipe):
    """A2T's constraints, searched approximately. Every success is confirmed exactly."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Make the attack, with the arguments of `A2T.build`."""
        search = GradientRankedSearch("turbo", stock_conventions=options.get("stock_conventions", False))
        return searched_by(search, A2T.build(model_wrapper, **options))


class A2TStrong(AttackRecipe):
    """A2T's constraints, searched more thoroughly, for evaluation."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Make the attack, with the arguments of `A2T.build`."""
        search = GradientRankedSearch("strong", stock_conventions=options.get("stock_conventions", False))
        return searched_by(search, A2T.build(model_wrapper, **options))


class A2TBlackBox(AttackRecipe):
    """A2T with its words ranked by deleting them, which needs no gradients and cannot be misled by masked ones."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Make the attack, with the arguments of `A2T.build`."""
        return searched_by(DeletionRankedSearch(), A2T.build(model_wrapper, **options))


class A2TMLM(AttackRecipe):
    """The paper's second attack: A2T with candidates from a masked language model."""

    @staticmethod
    def build(
        model_wrapper: ModelWrapper,
        *,
        masked_lm: str | Path | None = None,
        assets: str | None = None,
        stock_conventions: bool = False,
        **options: Any,
    ) -> Attack:
        """Make the attack as `A2T.build` does, with `masked_lm` (see `MaskedLMSwap`) in place of `synonyms`."""
        goal, chosen = _goal_and_options(model_wrapper, options, assets=assets, masked_lm=masked_lm)

        def rewording() -> _Rewording:
            if stock_conventions:
                name = str(given(chosen.masked_lm, MASKED_LM))
                swap = WordSwapMaskedLM(masked_language_model=name, max_candidates=NEIGHBOURS, min_confidence=0.0)
            else:
                swap = MaskedLMSwap(masked_lm)
            return _Rewording(swap, _papers_checks(chosen, stock_conventions))

        return _assembled(goal, chosen, rewording, stock_conventions)


class A2TEvasion(AttackRecipe):
    """A2T's search over misspellings and disguised letters, as people who evade filters write them."""

    @staticmethod
    def build(model_wrapper: ModelWrapper, **options: Any) -> Attack:
        """Make the attack, with the arguments of `A2T.build`.

        `edits` names the kinds of edit: by default typo, look-alike, leet, split, invisible and case.
        """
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
        """Make the attack as `A2T.build` does, with `masked_lm`, `min_acceptance` and `second_opinion` too.

        Its weights were fitted on the portable assets, so it uses those under any preset. Whoever brings their own
        masked LM, for another language or to stay offline, gets a second opinion only from models that they name.
        """
        goal, chosen = _goal_and_options(model_wrapper, options, assets=assets, synonyms=synonyms, masked_lm=masked_lm)

        def rewording() -> _Rewording:
            has_default_lm = chosen.masked_lm in (None, FITTED["masked_lm"])
            judges = chosen_models(chosen.second_opinion, by_default=has_default_lm)
            with sharing():  # The two checks use one sentence encoder.
                fit = fluent.FitsInContext(chosen.masked_lm, chosen.sentence_encoder, chosen.min_acceptance)
                similarity = _similarity(replace(chosen, assets="portable"))
            checks = [fluent.keeps_grammar()]
            if chosen.strict:
                checks += [strict.strict_words(), strict.close_words(similarity._encoder)]
            checks += [fit, similarity]
            if judges:
                checks.append(second_opinion(*judges))
            return _Rewording(fluent.context_swap(SynonymSwap(chosen.synonyms, assets="portable"), fit), checks)

        return _assembled(goal, chosen, rewording)


class _Rewording(NamedTuple):
    """A recipe's `synonym` kind of edit: how it proposes other words, and the checks that they must pass."""

    swap: Transformation
    checks: list[CheckAdapter]


def _goal_and_options(wrapper: ModelWrapper, keywords: dict[str, Any], **named: Any) -> tuple[GoalFunction, Options]:
    """Return a recipe's goal and options. A wrong keyword or model is refused here, before anything is downloaded."""
    known_options(keywords, OPTIONS)
    goal = goal_for(wrapper, keywords.pop("query_budget", EVALUATION_BUDGET))
    return goal, Options.of(**keywords, **named)


def _assembled(
    goal: GoalFunction, options: Options, rewording: Callable[[], _Rewording], stock_conventions: bool = False
) -> Attack:
    """Put an attack together from the kinds of edit that the options name, by default `synonym`.

    `rewording` loads tables and models, so it is called only if that kind is among them.
    """
    kinds = options.kinds(["synonym"])
    constraints = _guards(options, stock_conventions)
    swaps: list[Transformation] = [*evasion_swaps(kinds)]
    if "synonym" in kinds:
        swap, checks = rewording()
        if swaps:  # The other kinds have rules of their own.
            for check in checks:
                check.only_for = swap
        constraints += checks
        swaps.insert(0, swap)
    transformation = swaps[0] if len(swaps) == 1 else CompositeTransformation(swaps)
    attack = Attack(goal, constraints, transformation, GradientRankedSearch(stock_conventions=stock_conventions))
    editable.limit_length(attack, options.max_characters)
    return attack


def _guards(options: Options, stock_conventions: bool) -> list[PreTransformationConstraint]:
    """Return the constraints that say which words may be edited, and how many."""
    columns = editable.AttackColumns(options.attack_columns)
    rate = given(options.max_modification_rate, editable.MODIFICATION_RATE)
    if stock_conventions:
        stop_words = stock.StopwordModification()
        if not columns.columns:
            columns = stock.InputColumnModification(["premise", "hypothesis"], {"premise"})
        cap = stock.MaxModificationRate(float(rate), min_threshold=0 if options.strict else editable.MIN_EDITS)
    else:
        stop_words = editable.KeepStopWords(options.stop_words)
        if options.strict:
            cap = editable.literal_edit_cap(rate, columns.columns)
        else:
            cap = editable.EditCap(rate, columns=columns.columns)
    guards = [stock.RepeatModification(), stop_words, columns, cap]
    if options.protect:
        guards.append(editable.keep_phrases(options.protect))
    return guards


def _papers_checks(options: Options, stock_conventions: bool) -> list[CheckAdapter]:
    """Return the paper's checks on a swap, and the strict preset's if it is asked for. The cheapest come first."""
    tags = SamePartOfSpeech(options.pos_tagger, assets=options.assets, stock_conventions=stock_conventions)
    similarity = _similarity(options, stock_conventions)
    if options.strict:
        return [strict.strict_words(), tags, strict.close_words(similarity._encoder), similarity]
    return [tags, similarity]


def _similarity(options: Options, stock_conventions: bool = False) -> SentenceSimilarity:
    """Return the check on sentence similarity, and warn if a flag loosens the strict preset."""
    least = options.min_similarity
    if options.strict:
        least = given(least, strict.MIN_SIMILARITY)
        if least < strict.MIN_SIMILARITY or (options.max_modification_rate or 0) > editable.MODIFICATION_RATE:
            logger.warning("--min-similarity or --max-modification-rate makes this run looser than the strict preset.")
    return SentenceSimilarity(
        options.sentence_encoder, least, assets=options.assets, stock_conventions=stock_conventions
    )
