"""From what was measured on each row to each model's figures in the summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from textattack_a2t.bridge.records import Record, Swap
from textattack_a2t.comparison.statistics import Estimate, estimate
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.engine.text import Text
from textattack_a2t.escapes import revealed
from textattack_a2t.evaluation import threats
from textattack_a2t.evaluation.confidence import hinders
from textattack_a2t.evaluation.exports import example_id
from textattack_a2t.evaluation.results import Clean, Example, Measured, Result
from textattack_a2t.evaluation.sample import HARMFUL, Sample
from textattack_a2t.evaluation.weak_classes import weak_classes
from textattack_a2t.evaluation.weak_words import weak_words
from textattack_a2t.report.summary import (
    ADDED_WORDS,
    AttackSummary,
    ModelSummary,
    OwnThreshold,
    RunSummary,
    UnderAttack,
    UnderThreat,
)

_SWAPS_LISTED = 10
_NOT_TRIED = ("skipped", "not_run")


@dataclass(frozen=True)
class Seeds:
    """The results of one model's seeds. Its arrays are [seeds, rows]."""

    results: Sequence[Result]
    is_first: bool  # Whether this is the model that the others are compared with.
    is_quick: bool

    @property
    def measured(self) -> list[Measured]:
        """What was found while each seed was attacked."""
        return [result.measured for result in self.results]

    @property
    def ignores_text(self) -> bool:
        """Whether any seed gives one answer to everything."""
        return any(result.ignores_text for result in self.results)

    @cached_property
    def right(self) -> np.ndarray:
        """Whether the model is right on each clean row."""
        return self.of_clean(lambda clean: clean.right)

    @property
    def false_positives(self) -> np.ndarray:
        """Whether the model flags each harmless row."""
        return self.of_clean(lambda clean: np.array(clean.answers.harmless) == HARMFUL)

    @property
    def aopc(self) -> np.ndarray:
        """The AOPC of each row that was explained."""
        return np.array([one.aopc for one in self.measured])

    def of_clean(self, pick: Callable[[Clean], np.ndarray]) -> np.ndarray:
        """Stack one of the clean measurements over the seeds."""
        return np.array([pick(one.clean) for one in self.measured])

    def records(self, attack: str) -> list[Record]:
        """Return every seed's records of an attack."""
        return [record for one in self.measured for record in one.attacks[attack].records]

    def fooled(self, attack: str) -> np.ndarray:
        """Return whether an attack on the model itself succeeded on each row."""
        return np.array([record.succeeded for record in self.records(attack)]).reshape(self.right.shape)

    def tried(self, attack: str) -> np.ndarray:
        """Return whether each row was attacked."""
        tried = [record.outcome not in _NOT_TRIED for record in self.records(attack)]
        return np.array(tried).reshape(self.right.shape)

    def standing(self, attack: str) -> np.ndarray:
        """Return whether each row is right and withstood an attack, and in the quick mode all before it too."""
        names = list(self.measured[0].attacks)
        counted = names[: names.index(attack) + 1] if self.is_quick else [attack]
        return self.right & ~np.any([self.fooled(name) for name in counted], axis=0)

    def failures(self, attacks: Iterable[str], *, overflow: bool = True) -> list[list[Example]]:
        """Return for each seed the examples of these attacks that fool it, whichever model they were found against."""
        names = set(attacks)
        return [
            [
                one
                for one, _ in result.failures
                if one.attack in names and (overflow or not threats.overflows(one.record))
            ]
            for result in self.results
        ]

    def withstood(self, attacks: Iterable[str], *, overflow: bool = True) -> np.ndarray:
        """Return whether each row is right, and none of `failures` is an example of it. Its mean is the worst case."""
        left = self.right.copy()
        for seed, examples in enumerate(self.failures(attacks, overflow=overflow)):
            left[seed, [example.row for example in examples]] = False
        return left

    def right_on_first(self, attack: str) -> np.ndarray:
        """Return whether the model is right on each example that an attack found against the very first run."""
        # That run is wrong on all of them, which says nothing of its fellow seeds.
        results = self.results[1:] if self.is_first and len(self.results) > 1 else self.results
        return _stacked([result.transfer.right_on_first.get(attack) for result in results])

    def distances(self, attack: str) -> np.ndarray:
        """Return how far each of those examples moves the model's [CLS] vector."""
        return _stacked([result.transfer.distances.get(attack) for result in self.results])


