"""Rows under our own search, which the engine runs together so that they share batches."""

import copy
import random
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset
from textattack.shared import AttackedText

from textattack_a2t.bridge import results
from textattack_a2t.bridge.foreign import ForeignGoal
from textattack_a2t.bridge.plans import compiled, swaps_of
from textattack_a2t.bridge.records import Answer, Ending, Record, Swap
from textattack_a2t.bridge.seeding import seeded
from textattack_a2t.bridge.span_text import edits_in_whole, finished_text, source_of
from textattack_a2t.data.dataset import source_index
from textattack_a2t.engine.candidates import Candidate, Row, plain_label
from textattack_a2t.engine.goals import Relabelling
from textattack_a2t.engine.plan import Plan
from textattack_a2t.engine.runtime import weight_of
from textattack_a2t.engine.scheduler import Job, Scheduler, Steps
from textattack_a2t.engine.session import Scored, Session
from textattack_a2t.engine.text import Columns, Text, spliced
from textattack_a2t.errors import A2TError


class Example(NamedTuple):
    """A row to attack."""

    columns: OrderedDict[str, str]
    label: Any
    notes: Mapping[str, object]  # TextAttack's `attack_attrs`, such as the labels' names.
    position: int = 0  # In the user's data.
    title: str = "The text"  # For error messages.


def example_at(dataset: Dataset, index: int) -> Example:
    """Read a row of a data set, and refuse one that lacks a text."""
    columns, label = dataset[index]
    position = source_index(dataset, index)
    title = f"The row at index {position}"
    for name, value in columns.items():
        if not isinstance(value, str):
            raise A2TError(f"{title} has {value!r} for its {name!r}. Give it a text, or leave it out.")
    notes = {} if dataset.label_names is None else {"label_names": dataset.label_names}
    return Example(columns, label, notes, position, title)


def attack_together(
    attack: Attack, examples: Iterable[Example], wanted: Callable[[], int] | None = None, seed: int | None = None
) -> Scheduler[Record]:
    """Yield the examples' records in order.

    Args:
        wanted: Says how many examples, from the first, may be started.
        seed: Gives each row random numbers of its own, if one of TextAttack's transformations draws any.
    """
    plan = compiled(attack)
    stock_words = attack.search_method.stock_conventions
    draws = not all(swap.deterministic for swap in swaps_of(attack))

    def job(example: Example) -> Job:
        steps = _attacked(plan, example, stock_words)
        if draws and seed is not None:
            steps = _seeded_steps(steps, seed + example.position)
        return Job(steps, weight_of(example.columns.values()))

    return Scheduler(map(job, examples), capacity=plan.victim.runtime.capacity, wanted=wanted)


def attack_text(attack: Attack, text: AttackedText, label: Any) -> AttackResult:
    """Attack one text with our search, and return TextAttack's result."""
    [record] = attack_together(attack, [Example(text._text_input, label, text.attack_attrs)])
    return results.result_of(record)


def _attacked(plan: Plan, example: Example, stock_words: bool) -> Steps[Record]:
    """Search one row. With `stock_words` it is split as TextAttack splits it, and not cut to what the model reads."""
    names = list(example.columns)
    whole = tuple(example.columns.values())
    text = source_of(AttackedText(example.columns)) if stock_words else Text.split(plan.victim.clip(whole))
    session = Session(plan, Row(text, names, plain_label(example.label), example.title, example.notes, whole=whole))
    outcome, best = yield from session.run()
    edits = edits_in_whole(best.candidate, whole)
    record = Record(
        index=example.position,
        outcome=outcome,
        label=session.row.label,
        original=dict(example.columns),
        perturbed=dict(zip(names, spliced(whole, edits), strict=True)),
        swaps=tuple(
            Swap(names[e.column], e.start, e.end, whole[e.column][e.start : e.end], e.new, e.kind) for e in edits
        ),
        queries=session.queries,
        screens=session.screens,
        original_output=0,
        perturbed_output=0,
        words_tried=len(session.offers),
        words_with_candidates=sum(session.offers.values()),
        repeats=session.repeats,
    )
    if isinstance(session.goal, ForeignGoal):
        return results.record_of(record.index, _foreign_result(session.goal, best, record, whole))
    before = Answer(*session.goal.answer(session.start.logits))
    after = Answer(*session.goal.answer(best.logits))
    ending = Ending(_without_history(best.candidate), before, after, isinstance(session.goal, Relabelling))
    return replace(record, original_output=before.output, perturbed_output=after.output, detail=ending)


def _seeded_steps(steps: Steps[Record], seed: int) -> Steps[Record]:
    """Seed each step of a search, so that what it draws does not depend on the rows whose steps come between."""
    seeds = random.Random(seed)
    answer = None
    while True:
        try:
            with seeded(seeds.getrandbits(32)):
                request = steps.send(answer)
        except StopIteration as stop:
            return stop.value
        answer = yield request


def _without_history(candidate: Candidate) -> Candidate:
    """Copy a candidate without the texts that led to it, which a record would keep in memory."""
    parent = Candidate(candidate.row) if candidate.parent else None
    alone = Candidate(candidate.row, candidate.edits, candidate.new, parent)
    alone.similarity = candidate.similarity
    return alone


def _foreign_result(goal: ForeignGoal, best: Scored, record: Record, whole: Columns) -> AttackResult:
    """Make TextAttack's result from those that someone else's goal function gave."""
    before = copy.copy(goal.initial)
    before.attacked_text = finished_text(Candidate(goal.row), whole)
    if record.outcome == "skipped":
        return results.SkippedAttackResult(before)
    after = copy.copy(goal.results[best.candidate] if best.candidate.edits else goal.initial)
    after.attacked_text = finished_text(best.candidate, whole)
    after.num_queries = record.queries
    cls = results.MaximizedAttackResult if goal.maximizing else results.BY_OUTCOME[record.outcome]
    return results.with_counts(cls(before, after), record)
