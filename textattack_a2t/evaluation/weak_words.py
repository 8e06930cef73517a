"""The words whose edit fools a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from textattack_a2t.bridge.records import Record, Swap
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.engine.candidates import Label
from textattack_a2t.engine.text import Text
from textattack_a2t.evaluation.results import Result
from textattack_a2t.evaluation.sample import Sample
from textattack_a2t.options.kinds import TEXT_KINDS
from textattack_a2t.report.summary import WeakWord

_LISTED = 30
_REPLACEMENTS_LISTED = 3


def weak_words(seeds: Sequence[Result], sample: Sample, training_rows: TableDataset | None) -> list[WeakWord]:
    """Rank the words that the examples which fool a model have edited. A row counts if it does for any seed.

    The weakest word is the one whose edit alone was enough on the most rows.
    """
    edited: dict[str, set[int]] = defaultdict(set)
    enough: dict[str, set[int]] = defaultdict(set)
    replacements: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        for example, _ in seed.failures:
            swaps = example.record.edits()
            words = set()
            for swap in word_swaps(example.record):
                for word in words_of([swap.old]):
                    words.add(word)
                    edited[word].add(example.row)
                    replacements[word][swap.new] += 1
            if len(words) == 1 and len(word_swaps(example.record)) == len(swaps):
                enough[words.pop()].add(example.row)

    right_rows = [row for row in range(len(sample)) if any(seed.measured.clean.right[row] for seed in seeds)]
    occurs: dict[str, set[int]] = {word: set(rows) for word, rows in edited.items()}
    for row in right_rows:
        for word in words_of(sample.texts[row]) & occurs.keys():
            occurs[word].add(row)

    ranked = sorted(edited, key=lambda word: (-len(enough[word]), -len(edited[word]), len(occurs[word]), word))[
        :_LISTED
    ]
    labels = _training_labels(ranked, training_rows) if training_rows is not None else {}
    return [
        WeakWord(
            word=word,
            rows=len(occurs[word]),
            edited=len(edited[word]),
            enough=len(enough[word]),
            replacements=[new for new, _ in replacements[word].most_common(_REPLACEMENTS_LISTED)],
            training_labels=labels.get(word),
        )
        for word in ranked
    ]


def word_swaps(record: Record) -> list[Swap]:
    """Return an example's edits of single words, which leaves out insertions and disguises of the whole text."""
    return [swap for swap in record.edits() if swap.old.strip() and swap.kind not in TEXT_KINDS]


def words_of(texts: Iterable[str]) -> set[str]:
    """Return the distinct words of some texts, in lower case."""
    return {word.lower() for word in Text.split(list(texts)).words}


def label_name(label: Label, names: Sequence[str] | None) -> str:
    """Name a class, or the labels that hold for a row of a multi-label model."""
    numbers = [number for number, holds in enumerate(label) if holds] if isinstance(label, tuple) else [label]
    return ", ".join(names[number] if names else str(number) for number in numbers) or "none"


def _training_labels(words: Sequence[str], rows: TableDataset) -> dict[str, dict[str, int]]:
    """Count, for each word, the training rows of each label in which it occurs."""
    counts: dict[str, Counter[str]] = {word: Counter() for word in words}
    for row in rows.rows:
        for word in words_of(row.texts) & counts.keys():
            counts[word][label_name(row.label, rows.label_names)] += 1
    return {word: dict(by_label.most_common()) for word, by_label in counts.items()}
