"""From an `Attack` to the plan that the engine runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from textattack import Attack
from textattack.constraints.pre_transformation import RepeatModification
from textattack.goal_functions import ClassificationGoalFunction, TargetedClassification, UntargetedClassification
from textattack.shared import logger
from textattack.transformations import CompositeTransformation, WordSwap

from textattack_a2t.bridge import foreign
from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.engine import ranking
from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.checks import Guard
from textattack_a2t.engine.checks.guards import Once
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.goals import Goal, Targeted, goal_of
from textattack_a2t.engine.plan import Plan, Search, Source
from textattack_a2t.engine.search.greedy import greedy_search
from textattack_a2t.engine.search.label_only import or_label_only
from textattack_a2t.engine.search.low_precision import LowPrecisionSearch
from textattack_a2t.engine.search.strong import strong_search
from textattack_a2t.engine.search.turbo import turbo_search
from textattack_a2t.errors import A2TError
from textattack_a2t.models.victims import victim_of
from textattack_a2t.overrides import behaves_as

SEARCHES: dict[str, Search] = {"greedy": greedy_search, "turbo": turbo_search, "strong": strong_search}
_told: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # The warnings that each search has given.


def compiled(attack: Attack) -> Plan:
    """The attack as it stands now. One with someone else's search gets the paper's."""
    function, method = attack.goal_function, attack.search_method
    if function.query_budget < 1 or function.batch_size < 1:
        raise A2TError("--query-budget and --model-batch-size must be 1 or more.")
    victim, strategy = victim_of(function.model, function.batch_size), getattr(method, "strategy", "greedy")
    black_box = method.is_black_box or not victim.has_gradients
    if black_box and not method.is_black_box:
        _warn_once(method, "The model gives no gradients, so words are ranked by deleting them, as in a2t-black-box.")
    plan = Plan(
        victim,
        sources=_sources(attack),
        ranking=ranking.by_deletion if black_box else ranking.by_gradient,
        search=partial(or_label_only, SEARCHES[strategy], partial(_warn_once, method)),
        goal=_goal(function),
        guards=tuple(_guard(constraint, attack) for constraint in attack.pre_transformation_constraints),
        budget=function.query_budget,
    )
    if any(source.proposer.at_ends for source in plan.sources):
        require_evasion(getattr(part_of(function), "evaded", None))
    if not _is_fed(function):  # It calls the model in its own way, so the victim need not.
        victim.predict = lambda rows: np.zeros((len(rows), 2))  # type: ignore[method-assign]
    if getattr(method, "stock_conventions", False):
        goal = (
            plan.goal if part_of(function) else partial(foreign.ForeignGoal, function=function, fed=_is_fed(function))
        )
        order = plan.ranking if black_box else partial(foreign.stock_ranking, function.model)
        return replace(plan, goal=goal, ranking=order, search=partial(greedy_search, leaders_only=True), cached=False)
    own_goal = getattr(plan.goal, "func", None) is not foreign.ForeignGoal  # Another's has no known gradient.
    if strategy != "greedy" and victim.freezes and own_goal and not black_box and not getattr(method, "windows", False):
        plan = replace(plan, frozen=True, ranking=ranking.by_frozen_gradient if strategy == "turbo" else plan.ranking)
    if strategy == "turbo" and _is_fed(function):
        return replace(plan, search=LowPrecisionSearch.of(plan.search, plan, partial(_warn_once, method)))
    return plan


def keep_windows(attack: Attack) -> None:
    """For a run that release 0.1.0 began, whose searches screened on windows."""
    attack.search_method.windows = True


def require_evasion(evaded: object) -> None:
    if evaded is None:
        raise A2TError("Padding may change a text's true label, unless that is a harmful one. Give --evade, or no pad.")


def swaps_of(attack: Attack) -> list[Any]:
    whole = attack.transformation
    return list(whole.transformations) if behaves_as(whole, CompositeTransformation, "__call__") else [whole]


def _sources(attack: Attack) -> tuple[Source, ...]:
    proposers = [(_proposer(swap), swap) for swap in swaps_of(attack)]
    by_kind = {proposer.kind: swap for proposer, swap in proposers}
    checks = [(part_of(one) or foreign.ForeignCheck(one, by_kind), one) for one in attack.constraints]
    return tuple(
        Source(proposer, tuple(check for check, constraint in checks if constraint.check_compatibility(swap)))
        for proposer, swap in proposers
    )


def _proposer(swap: Any) -> Proposer:
    plain = behaves_as(swap, WordSwap, "__call__", "_get_transformations")
    return part_of(swap) or (foreign.ForeignWords if plain else foreign.ForeignSwap)(swap, type(swap).__name__)


def _guard(constraint: Any, attack: Attack) -> Guard:
    if behaves_as(constraint, RepeatModification):
        return Once()
    return part_of(constraint) or foreign.ForeignGuard(constraint, attack.transformation)


def _goal(function: Any) -> Callable[[Row], Goal]:
    if decision := part_of(function):
        return partial(goal_of, decision)
    if not function.maximizable and function.allow_skip:
        if behaves_as(function, UntargetedClassification) and not function.target_max_score:
            return Goal
        if behaves_as(function, TargetedClassification):
            return partial(Targeted, target=function.target_class)
    return partial(foreign.ForeignGoal, function=function, fed=_is_fed(function))


def _is_fed(function: Any) -> bool:
    calls = ("_call_model", "_call_model_uncached", "_process_model_outputs")
    return bool(part_of(function)) or behaves_as(function, ClassificationGoalFunction, *calls)


def _warn_once(search: Any, message: str) -> None:
    if message not in _told.setdefault(search, set()):
        _told[search].add(message)
        logger.warning(message)
