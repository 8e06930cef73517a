"""Running any `Attack` over rows, in the engine if its search method is ours, and its results as TextAttack's."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.shared import AttackedText

from textattack_a2t.bridge import results
from textattack_a2t.bridge.foreign import ForeignGoal
from textattack_a2t.bridge.other_searches import attack_row
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.bridge.span_text import SpanText, source_of
from textattack_a2t.engine.candidates import Candidate, Row, plain_label
from textattack_a2t.engine.goals import Relabelling
from textattack_a2t.engine.plan import Plan
from textattack_a2t.engine.runtime import weight_of
from textattack_a2t.engine.scheduler import Job, Scheduler, Steps
from textattack_a2t.engine.session import Scored, Session
from textattack_a2t.engine.text import BACK, Text
from textattack_a2t.errors import A2TError
from textattack_a2t.overrides import behaves_as


class Example(NamedTuple):
    columns: Any  # Name → text, in an OrderedDict.
    label: Any
    notes: Mapping[str, object]
    title: str = "The text"  # For error messages.


def uses_our_search(attack: Attack) -> bool:
    """A subclass that overrides these methods expects them to be called for every row."""
    face = next((cls for cls in type(attack.search_method).__mro__ if "_runs_in_engine" in vars(cls)), None)
    ours = face is not None and behaves_as(attack.search_method, face, "__call__", "perform_search")
    return ours and behaves_as(attack, Attack, "attack", "_attack", "get_transformations", "filter_transformations")


def attack_rows(
    attack: Attack, dataset: Dataset, indices: Iterable[int], wanted: Callable[[], int] | None = None
) -> Iterator[AttackResult]:
    """Results in the order of `indices`. No more than the first `wanted()` rows are started ahead of time."""
    examples = (_example(dataset, index) for index in indices)
    if uses_our_search(attack):
        return in_engine(attack, examples, wanted)
    return (attack_row(attack, AttackedText(one.columns, dict(one.notes)), one.label) for one in examples)


def in_engine(
    attack: Attack, examples: Iterable[Example], wanted: Callable[[], int] | None = None
) -> Scheduler[AttackResult]:
    plan, stock = compiled(attack), attack.search_method.stock_conventions
    jobs = (Job(_attacked(plan, example, stock), weight_of(example.columns.values())) for example in examples)
    return Scheduler(jobs, capacity=plan.victim.runtime.capacity, wanted=wanted)


def attack_text(attack: Attack, text: AttackedText, label: Any) -> AttackResult:
    return next(in_engine(attack, [Example(text._text_input, label, text.attack_attrs)]))


def row_index(dataset: Dataset, index: int) -> int:
    """A row's place in the user's file, from 0, which differs from `index` if rows were left out."""
    return dataset.source_index(index) if hasattr(dataset, "source_index") else index


def searched_by(search: Any, like: Attack) -> Attack:
    constraints = like.pre_transformation_constraints + like.constraints
    return Attack(like.goal_function, constraints, like.transformation, search)


def _example(dataset: Dataset, index: int) -> Example:
    columns, label = dataset[index]
    title = f"The row at index {row_index(dataset, index)}"
    if missing := [column for column, value in columns.items() if not isinstance(value, str)]:
        raise A2TError(f"{title} has {columns[missing[0]]!r} for its {missing[0]!r}. Give it a text, or leave it out.")
    return Example(columns, label, {} if dataset.label_names is None else {"label_names": dataset.label_names}, title)


def _attacked(plan: Plan, example: Example, stock: bool) -> Steps[AttackResult]:
    whole = tuple(example.columns.values())
    text = source_of(AttackedText(example.columns)) if stock else Text.split(plan.victim.clip(whole))
    session = Session(plan, Row(text, list(example.columns), plain_label(example.label), example.title, example.notes))
    outcome, best = yield from session.run()
    before, after = (_goal_result(session, scored, whole) for scored in (session.start, best))
    if outcome == "skipped":
        before.goal_status = Status.SKIPPED
        return results.SkippedAttackResult(before)
    after.num_queries = session.queries
    result = (results.MaximizedAttackResult if session.goal.maximizing else results.BY_OUTCOME[outcome])(before, after)
    result.words_tried, result.words_with_candidates = len(session.offers), sum(session.offers.values())
    result.screens, result.repeats = session.screens, session.repeats
    return result


def _goal_result(session: Session, scored: Scored, whole: Sequence[str]) -> Any:
    row, candidate, goal = session.row, scored.candidate, session.goal
    if row.text.columns != whole:  # Give it back the part of the text that the victim never reads.
        ends = [len(column) for column in whole]
        edits = (
            e._replace(start=ends[e.column], end=ends[e.column]) if e.place == BACK else e for e in candidate.edits
        )
        candidate = Candidate(Row(Text.split(whole), row.names, notes=row.notes), tuple(edits))
    text = SpanText.of(candidate, history=False)
    text.attack_attrs["edits"] = [edit[:5] for edit in candidate.edits]
    if isinstance(goal, ForeignGoal):
        result = copy.copy(goal.results[scored.candidate] if scored.candidate.edits else goal.initial)
        result.attacked_text = text
        return result
    shares, output, score = goal.answer(scored.logits)
    status = Status.SUCCEEDED if scored.fools else Status.SEARCHING
    kind = results.DecidedResult if isinstance(goal, Relabelling) else ClassificationGoalFunctionResult
    return kind(text, shares.astype(np.float32), output, status, score, 1, row.label)
