"""Batching under TextAttack's own `Attack.attack` and `Attacker`, whose loop, loggers and summary stay in charge."""

import copy
import random
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from textattack import Attack, Attacker
from textattack.attack_results import AttackResult, SkippedAttackResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText

from textattack_a2t.bridge import diagnostics
from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.loggers import JsonlLogger, prepare_loggers
from textattack_a2t.bridge.running import attack_rows, attack_text, row_index, uses_our_search
from textattack_a2t.escapes import visible


def attack_one(
    original: Callable[..., AttackResult], attack: Attack, example: Any, ground_truth_output: Any
) -> AttackResult:
    """Stands in for `Attack.attack`, whose first query is padded to the model's full length."""
    batched, several = uses_our_search(attack), isinstance(ground_truth_output, tuple) and part_of(attack.goal_function)
    if not (batched or several) or not isinstance(example, str | OrderedDict | AttackedText):
        return original(attack, example, ground_truth_output)
    text = example if isinstance(example, AttackedText) else AttackedText(example)
    if batched:
        return attack_text(attack, text, ground_truth_output)
    start, _ = attack.goal_function.init_attack_example(text, ground_truth_output)  # The original takes one label.
    return SkippedAttackResult(start) if start.goal_status == Status.SKIPPED else attack._attack(start)


def attack_dataset(original: Callable[[Attacker], list[AttackResult]], attacker: Attacker) -> list[AttackResult]:
    """Stands in for `Attacker.attack_dataset`, which seeds the global generators."""
    if not _is_ours(attacker):
        return original(attacker)
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count() * torch.cuda.is_initialized())):
            results = original(attacker)
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
    if isinstance(attacker.attack.goal_function, ClassificationGoalFunction) and not attacker.attack_args.silent:
        diagnostics.warn_about_results(results)
    return results


def attack_in_workers(original: Callable[[Attacker], None], attacker: Attacker) -> None:
    """Stands in for `Attacker._attack_parallel`."""
    if _is_ours(attacker):
        _prepare_logs(attacker)
    original(attacker)


def attack_here(original: Callable[[Attacker], None], attacker: Attacker) -> None:
    """Stands in for `Attacker._attack`."""
    manager = attacker.attack_log_manager
    logs = [log for log in manager.loggers if isinstance(log, JsonlLogger)]
    if _is_ours(attacker):
        _prepare_logs(attacker)
    elif not logs:
        original(attacker)
        return

    # The loop runs on a copy, so that the user's attacker is never left holding the stand-in.
    runner = copy.copy(attacker)
    runner.attack = ahead = _LookAhead(attacker, logs)
    runner._get_worklist = lambda *args: ahead.follow(*attacker._get_worklist(*args))
    if attacker._checkpoint:
        ahead.follow(attacker._checkpoint.worklist, attacker._checkpoint.worklist_candidates)
    try:
        original(runner)
    except BaseException:
        ahead.log_waiting()
        manager.flush()
        raise


def _is_ours(attacker: Attacker) -> bool:
    """Under our command, stock recipes get our display and logs too."""
    return uses_our_search(attacker.attack) or hasattr(attacker.attack_args, "a2t_flags")


def _prepare_logs(attacker: Attacker) -> None:
    manager = attacker.attack_log_manager
    if not attacker._checkpoint:
        manager.results = []  # A notebook cell that is run again must not count its rows twice.
    prepare_loggers(manager.loggers, assets_of(attacker.attack), resumed=bool(attacker._checkpoint))
    manager.metrics = {**diagnostics.SUMMARY_ROWS, **manager.metrics}


class _LookAhead:
    """Takes the attack's place in `Attacker`'s loop, and has the answer to each call under way before it comes.

    Every entry of the worklist will be attacked, and new ones are drawn from the spare rows in order.
    """

    def __init__(self, attacker: Attacker, logs: list[JsonlLogger]) -> None:
        self._attack, self._dataset, self._logs = attacker.attack, attacker.dataset, logs
        self._order: list[int] = []
        self._results: Iterator[AttackResult] | None = None
        self._calls = 0

    def follow(self, worklist: deque[int], spare: deque[int]) -> tuple[deque[int], deque[int]]:
        self._worklist, self._order = worklist, [*worklist, *spare]
        if uses_our_search(self._attack):
            diagnostics.warn_about_sample(self._attack, self._dataset, list(worklist))
        return worklist, spare

    def attack(self, _example: AttackedText, _label: Any) -> AttackResult:
        self._calls += 1
        if self._results is None:  # Only now has the loop moved the model to its device.
            self._results = attack_rows(self._attack, self._dataset, self._order, self._wanted)
        result = next(self._results)
        self._log(self._calls - 1, result)
        return result

    def log_waiting(self) -> None:
        """After an interruption, write the rows that had finished behind a slower one."""
        for place, result in sorted(getattr(self._results, "finished", {}).items()):
            self._log(place, result)

    def _wanted(self) -> int:
        return self._calls + len(self._worklist)

    def _log(self, place: int, result: AttackResult) -> None:
        for log in self._logs:
            log.write(row_index(self._dataset, self._order[place]), result)

    def cuda_(self) -> None:
        self._attack.cuda_()

    def __str__(self) -> str:
        return visible(str(self._attack))
