"""One row under a search method that is not ours, such that no text can trip it or its display."""

from textattack import Attack
from textattack.attack_results import AttackResult
from textattack.goal_function_results import GoalFunctionResultStatus as Status
from textattack.goal_functions import ClassificationGoalFunction
from textattack.shared import AttackedText

from textattack_a2t.bridge import results
from textattack_a2t.bridge.span_text import SpanText, columns_of
from textattack_a2t.engine.candidates import Candidate, Row
from textattack_a2t.engine.text import Text, has_letter
from textattack_a2t.errors import A2TError

TRIPPED = (ValueError, IndexError, AssertionError)


def attack_row(attack: Attack, text: AttackedText, label: object) -> AttackResult:
    """Words are split as TextAttack splits them, and as we do only where that fails."""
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
    if not any(has_letter(text.words[index]) for index in attack.get_indices_to_order(text)[1]):
        initial, _ = goal.init_attack_example(text, label)
        if initial.goal_status == Status.SKIPPED:
            return results.SkippedAttackResult(initial)
        return results.NotAttackableAttackResult(initial, initial)
    return results.displayable(attack.attack(text, label), goal.query_budget)
