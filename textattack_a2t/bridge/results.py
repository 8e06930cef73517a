"""TextAttack's results with two more outcomes, and a display in which users' text stays text.

TextAttack derives its logs' result types from these class names, and its checkpoints refer to them.
"""

import html
from typing import Any

from textattack import attack_results as stock
from textattack.goal_function_results import ClassificationGoalFunctionResult
from textattack.shared import AttackedText
from textattack.shared.utils import color_from_label, color_text

from textattack_a2t.bridge.span_text import columns_of, source_of
from textattack_a2t.engine.session import Outcome
from textattack_a2t.escapes import visible


def inert(text: str, color_method: str | None) -> str:
    if color_method == "html":
        return html.escape(visible(text))
    return visible(text) if color_method else text


class DecidedResult(ClassificationGoalFunctionResult):
    """An answer that a threshold gives, which need not be the likeliest class."""

    @property
    def _processed_output(self) -> tuple[str, str]:
        names = self.attacked_text.attack_attrs.get("label_names") or range(len(self.raw_output))
        held = [n for n, holds in enumerate(self.output) if holds] if isinstance(self.output, tuple) else [self.output]
        return ", ".join(str(names[n]) for n in held) or "no label", color_from_label(sum(held))

    def get_colored_output(self, color_method: str | None = None) -> str:
        answer, color = self._processed_output
        score = "" if isinstance(self.output, tuple) else f" (score {self.raw_output[1]:.3g})"
        return color_text(inert(answer, color_method) + score, color, color_method)


class _Display:
    """Stock's display guesses the language, which is slow and raises on a text without letters."""

    original_result: Any
    perturbed_result: Any
    words_tried = 0
    words_with_candidates = 0
    screens = 0  # Passes of the victim that are no queries.
    _verdict: tuple[str, str] | None = None  # Shown in place of the second answer, and its colour.

    def goal_function_result_str(self, color_method: str | None = None) -> str:
        before, after = self.original_result, self.perturbed_result
        first = before.get_colored_output(None), before.get_text_color_input()
        second = self._verdict or (after.get_colored_output(None), after.get_text_color_perturbed())
        return " --> ".join(
            color_text(inert(text, color_method), color, color_method) for text, color in (first, second)
        )

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "textattack_a2t.components.results"  # Where checkpoints look for it.

    def original_text(self, color_method: str | None = None) -> str:
        return _render(self.original_result.attacked_text, set(), "", color_method)

    def perturbed_text(self, color_method: str | None = None) -> str:
        return _render(self.perturbed_result.attacked_text, set(), "", color_method)

    def diff_color(self, color_method: str | None = None) -> tuple[str, str]:
        before, after = self.original_result, self.perturbed_result
        old, new = before.attacked_text, after.attacked_text
        places = zip(range(old.num_words), new.attack_attrs["original_index_map"], strict=False)
        kept = {i: j for i, j in places if 0 <= j < new.num_words and old.words[i] == new.words[j]}
        return (
            _render(old, set(range(old.num_words)) - {*kept}, before.get_text_color_input(), color_method),
            _render(new, set(range(new.num_words)) - {*kept.values()}, after.get_text_color_perturbed(), color_method),
        )


def _render(text: AttackedText, marked: set[int], color: str, method: str | None) -> str:
    lines = []
    spans = list(map(source_of(text).span, sorted(marked)))
    for number, (name, column) in enumerate(zip(text.column_labels, columns_of(text), strict=True)):
        line, position = "", 0
        for start, end in (span[1:] for span in spans if span[0] == number):
            line += inert(column[position:start], method) + color_text(inert(column[start:end], method), color, method)
            position = end
        line += inert(column[position:], method)
        label = color_text(inert(name.capitalize(), method), ("bold", "underline"), method)
        lines.append(line if len(text.column_labels) == 1 else f"{label}: {line}")
    return "\n".join(lines)


class SuccessfulAttackResult(_Display, stock.SuccessfulAttackResult):
    pass


class MaximizedAttackResult(_Display, stock.MaximizedAttackResult):
    pass


class SkippedAttackResult(_Display, stock.SkippedAttackResult):
    _verdict = ("[SKIPPED]", "gray")


class FailedAttackResult(_Display, stock.FailedAttackResult):
    _verdict = ("[FAILED]", "red")


class OutOfBudgetAttackResult(FailedAttackResult):
    """The queries ran out while candidates were left."""

    _verdict = ("[OUT OF BUDGET]", "red")


class NotAttackableAttackResult(FailedAttackResult):
    """The model is right, and no editable word has a candidate."""

    _verdict = ("[NOT ATTACKABLE]", "red")


BY_OUTCOME: dict[Outcome, Any] = {
    "succeeded": SuccessfulAttackResult,
    "failed": FailedAttackResult,
    "out_of_budget": OutOfBudgetAttackResult,
    "not_attackable": NotAttackableAttackResult,
}


def displayable(result: stock.AttackResult, query_budget: float) -> stock.AttackResult:
    """Give a stock result our display, and say whether it ran out of queries."""
    before, after = result.original_result, result.perturbed_result
    if isinstance(result, _Display):
        return result
    if isinstance(result, stock.SkippedAttackResult):
        return SkippedAttackResult(before)
    maximized = isinstance(result, stock.MaximizedAttackResult)
    return (MaximizedAttackResult if maximized else BY_OUTCOME[outcome_of(result, query_budget)])(before, after)


def outcome_of(result: stock.AttackResult, query_budget: float = float("inf")) -> Outcome:
    """For any attack's result. A stock search does not say why it stopped, so its budget is needed."""
    if isinstance(result, stock.SkippedAttackResult):
        return "skipped"
    if not isinstance(result, stock.FailedAttackResult):
        return "succeeded"
    if isinstance(result, _Display):
        return next(outcome for outcome, cls in BY_OUTCOME.items() if type(result) is cls)
    return "out_of_budget" if result.num_queries >= query_budget else "failed"
