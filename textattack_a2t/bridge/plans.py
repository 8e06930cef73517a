"""From an `Attack` to the plan that the engine runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from textattack import Attack
from textattack.constraints.pre_transformation import RepeatModification
from textattack.goal_functions import ClassificationGoalFunction, TargetedClassification, UntargetedClassification
from textattack.search_methods import SearchMethod
from textattack.shared import logger
from textattack.transformations import CompositeTransformation, WordSwap

from textattack_a2t.bridge import foreign
from textattack_a2t.bridge.adapters import Printed, part_of
from textattack_a2t.engine import ranking
from textattack_a2t.engine.candidates import Row
from textattack_a2t.engine.checks import Guard
from textattack_a2t.engine.checks.guards import Once
from textattack_a2t.engine.decision import Decision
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
_told: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()  # The warnings given about each search or model.


class EngineSearch(Printed, SearchMethod):
    """A search method that the engine runs in TextAttack's place."""

    strategy = "greedy"  # One of `SEARCHES`.
    stock_conventions = False


def uses_our_search(attack: Attack) -> bool:
    """Tell whether the engine may run an attack. A subclass that overrides these methods expects calls for each row."""
    classes = type(attack.search_method).__mro__
    ours = next((cls for cls in classes if EngineSearch in cls.__bases__), None)
    if ours is None or not behaves_as(attack.search_method, ours, "__call__", "perform_search"):
        return False
    return behaves_as(attack, Attack, "attack", "_attack", "get_transformations", "filter_transformations")


def searched_by(search: SearchMethod, like: Attack) -> Attack:
    """Return an attack with the parts of `like`, and another search method."""
    constraints = like.pre_transformation_constraints + like.constraints
    return Attack(like.goal_function, constraints, like.transformation, search)


def decision_of(attack: Attack) -> Decision:
    """Return how an attack's goal turns the model's logits into an answer."""
    return part_of(attack.goal_function) or Decision()


def compiled(attack: Attack) -> Plan:
    """Return the plan of an attack as it stands now. One with someone else's search gets the paper's."""
    function = attack.goal_function
    method = attack.search_method
    if function.query_budget < 1 or function.batch_size < 1:
        raise A2TError("--query-budget and --model-batch-size must be 1 or more.")
    victim = victim_of(function.model, function.batch_size)
    settings = method if isinstance(method, EngineSearch) else EngineSearch
    warn = partial(_warn_once, method)
    black_box = method.is_black_box or not victim.has_gradients
    if black_box and not method.is_black_box:
        _warn_once(function.model, "The model gives no gradients, so words are ranked by deleting them.")
    engines_goal = own_goal(function)
    foreign_goal = partial(foreign.ForeignGoal, function=function, fed=_is_fed(function))
    plan = Plan(
        victim if _is_fed(function) else foreign.GradientsOnly(victim),
        sources=_sources(attack),
        ranking=ranking.by_deletion if black_box else ranking.by_gradient,
        search=partial(or_label_only, SEARCHES[settings.strategy], warn),
        goal=engines_goal or foreign_goal,
        guards=tuple(_guard(constraint, attack) for constraint in attack.pre_transformation_constraints),
        budget=function.query_budget,
    )
    if any(source.proposer.at_ends for source in plan.sources):
        require_evasion(decision_of(attack).evaded)
    if settings.stock_conventions:
        return replace(
            plan,
            goal=plan.goal if part_of(function) else foreign_goal,
            ranking=plan.ranking if black_box else partial(foreign.stock_ranking, function.model),
            search=partial(greedy_search, leaders_only=True),
            cached=False,
        )
    # A frozen context needs the margin's gradient, which is unknown for someone else's goal.
    if settings.strategy != "greedy" and victim.freezes and engines_goal and not black_box:
        plan = replace(plan, frozen=True)
    if settings.strategy == "turbo" and plan.frozen:
        plan = replace(plan, ranking=ranking.by_frozen_gradient)
    if settings.strategy == "turbo" and _is_fed(function):
        plan = replace(plan, search=LowPrecisionSearch.of(plan.search, plan, warn))
    return plan


def require_evasion(evaded: object) -> None:
    """Refuse padding where no label is evaded."""
    if evaded is None:
        raise A2TError("Padding may change a text's true label, unless that is a harmful one. Give --evade, or no pad.")


def swaps_of(attack: Attack) -> list[Any]:
    """Return an attack's transformation, or each of those that a plain composite holds."""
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
    if part := part_of(swap):
        return part
    if behaves_as(swap, WordSwap, "__call__", "_get_transformations"):
        return foreign.ForeignWords(swap, type(swap).__name__)
    return foreign.ForeignSwap(swap, type(swap).__name__)


def _guard(constraint: Any, attack: Attack) -> Guard:
    if behaves_as(constraint, RepeatModification):
        return Once()
    return part_of(constraint) or foreign.ForeignGuard(constraint, attack.transformation)


def own_goal(function: Any) -> Callable[[Row], Goal] | None:
    """Return the engine's form of a goal function, if it has one."""
    if decision := part_of(function):
        return partial(goal_of, decision)
    if function.maximizable or not function.allow_skip:
        return None
    if behaves_as(function, UntargetedClassification) and not function.target_max_score:
        return Goal
    if behaves_as(function, TargetedClassification):
        return partial(Targeted, target=function.target_class)
    return None


def _is_fed(function: Any) -> bool:
    """Tell whether a goal function takes the model's outputs as they come, so that our batches can supply them."""
    calls = ("_call_model", "_call_model_uncached", "_process_model_outputs")
    return bool(part_of(function)) or behaves_as(function, ClassificationGoalFunction, *calls)


def _warn_once(subject: Any, message: str) -> None:
    """Log a warning about a search or a model, unless it has been given already."""
    if message not in _told.setdefault(subject, set()):
        _told[subject].add(message)
        logger.warning(message)