@dataclass(frozen=True)
class Summariser:
    """Turns the results of an evaluation into each model's summary."""

    results: Sequence[Result]
    sample: Sample
    attacks: Mapping[str, AttackSummary]
    trained_on: Mapping[str, set[str]]  # By model, the attacks whose candidates it was trained on.
    judge_boundary: float | None  # The score under which the judge flags an example.
    training_rows: TableDataset | None
    is_quick: bool

    @cached_property
    def models(self) -> dict[str, Seeds]:
        """Each model's results, by its name."""
        names = list(dict.fromkeys(result.measured.run.name for result in self.results))
        return {
            name: Seeds([one for one in self.results if one.measured.run.name == name], name == names[0], self.is_quick)
            for name in names
        }

    @cached_property
    def threats(self) -> dict[str, list[str]]:
        """Each threat's attacks."""
        return threats.grouped({name: attack.kinds for name, attack in self.attacks.items()})

    @cached_property
    def common_rows(self) -> np.ndarray:
        """Whether every run is right on each row."""
        return np.all([result.measured.clean.right for result in self.results], axis=0)

    def overflow_may_hide(self, attacks: Iterable[str]) -> bool:
        """Return whether these attacks try overflow beside something else, which a worst case of 0 would hide."""
        kinds = {kind for name in attacks for kind in self.attacks[name].kinds}
        return threats.can_overflow(kinds) and kinds != {threats.PAD_OVERFLOW}

    def summarise(self, name: str) -> ModelSummary:
        """Return one model's figures, without its comparison with the first."""
        seeds = self.models[name]
        first_seed = seeds.measured[0]
        withstood = seeds.withstood(self.attacks)
        classes = weak_classes(seeds.results, withstood, self.sample)
        without_overflow = None
        if self.overflow_may_hide(self.attacks):
            without_overflow = estimate(seeds.withstood(self.attacks, overflow=False))
        domains = first_seed.clean.domains_right
        flagged = {domain: estimate(domain_flagged(seeds, domain)) for domain in domains}
        return ModelSummary(
            runs=[self._describe(one) for one in seeds.measured],
            clean_accuracy=_of_sample(seeds.right),
            worst_case_accuracy=_of_sample(withstood),
            worst_case_without_overflow=without_overflow,
            ignores_text=seeds.ignores_text,
            false_positive_rate=estimate(seeds.false_positives),
            misspelt_false_positive_rate=estimate(seeds.of_clean(lambda clean: clean.misspelt_flagged)),
            own_threshold=_at_own_threshold(seeds),
            attacks={attack: self._under_attack(name, attack) for attack in self.attacks},
            threats={threat: self._under_threat(seeds, threat) for threat in self.threats},
            other_domains={domain: estimate(domain_right(seeds, domain)) for domain in domains},
            other_false_positive_rates={domain: rate for domain, rate in flagged.items() if rate},
            aopc=estimate(seeds.aopc),
            weak_words=weak_words(seeds.results, self.sample, self.training_rows),
            rules=first_seed.rules,
            classes=classes,
            classes_missed=0 if self.sample.is_evading else len(self.sample.class_names(first_seed.run)) - len(classes),
            against_first=None,
        )

    def _describe(self, measured: Measured) -> RunSummary:
        run = measured.run
        training = {key: run.training.get(key) for key in ("attack", "adversarial_mode", "random_seed")}
        return RunSummary(
            source=run.location,
            weights_sha256=measured.weights_sha256,
            training=training if run.training else None,
            gradients=measured.has_gradients,
            threshold=measured.clean.decision.threshold,
            saturated_rows=measured.clean.saturated,
            rows_without_scores=measured.clean.label_only,
            kind=measured.kind,
            can_train=measured.can_train,
            shield=str(run.shield.path) if run.shield else None,
            class_names=self.sample.class_names(run),
            reused_rows=sum(attacked.reused for attacked in measured.attacks.values()),
        )

    def _under_threat(self, seeds: Seeds, threat: str) -> UnderThreat:
        attacks = self.threats[threat]
        overflow = threat != ADDED_WORDS
        shortest: list[Example] = []  # Of each fooled row of each seed, the example with the fewest edits.
        for examples in seeds.failures(attacks, overflow=overflow):
            longest_first = sorted(examples, key=lambda one: -words_changed(one.record))
            shortest += {example.row: example for example in longest_first}.values()
        shown = min(shortest, key=lambda one: (words_changed(one.record), _length(one.record)), default=None)
        return UnderThreat(
            attacks=attacks,
            worst_case_accuracy=_of_sample(seeds.withstood(attacks, overflow=overflow)),
            median_edits=_median([words_changed(one.record) for one in shortest]),
            median_characters=_median([_length(one.record) for one in shortest]),
            example_id=shown and example_id(self.results[shown.found_on].measured.run, shown.attack, shown.record),
        )

    def _under_attack(self, model: str, attack: str) -> UnderAttack:
        seeds = self.models[model]
        fooled, tried = seeds.fooled(attack), seeds.tried(attack)
        records = seeds.records(attack)
        attacked = [record for record in records if record.outcome not in _NOT_TRIED]
        examples = [record for record in records if record.succeeded]
        swaps = Counter(_listed(swap) for record in examples for swap in record.swaps)
        scores = _judge_scores(seeds, attack)
        flagged = None
        if scores is not None and self.judge_boundary is not None:
            flagged = estimate(scores < self.judge_boundary, fooled)
        return UnderAttack(
            trained_on=attack in self.trained_on[model],
            saturated=any(hinders(one.clean, self.attacks[attack]) for one in seeds.measured),
            accuracy=_of_sample(seeds.standing(attack)),
            success=estimate(fooled, tried),
            success_on_common_rows=None if self.is_quick else estimate(fooled[:, self.common_rows]),
            rows_attacked=len(attacked),
            outcomes=dict(Counter(record.outcome for record in records)),
            queries=_mean([record.queries for record in attacked]),
            screens=_mean([record.screens for record in attacked]),
            seconds_per_row=_mean([record.seconds for record in attacked]),
            words_changed=_mean([words_changed(record) for record in examples]),
            share_of_words_changed=_mean([words_changed(record) / _editable_words(record) for record in examples]),
            transfer_accuracy=estimate(seeds.right_on_first(attack)),
            embedding_distance=estimate(seeds.distances(attack)),
            judge_score=None if scores is None else estimate(scores, fooled),
            meaning_changed=flagged,
            commonest_swaps=[(old, new, count) for (old, new), count in swaps.most_common(_SWAPS_LISTED)],
        )


