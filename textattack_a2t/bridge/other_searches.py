"""One row under a search method that is not ours, such that no text can trip it or its display."""

import copy
import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText

from textattack_a2t.bridge import results
from textattack_a2t.bridge.adapters import GoalAdapter, logits_for_search, part_of
from textattack_a2t.bridge.our_search import Example
from textattack_a2t.bridge.plans import own_goal
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.span_text import SpanText, columns_of
from textattack_a2t.engine.candidates import Candidate, Row, plain_label
from textattack_a2t.engine.checks.length import ShortEnough
from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.engine.scheduler import now
from textattack_a2t.engine.text import Text, has_letter
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.models.victims import attacking
from textattack_a2t.overrides import replaced

TRIPPED = (ValueError, IndexError, AssertionError)  # What TextAttack's parts raise on a text that they cannot handle.


def attack_alone(attack: Attack, example: Example, victim: Victim | None, *, time_limit: float, lend: bool) -> Record:
    """Attack one row, for at most about `time_limit` seconds.

    Args:
        victim: The model as the engine asks it, if it is a classifier.
        lend: Have the victim answer the search's queries in our batches. The search then sees only the part of the text
            that the model reads, since a stock one takes time with the square of a text's length, read or not.
    """
    goal = attack.goal_function
    whole = tuple(example.columns.values())
    read = victim.clip(whole) if victim and lend and not _limits_length(attack) else whole
    text = AttackedText(OrderedDict(zip(example.columns, read, strict=True)), dict(example.notes))
    with ExitStack() as stack:
        stack.enter_context(keeping_settings(getattr(goal.model, "tokenizer", None)))
        deadline = stack.enter_context(_deadline(attack, time_limit))
        stack.enter_context(attacking(goal.model, read))
        if victim and lend and not isinstance(goal, GoalAdapter):  # Our own goal asks the victim already.
            stack.enter_context(replaced(goal, "_call_model_uncached", partial(_probabilities, victim, text)))
        result = _attack_any_text(attack, text, example.label)
    if victim and not _holds_when_asked_again(attack, victim, result):
        result = results.FailedAttackResult(result.original_result, _unedited(result))
    record = results.record_of(example.position, result, goal.query_budget)
    if deadline.passed and record.outcome == "failed":
        record = replace(record, outcome="out_of_time")
    if read == whole:
        return record
    unread = [column[len(start) :] for column, start in zip(whole, read, strict=True)]
    perturbed = {name: start + rest for (name, start), rest in zip(record.perturbed.items(), unread, strict=True)}
    return replace(record, original=dict(example.columns), perturbed=perturbed)


def _attack_any_text(attack: Attack, text: AttackedText, label: object) -> AttackResult:
    """Attack a text with its words split as TextAttack splits them or, where that fails, as we do."""
    if not isinstance(attack.goal_function, ClassificationGoalFunction):
        return attack.attack(text, label)
    if AttackedText.SPLIT_TOKEN not in text.text:  # TextAttack would drop whatever follows it.
        try:
            return _attack(attack, text, label)
        except A2TError:
            raise
        except TRIPPED:
            attack.clear_cache()
    row = Row(Text.split(columns_of(text)), text.column_labels, notes=text.attack_attrs)
    return _attack(attack, SpanText.of(Candidate(row)), label)


def _attack(attack: Attack, text: AttackedText, label: object) -> AttackResult:
    goal = attack.goal_function
    _, editable = attack.get_indices_to_order(text)
    if any(has_letter(text.words[index]) for index in editable):
        return results.displayable(attack.attack(text, label), goal.query_budget)
    initial, _ = goal.init_attack_example(text, label)
    if initial.goal_status == Status.SKIPPED:
        return results.SkippedAttackResult(initial)
    return results.NotAttackableAttackResult(initial, initial)


def _limits_length(attack: Attack) -> bool:
    """Tell whether a constraint counts a text's characters, and so must see all of them."""
    return any(isinstance(part_of(constraint), ShortEnough) for constraint in attack.constraints)


def _holds_when_asked_again(attack: Attack, victim: Victim, result: AttackResult) -> bool:
    """Tell whether a success fools the model each time. Only a model whose answers may vary is asked again."""
    make_goal = own_goal(attack.goal_function)
    if not victim.confirmations or not make_goal or results.outcome_of(result) != "succeeded":
        return True
    found = result.perturbed_result
    logits = now(victim.predict_again([columns_of(found.attacked_text)] * victim.confirmations))
    goal = make_goal(Row(Text.split([""]), ["text"], plain_label(found.ground_truth_output)))
    return bool(np.isfinite(logits).all() and goal.reached(logits).all())


def _unedited(result: AttackResult) -> Any:
    """Return the goal's result for the original text, with the queries that the whole search took."""
    original = copy.copy(result.original_result)
    original.num_queries = result.num_queries
    return original


def _probabilities(victim: Victim, original: AttackedText, texts: list[AttackedText]) -> Sequence[torch.Tensor]:
    """Answer a goal function's queries in length-sorted batches, without needless padding."""
    if not texts:
        return []
    logits = logits_for_search(victim, texts, original)
    return list(torch.from_numpy(logits).float().softmax(1))  # Rounded as stock rounds them, since that decides ties.


class _Deadline:
    """Passes on a search's queries. Once time is up it says that they ran out, so the search returns its best."""

    def __init__(self, query: Any, seconds: float) -> None:
        self._query = query
        self._moment = time.perf_counter() + seconds
        self.passed = False

    def __call__(self, *args: Any, **options: Any) -> tuple[Any, bool]:
        if self.passed:
            return [], True
        answers, out_of_queries = self._query(*args, **options)
        self.passed = time.perf_counter() > self._moment
        return answers, out_of_queries or self.passed


@contextmanager
def _deadline(attack: Attack, seconds: float) -> Iterator[_Deadline]:
    deadline = _Deadline(attack.search_method.get_goal_results, seconds)
    with replaced(attack.search_method, "get_goal_results", deadline):
        yield deadline
