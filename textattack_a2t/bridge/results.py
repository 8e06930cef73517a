"""Our subclasses of TextAttack's attack results, and conversions between a result and a `Record`.

The subclasses add two outcomes, out of budget and not attackable, and escape the user's text when they display it.
"Stock" means TextAttack's own code. Do not rename the classes: TextAttack's logs take a result's type from the class
name, and its checkpoints store that name.
"""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
from textattack import attack_results as stock
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.shared import AttackedText
from textattack.shared.utils import color_from_label, color_text

from textattack_a2t.bridge.diffs import Swap, exact_swaps
from textattack_a2t.bridge.records import Ending, Outcome, Record
from textattack_a2t.bridge.span_text import finished_text, named_columns, source_of
from textattack_a2t.engine.candidates import Candidate, plain_label
from textattack_a2t.escapes import revealed, visible


def inert(text: str, color_method: str | None) -> str:
    """Escape a user's text so that it cannot act as HTML or as terminal control codes.

    `color_method` is TextAttack's name for the kind of output. With None, the text is returned unchanged.
    """
    if color_method == "html":
        return html.escape(visible(text))
    return visible(text) if color_method else text


class DecidedResult(ClassificationGoalFunctionResult):
    """The model's answer to one text, where a threshold decides the answer and not the likeliest class."""

    @property
    def _processed_output(self) -> tuple[str, str]:
        """Return the names of the predicted labels, joined by commas, and the colour to show them in."""
        names = self.attacked_text.attack_attrs.get("label_names") or range(len(self.raw_output))
        if isinstance(self.output, tuple):
            fired = [number for number, fires in enumerate(self.output) if fires]
        else:
            fired = [self.output]
        return ", ".join(str(names[number]) for number in fired) or "no label", color_from_label(sum(fired))

    def get_colored_output(self, color_method: str | None = None) -> str:
        """Return the predicted labels in colour. Under `--evade`, add the model's score for the text being harmful."""
        answer, color = self._processed_output
        score = "" if isinstance(self.output, tuple) else f" (score {self.raw_output[1]:.3g})"
        return color_text(inert(answer, color_method) + score, color, color_method)


class OurResult:
    """A mixin that adds our search's counts to a TextAttack result, and replaces how the result is displayed.

    TextAttack's display guesses the text's language, which is slow and fails on a text without letters.
    """

    original_result: Any
    perturbed_result: Any
    outcome: Outcome
    words_tried = 0
    words_with_candidates = 0
    screens = 0  # Approximate passes of the model, which do not count as queries.
    repeats = 0  # Texts that came up again, and so needed no query.
    _verdict: tuple[str, str] | None = None  # A text and its colour, shown in place of the answer after the attack.

    def goal_function_result_str(self, color_method: str | None = None) -> str:
        """Show the model's answer before and after the attack."""
        before = self.original_result
        after = self.perturbed_result
        first = before.get_colored_output(None), before.get_text_color_input()
        second = self._verdict or (after.get_colored_output(None), after.get_text_color_perturbed())
        return " --> ".join(
            color_text(inert(text, color_method), color, color_method) for text, color in (first, second)
        )

    def original_text(self, color_method: str | None = None) -> str:
        """Show the text before the attack."""
        return _render(self.original_result.attacked_text, [], "", color_method)

    def perturbed_text(self, color_method: str | None = None) -> str:
        """Show the text after the attack."""
        return _render(self.perturbed_result.attacked_text, [], "", color_method)

    def diff_color(self, color_method: str | None = None) -> tuple[str, str]:
        """Show both texts, with what was edited marked."""
        before = self.original_result.attacked_text
        after = self.perturbed_result.attacked_text
        swaps = exact_swaps(named_columns(before), named_columns(after), _swaps_between(before, after))
        olds = [swap._replace(new=swap.old) for swap in swaps]
        news = [swap._replace(new=revealed(swap.old, swap.new, swap.kind)) for swap in swaps]
        return (
            _render(before, olds, self.original_result.get_text_color_input(), color_method),
            _render(before, news, self.perturbed_result.get_text_color_perturbed(), color_method),
        )


class SuccessfulAttackResult(OurResult, stock.SuccessfulAttackResult):
    """The edited text fools the model."""

    outcome = "succeeded"


class MaximizedAttackResult(OurResult, stock.MaximizedAttackResult):
    """The best text found for a goal that maximizes a score, and so has no point at which it succeeds."""

    outcome = "succeeded"


class SkippedAttackResult(OurResult, stock.SkippedAttackResult):
    """The model was wrong already."""

    outcome = "skipped"
    _verdict = ("[SKIPPED]", "gray")


class FailedAttackResult(OurResult, stock.FailedAttackResult):
    """No candidate fools the model."""

    outcome: Outcome = "failed"
    _verdict = ("[FAILED]", "red")


class OutOfBudgetAttackResult(FailedAttackResult):
    """The queries ran out while candidates were left."""

    outcome = "out_of_budget"
    _verdict = ("[OUT OF BUDGET]", "red")


class NotAttackableAttackResult(FailedAttackResult):
    """The model is right, and no editable word has a candidate."""

    outcome = "not_attackable"
    _verdict = ("[NOT ATTACKABLE]", "red")