def domain_right(seeds: Seeds, domain: str) -> np.ndarray:
    """Return whether each seed is right on each sampled row of another domain."""
    return seeds.of_clean(lambda clean: clean.domains_right[domain])


def domain_flagged(seeds: Seeds, domain: str) -> np.ndarray:
    """Return whether each seed flags each harmless row of another domain."""
    return seeds.of_clean(lambda clean: clean.domains_flagged[domain])


def words_changed(record: Record) -> int:
    """Return how many words an example swaps, deletes or adds."""
    if record.swaps and all(swap.kind for swap in record.swaps):
        return record.words_changed
    # The swaps of TextAttack's searches leave out the words that they insert.
    before, after = (Text.split(list(texts.values())).words for texts in (record.original, record.perturbed))
    return max(record.words_changed, Levenshtein.distance(before, after))


def _editable_words(record: Record) -> int:
    """Return the number of words, at least 1, that the edited columns had at first."""
    edited = [text for column, text in record.original.items() if text != record.perturbed[column]]
    return max(1, len(Text.split(edited).words))


def _length(record: Record) -> int:
    """Return the characters in an example."""
    return sum(map(len, record.perturbed.values()))


def _listed(swap: Swap) -> tuple[str, str]:
    """Return a swap as it is counted and shown: in lower case, unless case or hidden characters are the edit."""
    shown = revealed(swap.old, swap.new, swap.kind)
    is_plain = shown == swap.new and swap.new.lower() != swap.old.lower()
    return swap.old.lower(), shown.lower() if is_plain else shown


def _judge_scores(seeds: Seeds, attack: str) -> np.ndarray | None:
    """Return the judge's score of each row's example, with NaN where there is none. None if nothing was judged."""
    rows = []
    for one in seeds.measured:
        attacked = one.attacks[attack]
        if attacked.judge_scores is None:
            return None
        rows.append([attacked.judge_scores.get(record.index, np.nan) for record in attacked.records])
    return np.array(rows, float)


def _at_own_threshold(seeds: Seeds) -> OwnThreshold | None:
    """Return a model's figures at its own threshold, or None if the evaluation kept that one."""
    if all(one.clean.own_answers is None for one in seeds.measured):
        return None
    return OwnThreshold(
        recall=_of_sample(seeds.of_clean(lambda clean: np.array(clean.served_answers.sample) == HARMFUL)),
        false_positive_rate=_of_sample(
            seeds.of_clean(lambda clean: np.array(clean.served_answers.harmless) == HARMFUL)
        ),
    )


def _stacked(arrays: Sequence[np.ndarray | None]) -> np.ndarray:
    """Stack one array for each seed. If any seed has none, the result has no rows."""
    if any(array is None for array in arrays):
        return np.zeros((len(arrays), 0))
    return np.array(arrays)


def _of_sample(values: np.ndarray) -> Estimate:
    """Estimate a share of rows of which there is at least one."""
    found = estimate(values)
    assert found is not None
    return found


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


def _median(values: Sequence[float]) -> float | None:
    return float(np.median(values)) if values else None
