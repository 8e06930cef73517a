"""Our runner under TextAttack's own `Attack.attack` and `Attacker`, whose loop, loggers and summary stay in charge.

The plugin routes four of TextAttack's methods to the functions here, each of which is handed the original.
"""

import copy
import warnings
from collections import OrderedDict, deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

import torch
from textattack import Attack, AttackArgs, Attacker
from textattack.attack_results import AttackResult, SkippedAttackResult
from textattack.datasets import Dataset
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText, logger, utils
from torch.nn import Module

from textattack_a2t.bridge import diagnostics
from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.loggers import JsonlLogger, prepare_loggers
from textattack_a2t.bridge.our_search import attack_text
from textattack_a2t.bridge.plans import uses_our_search
from textattack_a2t.bridge.processes import ALONE, Processes
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.results import record_of, result_of
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.bridge.seeding import keeping_random_state
from textattack_a2t.escapes import visible


class CommandAttacker(Attacker):
    """The attacker of our command. Stock recipes too get our runner and logs, and processes share the rows."""

    def __init__(self, attack: Attack, dataset: Dataset, attack_args: AttackArgs, processes: Processes = ALONE) -> None:
        super().__init__(attack, dataset, attack_args)
        self.processes = processes


def attack_one(
    original: Callable[..., AttackResult], attack: Attack, example: Any, ground_truth_output: Any
) -> AttackResult:
    """Stand in for `Attack.attack`, whose first query is padded to the model's full length."""
    has_several_labels = isinstance(ground_truth_output, tuple) and part_of(attack.goal_function)
    is_text = isinstance(example, str | OrderedDict | AttackedText)
    if not is_text or not (uses_our_search(attack) or has_several_labels):
        return original(attack, example, ground_truth_output)
    text = example if isinstance(example, AttackedText) else AttackedText(example)
    if uses_our_search(attack):
        return attack_text(attack, text, ground_truth_output)
    start, _ = attack.goal_function.init_attack_example(text, ground_truth_output)  # The original takes one label.
    return SkippedAttackResult(start) if start.goal_status == Status.SKIPPED else attack._attack(start)


def attack_dataset(original: Callable[[Attacker], list[AttackResult]], attacker: Attacker) -> list[AttackResult]:
    """Stand in for `Attacker.attack_dataset`: leave the caller's random state as it was, and warn at the end."""
    if not _is_ours(attacker):
        return original(attacker)
    with keeping_random_state(), warnings.catch_warnings():
        # TextAttack's summary takes a mean over the successes, and one over the attacked rows, even if there are none.
        warnings.filterwarnings("ignore", "Mean of empty slice", module=r"textattack\.metrics")
        warnings.filterwarnings("ignore", "invalid value encountered in scalar divide", module=r"numpy\..*_methods")
        results = original(attacker)
    if isinstance(attacker.attack.goal_function, ClassificationGoalFunction) and not attacker.attack_args.silent:
        diagnostics.warn_about_records([record_of(number, result) for number, result in enumerate(results)])
    return results


def attack_in_workers(original: Callable[[Attacker], None], attacker: Attacker) -> None:
    """Stand in for `Attacker._attack_parallel`, which `AttackArgs(parallel=True)` asks for, to give it our logs."""
    if _is_ours(attacker):
        _prepare_logs(attacker)
    original(attacker)


def attack_here(original: Callable[[Attacker], None], attacker: Attacker) -> None:
    """Stand in for `Attacker._attack`: run its loop with the answers coming from our runner."""
    if not _is_ours(attacker):
        original(attacker)
        return
    _prepare_logs(attacker)
    with closing(_LookAhead(attacker)) as ahead:
        # The loop runs on a copy, so that the user's attacker is never left holding the look-ahead.
        looping = copy.copy(attacker)
        looping.attack = ahead
        looping._get_worklist = lambda *args: ahead.follow(*_worklist(attacker, *args))
        if attacker._checkpoint:
            ahead.follow(attacker._checkpoint.worklist, attacker._checkpoint.worklist_candidates)
        try:
            original(looping)
        except BaseException:
            attacker.attack_log_manager.flush()
            raise


def _worklist(attacker: Attacker, *args: Any) -> tuple[deque[int], deque[int]]:
    """Draw the rows to attack and the spare ones. A checkpoint fails if more rows were asked for than there are."""
    worklist, spare = attacker._get_worklist(*args)
    if attacker.attack_args.checkpoint_interval and attacker.attack_args.num_examples:
        attacker.attack_args.num_examples = len(worklist)
    return worklist, spare


def _is_ours(attacker: Attacker) -> bool:
    return isinstance(attacker, CommandAttacker) or uses_our_search(attacker.attack)


def _prepare_logs(attacker: Attacker) -> None:
    manager = attacker.attack_log_manager
    if not attacker._checkpoint:
        manager.results = []  # A notebook cell that is run again must not count its rows twice.
    prepare_loggers(manager.loggers, assets_of(attacker.attack), resumed=bool(attacker._checkpoint))
    manager.metrics = {**diagnostics.SUMMARY_ROWS, **manager.metrics}


class _LookAhead:
    """Takes the attack's place in `Attacker`'s loop, which asks for one row at a time, so that rows can share batches.

    It knows which rows will be asked for: every entry of the worklist, and then spare rows in their order.
    """

    def __init__(self, attacker: Attacker) -> None:
        processes = attacker.processes if isinstance(attacker, CommandAttacker) else ALONE
        self._runner = Runner(attacker.attack, seed=attacker.attack_args.random_seed, processes=processes)
        self._dataset = attacker.dataset
        self._args = attacker.attack_args
        self._spare: deque[int] = deque()
        self._logs = [log for log in attacker.attack_log_manager.loggers if isinstance(log, JsonlLogger)]
        self._records: Generator[Record, None, None] | None = None
        self._calls = 0

    def follow(self, worklist: deque[int], spare: deque[int]) -> tuple[deque[int], deque[int]]:
        """Take note of the loop's two lists of rows, and hand them back."""
        diagnostics.announce_columns(self._runner.attack, self._dataset)
        if uses_our_search(self._runner.attack):
            diagnostics.warn_about_sample(self._dataset, list(worklist))
        self._spare = spare
        self._records = self._runner.records(
            self._dataset, [*worklist, *spare], wanted=lambda: self._calls + len(worklist), left_over=self._log
        )
        return worklist, spare

    def attack(self, _example: AttackedText, _label: Any) -> AttackResult:
        """Return the result of the next row, which is the one that the loop has passed."""
        assert self._records is not None
        self._calls += 1
        record = next(self._records)
        self._log(record)
        if self._args.checkpoint_interval and self._args.attack_n and record.outcome == "skipped" and not self._spare:
            self._args.num_examples -= 1  # No row takes its place, and a checkpoint checks the count.
        return result_of(record)

    def close(self) -> None:
        """Stop the runner. After an interruption, that logs the rows which had finished behind a slower one."""
        if self._records is not None:
            self._records.close()

    def cuda_(self) -> None:
        """Leave the user's model where it is. The loop calls this, where there is a GPU, to move it there."""
        network = self._runner.attack.goal_function.model.model
        devices = {weight.device.type for weight in network.parameters()} if isinstance(network, Module) else set()
        if devices == {"cpu"} and torch.device(utils.device).type != "cpu":
            logger.warning(
                'The model is attacked where it is, on the CPU. To use the GPU, call model.to("cuda") first.'
            )

    def _log(self, record: Record) -> None:
        for log in self._logs:
            log.write(record)

    def __str__(self) -> str:
        return visible(str(self._runner.attack))
