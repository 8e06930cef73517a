"""Running any `Attack` over rows of a data set, batched if its search method is ours."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset
from textattack.shared import AttackedText

from textattack_a2t.assets.presets import PRESETS
from textattack_a2t.components.constraints import SamePartOfSpeech, SentenceSimilarity
from textattack_a2t.components.other_searches import attack_row
from textattack_a2t.components.row import inherits
from textattack_a2t.components.search import Example, GradientRankedSearch
from textattack_a2t.components.strict import StrictWords
from textattack_a2t.components.swaps import MaskedLMSwap, SynonymSwap
from textattack_a2t.errors import A2TError

_ASSET_OF = {
    SynonymSwap: "synonyms",
    MaskedLMSwap: "masked_lm",
    SentenceSimilarity: "sentence_encoder",
    SamePartOfSpeech: "pos_tagger",
    StrictWords: "strict",
}


def is_batched(attack: Attack) -> bool:
    """A subclass that overrides these methods expects them to be called for every row."""
    ours = inherits(attack.search_method, GradientRankedSearch, "__call__", "perform_search")
    return ours and inherits(attack, Attack, "attack", "_attack", "get_transformations", "filter_transformations")


def attack_rows(
    attack: Attack, dataset: Dataset, indices: Iterable[int], wanted: Callable[[], int] | None = None
) -> Iterator[AttackResult]:
    """Results in the order of `indices`. No more than the first `wanted()` rows are started ahead of time."""
    examples = (_example(dataset, index) for index in indices)
    if is_batched(attack):
        return attack.search_method._search_many(examples, wanted)
    return (attack_row(attack, text, label) for text, label, _ in examples)


def row_index(dataset: Dataset, index: int) -> int:
    """A row's place in the user's file, from 0, which differs from `index` if rows were left out."""
    return dataset.source_index(index) if hasattr(dataset, "source_index") else index


def _example(dataset: Dataset, index: int) -> Example:
    columns, label = dataset[index]
    name = f"The row at index {row_index(dataset, index)}"
    if missing := [column for column, value in columns.items() if not isinstance(value, str)]:
        raise A2TError(f"{name} has {columns[missing[0]]!r} for its {missing[0]!r}. Give it a text, or leave it out.")
    attrs = {} if dataset.label_names is None else {"label_names": dataset.label_names}
    return Example(AttackedText(columns, attrs), label, name)


def searched_by(search: Any, like: Attack) -> Attack:
    constraints = like.pre_transformation_constraints + like.constraints
    return Attack(like.goal_function, constraints, like.transformation, search)


def parts_of(attack: Attack) -> list[Any]:
    transformations = getattr(attack.transformation, "transformations", [attack.transformation])
    return [attack.search_method, *transformations, *attack.constraints, *attack.pre_transformation_constraints]


def assets_of(attack: Attack) -> dict[str, Any]:
    """What our components in an attack use, under the name of the preset that this amounts to."""
    used = {key: getattr(p, key) for p in parts_of(attack) for cls, key in _ASSET_OF.items() if isinstance(p, cls)}
    if not used:
        return {}
    matching = (name for name, preset in PRESETS.items() if all(used.get(k, v) == v for k, v in preset.items()))
    return {"preset": next(matching, "custom") if used.keys() != {"masked_lm"} else "custom", **used}
