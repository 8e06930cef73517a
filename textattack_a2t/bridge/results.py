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
from textattack_a2t.escapes import revealed, visible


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
    repeats = 0  # Texts that needed none.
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
        return _render(self.original_result.attacked_text, [], "", color_method)

    def perturbed_text(self, color_method: str | None = None) -> str:
        return _render(self.perturbed_result.attacked_text, [], "", color_method)

    def diff_color(self, color_method: str | None = None) -> tuple[str, str]:
        before, after = self.original_result, self.perturbed_result
        old, new = before.attacked_text, after.attacked_text
        if (edits := new.attack_attrs.get("edits")) is not None:  # Spans of the original, so both are made from it.
            base, olds = old, [(c, start, end, columns_of(old)[c][start:end]) for c, start, end, _, _ in edits]
            news = [(*was[:3], revealed(was[3], *edit[3:])) for was, edit in zip(olds, edits, strict=True)]
        else:
            places = zip(range(old.num_words), new.attack_attrs["original_index_map"], strict=False)
            kept = {i: j for i, j in places if 0 <= j < new.num_words and old.words[i] == new.words[j]}
            base, olds, news = new, _words_but(old, {*kept}), _words_but(new, {*kept.values()})
            news = [(*mark[:3], revealed("".join(was[3] for was in olds), mark[3], None)) for mark in news]
        return (
            _render(old, olds, before.get_text_color_input(), color_method),
            _render(base, news, after.get_text_color_perturbed(), color_method),
        )


Mark = tuple[int, int, int, str]  # A column, a span of it, and what is shown there.


def _words_but(text: AttackedText, kept: set[int]) -> list[Mark]:
    source = source_of(text)
    return [(*source.span(index), word) for index, word in enumerate(source.words) if index not in kept]


def _render(text: AttackedText, marks: list[Mark], color: str, method: str | None) -> str:
    lines = []
    for number, (name, column) in enumerate(zip(text.column_labels, columns_of(text), strict=True)):
        line, position = "", 0
        for start, end, shown in (mark[1:] for mark in marks if mark[0] == number and (mark[3] or mark[1] < mark[2])):
            line += inert(column[position:start], method) + color_text(inert(shown, method), color, method)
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
