"""Names that are going: use `Runner`."""

from collections.abc import Iterable, Iterator

from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset

from textattack_a2t.bridge.plans import searched_by, uses_our_search
from textattack_a2t.bridge.records import row_index
from textattack_a2t.bridge.results import result_of
from textattack_a2t.bridge.runner import Runner

__all__ = ["attack_rows", "row_index", "searched_by", "uses_our_search"]


def attack_rows(attack: Attack, dataset: Dataset, indices: Iterable[int]) -> Iterator[AttackResult]:
    """Results in the order of `indices`."""
    return map(result_of, Runner(attack).records(dataset, list(indices)))
