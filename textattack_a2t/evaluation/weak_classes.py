"""How each class of the sample fares under attack."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from textattack_a2t.comparison.statistics import estimate
from textattack_a2t.engine.candidates import Label
from textattack_a2t.evaluation.results import Result
from textattack_a2t.evaluation.sample import Sample
from textattack_a2t.evaluation.weak_words import label_name
from textattack_a2t.report.summary import ClassSummary


def weak_classes(seeds: Sequence[Result], withstood: np.ndarray, sample: Sample) -> list[ClassSummary]:
    """Describe each class that has a row in the sample, the weakest under attack first.

    Args:
        withstood: [seeds, rows]: whether the model is right on a row and no example fools it.
    """
    run = seeds[0].measured.run
    labels = sample.labels(run)
    right = np.array([seed.measured.clean.right for seed in seeds])
    wrong_answers = _wrong_answers(seeds, sample)
    classes = []
    for number, name in enumerate(sample.class_names(run)):
        has_class = np.array([_holds(label, number) for label in labels])
        clean, worst = estimate(right[:, has_class]), estimate(withstood[:, has_class])
        if clean and worst:
            turns_into = Counter(answer for row, answer in wrong_answers if has_class[row])
            classes.append(
                ClassSummary(
                    name=name,
                    rows=int(has_class.sum()),
                    clean_accuracy=clean,
                    worst_case_accuracy=worst,
                    turns_into=dict(turns_into.most_common()),
                )
            )
    return sorted(classes, key=lambda one: (one.worst_case_accuracy.value, -one.rows, one.clean_accuracy.value))


def _holds(label: Label, number: int) -> bool:
    """Return whether a row with this label belongs to a class."""
    return bool(label[number]) if isinstance(label, tuple) else label == number


def _wrong_answers(seeds: Sequence[Result], sample: Sample) -> list[tuple[int, str]]:
    """Return each distinct pair of a row and the name of an answer that an example of it gets."""
    pairs = {
        (example.row, label_name(answer, sample.class_names(seed.measured.run)))
        for seed in seeds
        for example, answer in seed.failures
    }
    return sorted(pairs)
