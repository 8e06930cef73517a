"""One row under attack: the engine's search steps, carried out by an `Attack`'s components."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText

from textattack_a2t.components import results
from textattack_a2t.components.constraints import BatchedConstraint
from textattack_a2t.components.span_text import SpanText, columns_of, source_of
from textattack_a2t.components.swaps import MaskedLMSwap
from textattack_a2t.engine.gradients import Question
from textattack_a2t.engine.scheduler import Service, Steps, ask
from textattack_a2t.engine.search import Outcome, Scored, greedy_search
from textattack_a2t.engine.text import Text
from textattack_a2t.engine.victim import Victim
from textattack_a2t.errors import A2TError


def inherits(instance: Any, base: type, *methods: str) -> bool:
    """Whether an object still behaves as `base` does, so that a batched equivalent may stand in for it."""
    return isinstance(instance, base) and all(
        getattr(type(instance), name) is getattr(base, name) and name not in vars(instance) for name in methods
    )


class Row:
    """Our components are batched across rows. Every other one gets TextAttack's public call."""

    def __init__(self, attack: Attack, victim: Victim, text: AttackedText, label: Any, name: str, stock: bool) -> None:
        self._attack, self._victim, self._label, self._name, self._stock = attack, victim, label, name, stock
        self._given = text
        columns = columns_of(text)
        self._clipped = (not stock and victim.clip(columns)) or columns
        self._original = SpanText.unedited(source_of(text) if stock else Text.split(self._clipped), text)
        # A goal function holds one example's state. `copy.copy` would allocate it a large cache too.
        self._goal = object.__new__(type(attack.goal_function))
        vars(self._goal).update(vars(attack.goal_function), use_cache=False, num_queries=0)
        self._goal.initial_attacked_text, self._goal.ground_truth_output = self._original, label
        self._batched_goal = inherits(
            self._goal, ClassificationGoalFunction, "_call_model", "_call_model_uncached", "_process_model_outputs"
        )
        self._editable: tuple[SpanText | None, set[int]] = (None, set())
        self._predict: Service = victim.predict
        self.separable = True  # Whether each candidate so far has changed one word.
        self._words_tried = self._words_with_candidates = self._screens = 0

    def search(self) -> Steps[AttackResult]:
        yield from self._prepare([self._original], self._victim.predict)
        initial, _ = self._goal.init_attack_example(self._original, self._label)
        if initial.goal_status == Status.SKIPPED:
            self._finish(initial, initial)
            return results.SkippedAttackResult(initial)
        outcome, best = yield from self._solve(_scored(initial))
        final = best.candidate
        self._finish(initial, final)
        maximized = final.goal_status == Status.MAXIMIZING
        result = (results.MaximizedAttackResult if maximized else results.BY_OUTCOME[outcome])(initial, final)
        result.words_tried, result.words_with_candidates = self._words_tried, self._words_with_candidates
        result.screens = self._screens
        return result

    def _solve(self, original: Scored) -> Steps[tuple[Outcome, Scored]]:
        return greedy_search(self, original, leaders_only=self._stock)

    def rank(self) -> Steps[list[int]]:
        if self._stock:
            indices, question = self._stock_question()
        else:
            tokens = self._victim.align(self._original.source)
            self._original.unread = frozenset(i for i, its_tokens in enumerate(tokens) if not its_tokens)
            indices = sorted(self.editable(self._original))
            label = int(self._label) if isinstance(self._label, Integral) else None
            question = Question(self._clipped, label, [tokens[i] for i in indices])
        if not indices:
            return []
        [scores] = yield from ask(self._victim.importance, [question])
        self._require_finite(scores, "gradients")
        return [index for _, index in sorted(zip(scores, indices, strict=True), key=lambda pair: -pair[0])]

    def propose(self, current: Scored, index: int) -> Steps[list[SpanText]]:
        text = current.candidate.attacked_text
        return self._proposed(text, [index] if index in self.editable(text) else [])

    def check(self, current: Scored, candidates: list[SpanText]) -> Steps[list[SpanText]]:
        return self._passing(self._attack.constraints, current.candidate.attacked_text, candidates)

    def score(self, candidates: Sequence[SpanText]) -> Steps[list[Scored]]:
        return self._scored(candidates, self._predict)

    def editable(self, text: SpanText) -> set[int]:
        if self._editable[0] is not text:
            self._editable = (text, set(self._attack.get_indices_to_order(text)[1]) - text.unread)
        return self._editable[1]

    def _proposed(self, text: SpanText, indices: Sequence[int]) -> Steps[list[SpanText]]:
        transformation, proposed = self._attack.transformation, []
        if inherits(transformation, MaskedLMSwap, "__call__", "_get_transformations"):
            for_each = yield from ask(transformation._propose, [(text, index) for index in indices])
        else:
            for_each = [transformation(text, indices_to_modify=[index]) for index in indices]
        for candidates in for_each:
            new = [candidate for candidate in candidates if candidate.tokenizer_input != text.tokenizer_input]
            self._words_tried += 1
            self._words_with_candidates += bool(new)
            proposed += new
        for candidate in proposed:
            candidate.attack_attrs.setdefault("last_transformation", transformation)
            self.separable &= len(candidate.attack_attrs.get("newly_modified_indices", ())) == 1
        return sorted(proposed, key=lambda candidate: candidate.text) if self._stock else proposed

    def _passing(self, constraints: Sequence[Any], parent: SpanText, texts: list[SpanText]) -> Steps[list[SpanText]]:
        for constraint in constraints:
            if not texts:
                break
            reference = self._original if constraint.compare_against_original else parent
            ours = inherits(constraint, BatchedConstraint, "call_many", "_check_constraint_many")
            if ours and constraint._worth_batching:
                verdicts = yield from ask(constraint._accept, [(text, reference) for text in texts])
                texts = [text for text, accepted in zip(texts, verdicts, strict=True) if accepted]
            else:
                texts = self._called(constraint, texts, reference)
        return texts

    def _called(self, constraint: Any, texts: list[SpanText], reference: SpanText) -> list[SpanText]:
        return constraint.call_many(texts, reference)

    def _outputs(self, predict: Service, rows: list[tuple[str, ...]]) -> Steps[list[Any]]:
        outputs = yield from ask(predict, rows)
        self._require_finite([float(output.sum()) for output in outputs], "outputs")
        return outputs

    def _scored(self, candidates: Sequence[SpanText], predict: Service) -> Steps[list[Scored]]:
        affordable = list(candidates[: int(min(len(candidates), self._goal.query_budget - self._goal.num_queries))])
        if not affordable:
            return []
        yield from self._prepare(affordable, predict)
        return [_scored(result) for result in self._goal.get_results(affordable)[0]]

    def _prepare(self, texts: list[SpanText], predict: Service) -> Steps[None]:
        """Fetch the victim's outputs in a shared batch, for the goal function to find when it calls the model."""
        if self._batched_goal:
            outputs = yield from self._outputs(predict, [columns_of(text) for text in texts])
            if not isinstance(self._label, Integral) or not 0 <= int(self._label) < len(outputs[0]):
                raise A2TError(
                    f"{self._name} has the label {self._label!r}, and the model's labels are 0 to "
                    f"{len(outputs[0]) - 1}. Correct the row, or leave it out."
                )
            self._goal._call_model = lambda _: outputs

    def _stock_question(self) -> tuple[list[int], Question]:
        """Stock cuts a single text after its last editable word, and matches tokens to words by their spelling."""
        indices = sorted(self.editable(self._original))
        text = self._given
        if indices and len(text.column_labels) == 1:
            text = AttackedText(text.text_of_first_n_words(indices[-1] + 1))
        tokens = text.align_with_model_tokens(self._goal.model)
        return indices, Question(columns_of(text), None, [tokens[i] or [] for i in indices])

    def _finish(self, initial: Any, final: Any) -> None:
        final.num_queries = self._goal.num_queries
        columns = columns_of(self._given)
        if columns == self._clipped:
            return
        # Give the results back the part of the text that the victim never reads.
        whole, edited = SpanText.unedited(Text.split(columns), self._given), final.attacked_text
        index_at = {whole.source.span(i)[:2]: i for i in range(whole.num_words)}
        changed = edited.attack_attrs["modified_indices"]
        initial.attacked_text = whole
        final.attacked_text = whole.swapped(
            {index_at[self._original.source.span(i)[:2]]: edited.words[i] for i in changed}
        )

    def _require_finite(self, values: Sequence[float], what: str) -> None:
        if not all(map(math.isfinite, values)):
            raise A2TError(
                f"{self._name}: the model's {what} are NaN or infinite. Check its weights, or run it in float32."
            )


def _scored(result: Any) -> Scored:
    similarity = float(result.attacked_text.attack_attrs.get("similarity_score", 0.0))
    return Scored(result, result.score, result.goal_status == Status.SUCCEEDED, similarity)
