"""The paper's search method, which brings batching to any `Attack` that is built with it."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import torch
from textattack.attack_results import AttackResult
from textattack.goal_function_results import GoalFunctionResult
from textattack.search_methods import SearchMethod
from textattack.shared import AttackedText
from textattack.shared.validators import transformation_consists_of_word_swaps

from textattack_a2t.components.edit_rows import StrongRow, TurboRow
from textattack_a2t.components.rough import Rough
from textattack_a2t.components.row import Row
from textattack_a2t.components.victims import victim_of
from textattack_a2t.engine.batching import device_of
from textattack_a2t.engine.scheduler import Job, Scheduler
from textattack_a2t.errors import A2TError

# Characters in flight. Enough to fill the batches, and few enough that results keep arriving.
_CPU_CAPACITY = 8_000
_ACCELERATOR_CAPACITY = 250_000
_CHARACTERS_READ = 2_500
STRATEGIES = ("greedy", "turbo", "strong")


class Example(NamedTuple):
    text: AttackedText
    label: Any
    name: str = "The text"  # For error messages.


def weight_of(text: str) -> int:
    """Roughly what a row costs, in characters."""
    return min(len(text) + 20, _CHARACTERS_READ)


class GradientRankedSearch(SearchMethod):
    """Swaps words greedily, in order of the loss gradient's L1 norm at their embeddings (Algorithm 2).

    Args:
        strategy: `greedy` is the paper's. `turbo` and `strong` are the searches of `a2t-turbo` and `a2t-strong`.
        stock_conventions: Split, align and rank words as TextAttack's own `a2t` does.
    """

    def __init__(self, strategy: str = "greedy", *, stock_conventions: bool = False) -> None:
        if strategy not in STRATEGIES:
            raise A2TError(f"There is no strategy {strategy!r}. Give one of {list(STRATEGIES)}.")
        if stock_conventions and strategy != "greedy":
            raise A2TError(f"Stock has no {strategy} search to follow. Leave out stock_conventions.")
        self.strategy, self.stock_conventions = strategy, stock_conventions

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        example = Example(initial_result.attacked_text, initial_result.ground_truth_output)
        result = next(self._search_many([example]))
        self.goal_function.num_queries = result.num_queries
        initial_result.attacked_text = result.original_result.attacked_text  # So that both count the same words.
        return result.perturbed_result

    def _search_many(
        self, examples: Iterable[Example], wanted: Callable[[], int] | None = None
    ) -> Scheduler[AttackResult]:
        # An `Attack` hands its search method bound methods, but not itself.
        attack = self.get_transformations.__self__
        goal = attack.goal_function
        if goal.query_budget < 1 or goal.batch_size < 1:
            raise A2TError("--query-budget and --model-batch-size must be 1 or more.")
        victim = victim_of(goal.model, goal.batch_size)
        model = goal.model.model
        on_cpu = not isinstance(model, torch.nn.Module) or device_of(model).type == "cpu"
        row: Callable[..., Row] = StrongRow if self.strategy == "strong" else Row
        if self.strategy == "turbo":
            row = partial(TurboRow, Rough(attack, victim))
        jobs = (
            Job(row(attack, victim, text, label, name, self.stock_conventions).search(), weight=weight_of(text.text))
            for text, label, name in examples
        )
        return Scheduler(jobs, capacity=_CPU_CAPACITY if on_cpu else _ACCELERATOR_CAPACITY, wanted=wanted)

    def check_transformation_compatibility(self, transformation: Any) -> bool:
        return transformation_consists_of_word_swaps(transformation)

    @property
    def is_black_box(self) -> bool:
        return False

    def extra_repr_keys(self) -> list[str]:
        return ["strategy"] * (self.strategy != "greedy") + ["stock_conventions"] * self.stock_conventions
