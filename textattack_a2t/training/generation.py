"""The inner loop of Algorithm 1: attack rows in a fresh order until there are enough adversarial examples."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from textattack import Attack
from textattack.datasets import Dataset
from textattack.shared import logger
from tqdm.auto import tqdm

from textattack_a2t.components.diagnostics import warn_about_candidates
from textattack_a2t.components.results import outcome_of
from textattack_a2t.components.running import assets_of, attack_rows, is_batched, row_index
from textattack_a2t.components.span_text import columns_of
from textattack_a2t.data.loggers import JsonlLogger
from textattack_a2t.engine.batching import evaluating
from textattack_a2t.errors import A2TError

_FEW_ERRORS = 5  # With more than this and a tenth of the rows, the fault is not in the rows.


class Generated(NamedTuple):
    dataset: Dataset
    outcomes: Counter[str]


def generate(attack: Attack, dataset: Dataset, wanted: int, *, budget: int | None, seed: str, log: Path) -> Generated:
    order = list(range(len(dataset)))
    random.Random(seed).shuffle(order)
    examples: list[tuple[tuple[str, ...], object]] = []
    outcomes: Counter[str] = Counter()
    tried = offered = 0

    attack.clear_cache()  # Its scores are those of the last epoch's weights.
    with (
        _budgeted(attack, budget) as limit,
        evaluating(attack.goal_function.model.model),
        tqdm(total=wanted, desc="Adversarial examples", smoothing=0, dynamic_ncols=True) as progress,
    ):
        writer = JsonlLogger(str(log), limit, assets=assets_of(attack))
        # Even if all that are under way succeed, this many rows are needed.
        results = _results(attack, dataset, order, lambda: outcomes.total() + wanted - len(examples))
        for index in order:
            if len(examples) == wanted:
                break
            if (result := next(results)) is None:
                outcomes["error"] += 1
                continue
            writer.write(row_index(dataset, index), result)
            outcome = outcome_of(result, limit)
            outcomes[outcome] += 1
            tried += getattr(result, "words_tried", 0)
            offered += getattr(result, "words_with_candidates", 0)
            if outcome == "succeeded":
                # The extra column is how TextAttack's data loader tells these rows from clean ones.
                texts = (*columns_of(result.perturbed_result.attacked_text), "adversarial_example")
                examples.append((texts, dataset[index][1]))
            progress.set_postfix_str(f"{outcomes.total()} of {len(order)} rows attacked", refresh=False)
            progress.update(outcome == "succeeded")
    warn_about_candidates(tried, offered)
    return Generated(Dataset(examples, input_columns=(*dataset.input_columns, "_example_type")), outcomes)


def _results(attack: Attack, dataset: Dataset, order: list[int], wanted: Callable[[], int]) -> Iterator[Any]:
    """None for a row that another attack trips over, as stock's do on some punctuation. One row must not end a run."""
    if is_batched(attack):
        yield from attack_rows(attack, dataset, order, wanted)
        return
    errors = 0
    for done, index in enumerate(order):
        try:
            result = next(attack_rows(attack, dataset, [index]))
        except (ValueError, IndexError, AssertionError) as error:
            errors += 1
            if isinstance(error, A2TError) or errors > _FEW_ERRORS + done // 10:
                raise
            logger.warning(f"The attack cannot handle the row at index {row_index(dataset, index)}: {error!r}")
            result = None
        yield result


@contextmanager
def _budgeted(attack: Attack, budget: int | None) -> Iterator[float]:
    """The same attack may go on to evaluate the model, under its own budget."""
    goal = attack.goal_function
    own, goal.query_budget = goal.query_budget, budget or goal.query_budget
    try:
        yield goal.query_budget
    finally:
        goal.query_budget = own
