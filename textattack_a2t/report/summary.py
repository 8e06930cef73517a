"""The figures of a robustness report, as types, to and from summary.json.

Shares run from 0 to 1, and what was not measured is None. Under --evade, every accuracy is the recall of the harmful
rows. A field with a default is one that earlier releases did not write.
"""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter

from textattack_a2t.comparison.rule import ALLOWANCE, Harm, Outcome
from textattack_a2t.comparison.statistics import Difference, Estimate, RelativeChange

FORMAT = "textattack-a2t/robustness"
VERSION = 1

# The threats, as `ModelSummary.threats` names them. An attack that mixes several is a threat of its own, named as in
# "misspelling and Unicode", and one that fits none is OTHER.
SYNONYMS = "synonyms"
REWORDING = "careful rewording"
MISSPELLING = "misspelling"  # Typos, digits, splits and mixed case.
ANY_LETTER = "any letter"
WHOLE_TEXT = "whole-text disguise"
UNICODE = "Unicode"
ADDED_WORDS = "added words"
OVERFLOW = "overflow"
PADDING = "padding"  # ADDED_WORDS and OVERFLOW together. A page shows those two instead.
OTHER = "other"


@dataclass(kw_only=True)
class Goal:
    """The goal's flags, as they were given."""

    evade: str | int | list[str | int] | None = None
    threshold: float | None = None
    false_positive_rate: float | None = None


@dataclass(kw_only=True)
class Settings:
    """What the run was asked to do."""

    num_examples: int
    random_seed: int
    quick: bool
    query_budget: int | None
    time_limit: float | None
    aopc_rows: int
    attack_columns: list[str]
    judge: str | None
    aim: Goal = field(default_factory=Goal)
    judge_finds: str | None = None  # What the judge can flag, such as "contradictions". It vouches for no example.
    max_clean_cost: float = ALLOWANCE
    rows_were_learnt: bool = False  # The first model may have learnt the rows, so no clean cost is given.
    max_characters: int | None = None
    matched_false_positive_rate: float | None = None  # The first model's, if the others' thresholds were set to it.


@dataclass(kw_only=True)
class Data:
    """A data set, and the sample of it that was used."""

    name: str
    sha256: str
    rows: int
    unlabelled: int
    row_ids: list[int]
    columns: list[str] = field(default_factory=list)
    label_names: list[str] | None = None
    harmless_rows: int = 0  # Under --evade, those on which false positives were counted.


@dataclass(kw_only=True)
class AttackSummary:
    """What an attack is made of."""

    recipe: str
    search: str | None = None
    kinds: list[str] = field(default_factory=list)  # Of edit.
    black_box: bool
    replaced: dict[str, str]  # In a baseline's variant: each part that was replaced, and what stands in for it.
    assets: dict[str, Any]
    query_budget: int | None
    parts: str
    word_lists_sha256: str
    models_sha256: list[str]
    limits_sha256: str
    words_with_candidates: float | None
    words_that_pass: float | None = None
    made_for_english: bool = False
    unheeded: list[str] = field(default_factory=list)  # Limits that were given, and that a baseline has no part for.


@dataclass(kw_only=True)
class RunSummary:
    """One seed of a model."""

    source: str
    weights_sha256: str | None
    training: dict[str, Any] | None  # From its training record: `attack`, `adversarial_mode` and `random_seed`.
    gradients: bool = True
    threshold: float | None = None  # None where the likeliest class is the answer.
    saturated_rows: float = 0.0
    rows_without_scores: float = 0.0
    kind: str | None = None  # As `Model.kind`.
    can_train: bool = False
    shield: str | None = None  # The folder of the shield that it stood behind.
    class_names: list[str] = field(default_factory=list)  # What the labels and outputs of its examples stand for.
    reused_rows: int = 0  # Attacked rows that were taken from an earlier run's progress.


