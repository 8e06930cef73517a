"""The paper's search method, which brings batching to any `Attack` that is built with it."""

from typing import Any

from textattack.goal_function_results import GoalFunctionResult
from textattack.shared.validators import transformation_consists_of_word_swaps

from textattack_a2t.bridge.our_search import attack_text
from textattack_a2t.bridge.plans import SEARCHES, EngineSearch
from textattack_a2t.errors import A2TError


class GradientRankedSearch(EngineSearch, printed_name="GradientRankedSearch"):
    """Swaps words greedily, in order of the loss gradient's L1 norm at their embeddings (Algorithm 2).

    Args:
        strategy: `greedy` is the paper's. `turbo` and `strong` are the searches of `a2t-turbo` and `a2t-strong`.
        stock_conventions: Split, align and rank words as TextAttack's own `a2t` does.
    """

    def __init__(self, strategy: str = "greedy", *, stock_conventions: bool = False) -> None:
        if strategy not in SEARCHES:
            raise A2TError(f"There is no strategy {strategy!r}. Give one of {list(SEARCHES)}.")
        if stock_conventions and strategy != "greedy":
            raise A2TError(f"Stock has no {strategy} search to follow. Leave out stock_conventions.")
        self.strategy = strategy
        self.stock_conventions = stock_conventions

    def perform_search(self, initial_result: GoalFunctionResult) -> GoalFunctionResult:
        """Search from one text. TextAttack calls this only where a subclass keeps the engine from batching rows."""
        attack = self.get_transformations.__self__  # An `Attack` hands its search method bound methods, but not itself.
        result = attack_text(attack, initial_result.attacked_text, initial_result.ground_truth_output)
        self.goal_function.num_queries = result.num_queries
        initial_result.attacked_text = result.original_result.attacked_text  # So that both count the same words.
        return result.perturbed_result

    def check_transformation_compatibility(self, transformation: Any) -> bool:
        """Tell whether a transformation only swaps words, as this search needs."""
        return transformation_consists_of_word_swaps(transformation)

    @property
    def is_black_box(self) -> bool:
        """Whether the search does without gradients."""
        return False

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed: those that differ from the paper's."""
        keys = []
        if self.strategy != "greedy":
            keys.append("strategy")
        if self.stock_conventions:
            keys.append("stock_conventions")
        return keys


class DeletionRankedSearch(GradientRankedSearch, printed_name="DeletionRankedSearch"):
    """The same searches with no gradients: words are ranked by deleting them."""

    is_black_box = True
