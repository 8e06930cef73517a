"""Each model against the first, on the same rows, and the verdict of `comparison.rule` on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from textattack_a2t.comparison import rule
from textattack_a2t.comparison.statistics import (
    Difference,
    difference,
    relative_change,
    rows_to_narrow,
    rows_to_show,
    smallest_visible_difference,
)
from textattack_a2t.engine.candidates import Label
from textattack_a2t.evaluation.confidence import is_fair
from textattack_a2t.evaluation.results import Answers
from textattack_a2t.evaluation.sample import HARMLESS
from textattack_a2t.evaluation.summarising import Seeds, Summariser, domain_flagged, domain_right
from textattack_a2t.report.summary import ADDED_WORDS, AttackComparison, Comparison, SampleSize, ThreatComparison

_USUAL_DIFFERENCE = 0.1  # The difference that a sample should be able to show, where the gate sets no bar.
_SMALLEST_BAR = 0.01


def sample_size(rows: int, bar: float | None) -> SampleSize:
    """Judge whether so many rows can show a difference between two models. `bar` is the gate's, in points."""
    wanted = _USUAL_DIFFERENCE if bar is None else max(bar / 100, _SMALLEST_BAR)
    smallest = smallest_visible_difference(rows)
    return SampleSize(
        rows=rows,
        smallest_difference=smallest,
        wanted_difference=wanted,
        rows_needed=rows_to_show(wanted),
        is_enough=smallest <= wanted,
    )