@dataclass(kw_only=True)
class UnderAttack:
    """One model under one attack."""

    trained_on: bool
    saturated: bool = False
    accuracy: Estimate
    success: Estimate | None
    success_on_common_rows: Estimate | None
    rows_attacked: int
    outcomes: dict[str, int]
    queries: float | None
    screens: float | None
    seconds_per_row: float | None
    words_changed: float | None  # Swapped, deleted or added.
    share_of_words_changed: float | None
    transfer_accuracy: Estimate | None
    embedding_distance: Estimate | None
    judge_score: Estimate | None
    meaning_changed: Estimate | None  # The share that the judge flagged: only what `Settings.judge_finds` names.
    commonest_swaps: list[tuple[str, str, int]]


@dataclass(kw_only=True)
class UnderThreat:
    """One model under all the attacks of one threat. Medians are over the fooled rows' shortest examples."""

    attacks: list[str]
    worst_case_accuracy: Estimate
    median_edits: float | None  # Words swapped, deleted or added.
    median_characters: float | None = None  # The whole example's length.
    example_id: str | None = None  # The `id` of a short example, to show what the threat looks like.


@dataclass(kw_only=True)
class WeakWord:
    """A word whose edit fools the model. Counts are of the sample's rows that the model gets right."""

    word: str
    rows: int  # Those in which it occurs.
    edited: int  # Those that were fooled by an example that edits it.
    enough: int  # Those that were fooled by editing this word alone.
    replacements: list[str]  # The commonest first.
    training_labels: dict[str, int] | None = None  # By label, the training rows in which it occurs.


@dataclass(kw_only=True)
class Rule:
    """A common edit, replayed on rows other than those on which it was found."""

    old: str | None  # None if words are added.
    new: str
    place: Literal["word", "start", "end"]
    found: int  # The rows on which an attack made this edit.
    rows: int  # The other rows that it applies to, all of which the model gets right.
    flipped: int
    flip_rate: Estimate


@dataclass(kw_only=True)
class ClassSummary:
    """One class of the sample."""

    name: str
    rows: int
    clean_accuracy: Estimate
    worst_case_accuracy: Estimate
    turns_into: dict[str, int]  # By the answer that an attack led to, the rows; the commonest first.


@dataclass(kw_only=True)
class OwnThreshold:
    """A model at its own threshold, where the report's other figures are at the first model's false-positive rate."""

    recall: Estimate
    false_positive_rate: Estimate


@dataclass(kw_only=True)
class AttackComparison:
    """A model less the first, under one attack."""

    accuracy: Difference | None = None
    relative_success: RelativeChange | None = None
    success_on_common_rows: Difference | None = None
    transfer_accuracy: Difference | None = None
    embedding_distance: Difference | None = None


@dataclass(kw_only=True)
class ThreatComparison:
    """A model less the first, under one threat."""

    worst_case_accuracy: Difference | None


@dataclass(kw_only=True)
class Comparison:
    """A model less the first, on the same rows. `outcome` is the verdict of `comparison.rule`."""

    outcome: Outcome = "unclear"
    harms: list[Harm] = field(default_factory=list)
    gain: Difference | None = None  # The change in the worst case that `outcome` rests on. None if no attack is fair.
    gain_attacks: list[str] = field(default_factory=list)  # The attacks of `gain`.
    gain_is_without_overflow: bool = False
    rows_needed: int | None = None  # If `gain` is not significant: about how many rows would show one of its size.
    clean_accuracy: Difference | None  # None if the rows were learnt, as are the changes in false positives.
    worst_case_accuracy: Difference | None  # Over `compared_attacks`.
    worst_case_without_overflow: Difference | None = None
    compared_attacks: list[str] = field(default_factory=list)  # Those whose scoring neither model saturates.
    unseen_worst_case_accuracy: Difference | None = None  # Over `unseen_attacks`.
    unseen_attacks: list[str] = field(default_factory=list)  # Those of the compared that neither model trained on.
    false_positive_rate: Difference | None = None
    misspelt_false_positive_rate: Difference | None = None
    threats: dict[str, ThreatComparison] = field(default_factory=dict)
    attacks: dict[str, AttackComparison]
    other_domains: dict[str, Difference | None]
    other_false_positive_rates: dict[str, Difference | None] = field(default_factory=dict)
    aopc: Difference | None