BY_OUTCOME: dict[Outcome, Any] = {
    cls.outcome: cls
    for cls in (SuccessfulAttackResult, FailedAttackResult, OutOfBudgetAttackResult, NotAttackableAttackResult)
}


def outcome_of(result: stock.AttackResult, query_budget: float = float("inf")) -> Outcome:
    """Return the outcome of any attack's result.

    A stock search does not record why it stopped. Its failure counts as out of budget if it used all `query_budget`.
    """
    if isinstance(result, OurResult):
        return result.outcome
    if isinstance(result, stock.SkippedAttackResult):
        return "skipped"
    if not isinstance(result, stock.FailedAttackResult):
        return "succeeded"
    return "out_of_budget" if result.num_queries >= query_budget else "failed"


def displayable(result: stock.AttackResult, query_budget: float) -> stock.AttackResult:
    """Convert a stock result to our matching class. A failure that used all `query_budget` becomes out of budget."""
    if isinstance(result, OurResult):
        return result
    if isinstance(result, stock.SkippedAttackResult):
        return SkippedAttackResult(result.original_result)
    if isinstance(result, stock.MaximizedAttackResult):
        return MaximizedAttackResult(result.original_result, result.perturbed_result)
    return BY_OUTCOME[outcome_of(result, query_budget)](result.original_result, result.perturbed_result)


def record_of(index: int, result: stock.AttackResult, query_budget: float = float("inf")) -> Record:
    """Make the record of a result from a stock search or a checkpoint. `index` is its row in the user's data."""
    before = result.original_result
    after = result.perturbed_result
    counts = result if isinstance(result, OurResult) else OurResult()
    return Record(
        index=index,
        outcome=outcome_of(result, query_budget),
        label=plain_label(before.ground_truth_output),
        original=named_columns(before.attacked_text),
        perturbed=named_columns(after.attacked_text),
        swaps=tuple(_swaps_between(before.attacked_text, after.attacked_text)),
        queries=result.num_queries,
        screens=counts.screens,
        original_output=plain_label(before.output),
        perturbed_output=plain_label(after.output),
        words_tried=counts.words_tried,
        words_with_candidates=counts.words_with_candidates,
        repeats=counts.repeats,
        detail=result,
    )


def result_of(record: Record) -> stock.AttackResult:
    """Return a record as a TextAttack result.

    This needs `record.detail`, which a record read from a file lacks. It holds either a finished result, which is
    returned as it is, or the `Ending` of our own search, from which a result is built.
    """
    ending = record.detail
    if ending is None:
        raise ValueError("A record that was read from a file lacks the scores that TextAttack's result needs.")
    if not isinstance(ending, Ending):
        return ending
    whole = tuple(record.original.values())
    cls = DecidedResult if ending.thresholded else ClassificationGoalFunctionResult

    def goal_result(candidate: Candidate, answer: Any, status: int, queries: int) -> Any:
        text = finished_text(candidate, whole)
        return cls(
            text, answer.probabilities.astype(np.float32), answer.output, status, answer.score, queries, record.label
        )

    original = Candidate(ending.candidate.row)
    if record.outcome == "skipped":
        return SkippedAttackResult(goal_result(original, ending.before, Status.SKIPPED, 1))
    before = goal_result(original, ending.before, Status.SEARCHING, 1)
    status = Status.SUCCEEDED if record.succeeded else Status.SEARCHING
    result = BY_OUTCOME[record.outcome](before, goal_result(ending.candidate, ending.after, status, record.queries))
    return with_counts(result, record)


def with_counts(result: Any, record: Record) -> stock.AttackResult:
    """Copy the search's counts from a record to its result, and return the result.

    TextAttack's summary and checkpoints see only results, so the counts must be stored there.
    """
    result.words_tried = record.words_tried
    result.words_with_candidates = record.words_with_candidates
    result.screens = record.screens
    result.repeats = record.repeats
    return result


def _swaps_between(before: AttackedText, after: AttackedText) -> list[Swap]:
    """List the edits from `before` to `after`.

    Our search records its edits in the text's attributes. For a stock attack, find the changed and deleted words.
    """
    edits = after.attack_attrs.get("edits")
    if edits is None:
        source = source_of(before)
        moved_to = after.attack_attrs["original_index_map"][: before.num_words]
        words = [after.words[index] if 0 <= index < after.num_words else "" for index in moved_to]
        edits = [(*source.span(index), word, None) for index, word in enumerate(words) if word != before.words[index]]
    names = before.column_labels
    texts = named_columns(before)
    return [
        Swap(names[column], start, end, texts[names[column]][start:end], new, kind)
        for column, start, end, new, kind in edits
    ]


def _render(text: AttackedText, marks: Sequence[Swap], color: str, method: str | None) -> str:
    """Show a text with each mark's `new` in colour in its place. A pair has a line for each column."""
    lines = []
    for name, column in named_columns(text).items():
        line = ""
        position = 0
        for mark in marks:
            if mark.column == name and (mark.new or mark.old):
                line += inert(column[position : mark.start], method)
                line += color_text(inert(mark.new, method), color, method)
                position = mark.end
        line += inert(column[position:], method)
        if len(text.column_labels) > 1:
            heading = color_text(inert(name.capitalize(), method), ("bold", "underline"), method)
            line = f"{heading}: {line}"
        lines.append(line)
    return "\n".join(lines)
