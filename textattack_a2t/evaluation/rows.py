"""Attacking rows for an evaluation: timed, seeded, and bounded in time."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from textattack import Attack
from textattack.datasets import Dataset
from textattack.shared.utils import set_seed

from textattack_a2t.bridge.loggers import line_of, plain
from textattack_a2t.bridge.other_searches import TRIPPED
from textattack_a2t.bridge.running import attack_rows, row_index, uses_our_search
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError, brief

Line = dict[str, Any]


def attack_all(
    attack: Attack,
    victim: Victim,
    dataset: Dataset,
    indices: Sequence[int],
    keep: Callable[[Line], None],
    *,
    seed: int,
    time_limit: float,
) -> None:
    """Give `keep` each row's line as it finishes. Batched rows' times add up only as a whole: see `shared_out`."""
    if not uses_our_search(attack):
        for index in indices:
            with seeded((seed + row_index(dataset, index)) % 2**32):
                keep(_attack_alone(attack, victim, dataset, index, time_limit))
        return
    results, done, started = attack_rows(attack, dataset, indices), 0, time.perf_counter()

    def finish(place: int, result: Any) -> None:
        nonlocal started
        line = line_of(row_index(dataset, indices[place]), result, attack.goal_function.query_budget)
        keep({**line, "seconds": time.perf_counter() - started})
        started = time.perf_counter()

    try:
        for done, result in enumerate(results):
            finish(done, result)
    except KeyboardInterrupt:
        for entry in sorted(getattr(results, "finished", {}).items()):  # These were waiting behind a slower row.
            finish(*entry)
        raise


def shared_out(attack: Attack, lines: dict[int, Line]) -> dict[int, Line]:
    """Divide batched rows' time by their queries. As recorded, it all falls to the few that the others waited for."""
    queries = sum(line["queries"] for line in lines.values())
    if not uses_our_search(attack) or not queries:
        return lines
    each = sum(line["seconds"] for line in lines.values()) / queries
    return {row: {**line, "seconds": each * line["queries"]} for row, line in lines.items()}


def unattacked(dataset: Dataset, index: int, outcome: str, prediction: Label) -> Line:
    columns, label = dataset[index]
    return {
        "index": row_index(dataset, index),
        "outcome": outcome,
        "label": plain(label),
        "original": dict(columns),
        "perturbed": dict(columns),
        "swaps": [],
        "queries": 0,
        "screens": 0,
        "original_output": plain(prediction),
        "perturbed_output": plain(prediction),
        "seconds": 0.0,
    }


def _attack_alone(attack: Attack, victim: Victim, dataset: Dataset, index: int, time_limit: float) -> Line:
    started, (columns, label) = time.perf_counter(), dataset[index]
    # Stock searches take time with the square of a text's length, read or not.
    read = victim.clip(tuple(columns.values()))
    row = Dataset([(read, label)], input_columns=dataset.input_columns)
    try:
        with _deadline(attack, started + time_limit) as late:
            result = next(attack_rows(attack, row, [0]))
    except TRIPPED as error:
        raise A2TError(f"The attack fails on the row at index {row_index(dataset, index)}: {brief(error)}.") from error
    line = line_of(row_index(dataset, index), result, attack.goal_function.query_budget)
    for (name, whole), start in zip(columns.items(), read, strict=True):
        line["original"][name] = whole
        line["perturbed"][name] += whole[len(start) :]
    if late and line["outcome"] == "failed":
        line["outcome"] = "out_of_time"
    return {**line, "seconds": time.perf_counter() - started}


@contextmanager
def _deadline(attack: Attack, moment: float) -> Iterator[list[bool]]:
    """Past it, the search is told that its queries have run out, and so returns the best that it has."""
    search, late = attack.search_method, list[bool]()
    query = search.get_goal_results

    def timed(*args: Any, **options: Any) -> tuple[Any, bool]:
        if late:
            return [], True
        results, over = query(*args, **options)
        if time.perf_counter() > moment:
            late.append(True)
        return results, over or bool(late)

    search.get_goal_results = timed
    try:
        yield late
    finally:
        search.get_goal_results = query


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """A row's result must not depend on the rows before it, nor the caller's random numbers on ours."""
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            set_seed(seed)
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