@dataclass(frozen=True)
class Comparer:
    """Compares one model with the first."""

    summariser: Summariser
    first_name: str
    name: str
    allowance: float  # In points.
    rows_were_learnt: bool  # If the first model may have learnt the rows, they show nothing of a clean cost.

    @property
    def first(self) -> Seeds:
        """The first model's results."""
        return self.summariser.models[self.first_name]

    @property
    def other(self) -> Seeds:
        """The results of the model that is compared with it."""
        return self.summariser.models[self.name]

    def compare(self) -> Comparison:
        """Return the paired differences, and the rule's verdict."""
        first, other = self.first, self.other
        fair = self._fair_attacks()
        seen = self.summariser.trained_on[self.first_name] | self.summariser.trained_on[self.name]
        unseen = [attack for attack in fair if attack not in seen]

        # A model has an advantage under the attacks that it was trained on, so the verdict rests on the others.
        basis = unseen if self._worst_case(unseen) else fair
        without_overflow = self.summariser.overflow_may_hide(basis)
        gain = self._worst_case(basis, overflow=not without_overflow)
        harms = self._harms()
        outcome = rule.outcome_of(gain, harms, cost_is_known=not self.rows_were_learnt)
        overall = self._worst_case(fair)
        if overall and overall.significant and overall.value < 0:
            outcome = "trade-off" if gain and gain.significant and gain.value > 0 else "worse"

        domains = list(first.measured[0].clean.domains_right)
        return Comparison(
            outcome=outcome,
            harms=harms,
            gain=gain,
            gain_attacks=basis,
            gain_is_without_overflow=without_overflow,
            rows_needed=self._rows_needed(gain),
            clean_accuracy=self._clean_difference(first.right, other.right),
            worst_case_accuracy=overall,
            worst_case_without_overflow=(
                self._worst_case(fair, overflow=False) if self.summariser.overflow_may_hide(fair) else None
            ),
            compared_attacks=fair,
            unseen_worst_case_accuracy=self._worst_case(unseen),
            unseen_attacks=unseen,
            false_positive_rate=self._clean_difference(first.false_positives, other.false_positives),
            misspelt_false_positive_rate=self._clean_difference(
                first.of_clean(lambda clean: clean.misspelt_flagged),
                other.of_clean(lambda clean: clean.misspelt_flagged),
            ),
            threats={threat: self._under_threat(threat, fair) for threat in self.summariser.threats},
            attacks={attack: self._under_attack(attack, attack in fair) for attack in self.summariser.attacks},
            other_domains={one: difference(domain_right(first, one), domain_right(other, one)) for one in domains},
            other_false_positive_rates={
                one: difference(domain_flagged(first, one), domain_flagged(other, one)) for one in domains
            },
            aopc=difference(first.aopc, other.aopc),
        )

    def _fair_attacks(self) -> list[str]:
        """Return the attacks whose searches neither model's scores hinder."""
        cleans = [one.clean for one in (*self.first.measured, *self.other.measured)]
        attacks = self.summariser.attacks
        if self.summariser.is_quick:  # Those that follow a hindered attack met only the rows that it left.
            return list(takewhile(lambda name: is_fair(attacks[name], cleans), attacks))
        return [name for name in attacks if is_fair(attacks[name], cleans)]

    def _worst_case(self, attacks: Sequence[str], *, overflow: bool = True) -> Difference | None:
        """Compare the worst cases over some attacks. Return None if there are none, or others took rows from them."""
        are_the_earliest = set(attacks) == set(list(self.summariser.attacks)[: len(attacks)])
        if not attacks or (self.summariser.is_quick and not are_the_earliest):
            return None
        return difference(
            self.first.withstood(attacks, overflow=overflow), self.other.withstood(attacks, overflow=overflow)
        )

    def _clean_difference(self, first: np.ndarray, other: np.ndarray) -> Difference | None:
        """Compare the models on the sample's clean rows, unless the first may have learnt them."""
        return None if self.rows_were_learnt else difference(first, other)

    def _harms(self) -> list[rule.Harm]:
        """Return what the model does worse than the first on clean rows."""
        ignores_text = self.other.ignores_text
        if self.rows_were_learnt:
            return rule.find_harms(rule.CleanChanges(None, one_answer=ignores_text))
        sample = self.summariser.sample
        first_run = self.first.measured[0].run

        def answers_of(seeds: Seeds, *, as_served: bool) -> list[list[Label]]:
            each: list[Answers] = [
                one.clean.served_answers if as_served else one.clean.answers for one in seeds.measured
            ]
            return [
                sample.in_first_numbers(one.run, [*answers.sample, *answers.harmless])
                for one, answers in zip(seeds.measured, each, strict=True)
            ]

        changes = rule.clean_changes(
            [*sample.labels(first_run), *(HARMLESS for _ in sample.harmless)],
            answers_of(self.first, as_served=False),
            answers_of(self.other, as_served=True),
            evading=sample.is_evading,
            matched=answers_of(self.other, as_served=False),
            names=sample.class_names(first_run),
        )
        return rule.find_harms(replace(changes, one_answer=ignores_text), self.allowance)

    def _rows_needed(self, gain: Difference | None) -> int | None:
        """Return about how many rows would show a gain or loss of this size, if this sample does not."""
        if gain is None or gain.significant:
            return None
        rows = len(self.summariser.sample)
        if abs(gain.value) >= _USUAL_DIFFERENCE / 2:
            return max(rows + 1, rows_to_narrow(gain, rows, abs(gain.value)))
        needed = rows_to_show(_USUAL_DIFFERENCE)
        return needed if needed > rows else None

    def _under_threat(self, threat: str, fair: Sequence[str]) -> ThreatComparison:
        attacks = [attack for attack in self.summariser.threats[threat] if attack in fair]
        return ThreatComparison(worst_case_accuracy=self._worst_case(attacks, overflow=threat != ADDED_WORDS))

    def _under_attack(self, attack: str, is_compared: bool) -> AttackComparison:
        first, other = self.first, self.other
        found = AttackComparison()
        if other.distances(attack).size:  # Only a transformer has them.
            found.embedding_distance = difference(first.distances(attack), other.distances(attack))
        if self.summariser.is_quick:  # Each model met the attack with other rows left.
            return found
        found.transfer_accuracy = difference(first.right_on_first(attack), other.right_on_first(attack))
        if is_compared:
            common = self.summariser.common_rows
            found.accuracy = difference(first.standing(attack), other.standing(attack))
            found.relative_success = relative_change(
                (first.fooled(attack), first.tried(attack)), (other.fooled(attack), other.tried(attack))
            )
            found.success_on_common_rows = difference(first.fooled(attack)[:, common], other.fooled(attack)[:, common])
        return found