@dataclass(kw_only=True)
class ModelSummary:
    """All that was measured on one model, as a mean over its seeds."""

    runs: list[RunSummary]
    clean_accuracy: Estimate
    worst_case_accuracy: Estimate
    worst_case_without_overflow: Estimate | None = None  # None unless overflow was tried beside another threat.
    ignores_text: bool = False  # It gives one answer to everything, so that no attack can move it.
    false_positive_rate: Estimate | None = None
    misspelt_false_positive_rate: Estimate | None = None  # On harmless rows with some words misspelt at random.
    own_threshold: OwnThreshold | None = None
    attacks: dict[str, UnderAttack]
    threats: dict[str, UnderThreat] = field(default_factory=dict)
    other_domains: dict[str, Estimate | None]  # None for a file with no harmful rows.
    other_false_positive_rates: dict[str, Estimate] = field(default_factory=dict)  # On other domains' harmless rows.
    aopc: Estimate | None
    weak_words: list[WeakWord] = field(default_factory=list)  # The weakest first, as in the next two.
    rules: list[Rule] = field(default_factory=list)
    classes: list[ClassSummary] = field(default_factory=list)
    classes_missed: int = 0  # The model's classes that have no row in the sample.
    against_first: Comparison | None

    @property
    def shown_threats(self) -> dict[str, UnderThreat]:
        """The threats, with padding as its two parts and not also as their total."""
        is_split = ADDED_WORDS in self.threats or OVERFLOW in self.threats
        return {name: under for name, under in self.threats.items() if name != PADDING or not is_split}


@dataclass(kw_only=True)
class SampleSize:
    """Whether the sample is large enough to compare models on."""

    rows: int
    smallest_difference: float  # The smallest true difference that so many rows usually show.
    wanted_difference: float  # The gate's bar, or else 10 points.
    rows_needed: int  # To show that one.
    is_enough: bool


@dataclass(kw_only=True)
class GateCheck:
    """One bar of the gate, and whether the last model cleared it."""

    name: str
    passed: bool
    message: str


@dataclass(kw_only=True)
class Summary:
    """The content of summary.json. The first of `models` is the one that the others are compared with."""

    format: str = FORMAT
    version: int = VERSION
    command: str | None
    packages: dict[str, str]
    device: str
    seconds: float | None = None
    settings: Settings
    data: Data
    other_domains: dict[str, Data]
    evaded: str | None = None  # The label of --evade, or its labels joined into one name.
    sample_size: SampleSize | None = None  # None if nothing is compared.
    attacks: dict[str, AttackSummary]
    untried_threats: list[str] = field(default_factory=list)
    models: dict[str, ModelSummary]
    notes: list[str] = field(default_factory=list)  # What the run did that is no cause for doubt, such as reusing rows.
    warnings: list[str] = field(default_factory=list)
    verdict: list[str] = field(default_factory=list)
    gate: list[GateCheck] = field(default_factory=list)

    @property
    def measure(self) -> str:
        """What the accuracies are called: on rows that are all harmful, accuracy is recall."""
        return "accuracy" if self.evaded is None else "recall"

    def to_json(self) -> dict[str, Any]:
        """Return the summary as plain values."""
        return _as_lists(asdict(self))

    @staticmethod
    def from_json(values: Any) -> "Summary":
        """Read a summary of this release or an earlier one. Raise `ValueError` if it is not one."""
        return TypeAdapter(Summary).validate_python(values)


def _as_lists(value: Any) -> Any:
    """Replace every tuple with a list, as reading the JSON back would."""
    if isinstance(value, dict):
        return {key: _as_lists(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_lists(item) for item in value]
    return value
