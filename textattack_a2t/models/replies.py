"""The shapes in which libraries and services answer. `reader.py` decides what the numbers in them mean."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np
import torch

from textattack_a2t.models.libraries import is_instance

ClassKey = str | int  # A class's name or number.
_ROW_KEYS = ("probs", "probabilities", "scores", "logits")  # Where a reply with a label may hold all its scores.


class Reply(NamedTuple):
    """What a model says of one text.

    The form is "label" for an answer alone, "number" for the score of the second of two classes, "best" for an answer
    with its own score, and "scores" for scores by class, with or without an answer.
    """

    form: Literal["label", "number", "best", "scores"]
    scores: dict[ClassKey, float]
    label: ClassKey | None = None


def entries_of(batch: Any) -> list[Any] | None:
    """Return a batch's reply as a list with an entry for each text, or None if it has no such shape."""
    if is_instance(batch, "pandas", "DataFrame"):
        return batch.to_dict("records")
    batch = _plain(batch)
    if isinstance(batch, Mapping):
        return _entries_of_columns({name: _plain(column) for name, column in batch.items()})
    if isinstance(batch, str | bytes) or not isinstance(batch, Iterable):
        return None
    if isinstance(batch, tuple) and len(batch) == 2 and _are_fasttext_labels(batch[0]):
        return [{"labels": labels, "scores": scores} for labels, scores in zip(*batch, strict=True)]
    return list(batch)


def parse_reply(entry: Any, *, integers_are_scores: bool) -> Reply | None:
    """Return one text's entry as a `Reply`, or None if it has no known shape or a score that is not finite."""
    try:
        reply = _parse(entry, integers_are_scores)
    except (TypeError, ValueError, LookupError, OverflowError):
        return None
    is_empty = reply.form != "label" and not reply.scores
    return None if is_empty or not all(map(math.isfinite, reply.scores.values())) else reply


def is_fraction(entry: Any) -> bool:
    """Return whether an entry is a bare float. Where one is, an integer beside it is a score too, as JSON writes it."""
    return isinstance(_plain(entry), float)


def _parse(entry: Any, integers_are_scores: bool) -> Reply:
    entry = _plain(entry)
    if isinstance(entry, str | bool) or (isinstance(entry, Integral) and not integers_are_scores):
        return Reply("label", {}, _class_key(entry))
    if isinstance(entry, Real):
        return Reply("number", {1: float(entry)})
    if isinstance(entry, Mapping):
        return _parse_mapping(entry)
    if is_instance(entry, "pandas", "Series"):
        return _parse_mapping(entry.to_dict())
    if len(entry) == 1:
        return _parse(entry[0], integers_are_scores=True)
    if all(isinstance(item, Mapping) for item in entry):
        return Reply("scores", _by_class([item["label"] for item in entry], [item["score"] for item in entry]))
    return Reply("scores", dict(enumerate(map(float, entry))))


def _parse_mapping(entry: Mapping[Any, Any]) -> Reply:
    if "labels" in entry and "scores" in entry:  # A zero-shot pipeline's, and fastText's.
        scores = _by_class(entry["labels"], entry["scores"])
        return Reply("best", scores, next(iter(scores))) if len(scores) == 1 else Reply("scores", scores)
    if "label" in entry:
        return _parse_labelled(entry)
    known = {name: _plain(score) for name, score in entry.items() if score is not None}  # OpenAI leaves some null.
    mixes_verdicts_and_scores = len({isinstance(score, bool) for score in known.values()}) > 1
    if mixes_verdicts_and_scores or "score" in known:
        raise ValueError("its keys are fields, and not classes")
    return Reply("scores", _by_class(list(known), list(known.values())))


def _parse_labelled(entry: Mapping[Any, Any]) -> Reply:
    """Parse an entry that names its answer, and may give its score or, as vLLM does, every score."""
    label = None if entry["label"] is None else _class_key(entry["label"])
    for key in _ROW_KEYS:
        if key in entry:
            reply = _parse(entry[key], integers_are_scores=True)
            return reply._replace(label=label) if reply.form == "scores" else reply
    if label is None:
        raise ValueError("it has no answer")
    if "score" in entry:
        return Reply("best", {label: float(entry["score"])}, label)
    return Reply("label", {}, label)


def _by_class(labels: Sequence[Any], scores: Sequence[Any]) -> dict[ClassKey, float]:
    by_class = {_class_key(label): float(score) for label, score in zip(labels, scores, strict=True)}
    if len(by_class) < len(labels):
        raise ValueError("it names a class twice")
    return by_class


def _class_key(label: Any) -> ClassKey:
    """Return a label as a class number if it is one or is spelt LABEL_n, and otherwise as a name."""
    label = _plain(label)
    if isinstance(label, float) and label.is_integer():
        label = int(label)
    if isinstance(label, int):
        return int(label) if label >= 0 else str(label)
    if not isinstance(label, str):
        raise TypeError("it is no label")
    numbered = re.fullmatch(r"LABEL_(\d+)", label)
    return int(numbered[1]) if numbered else label.strip().removeprefix("__label__")


def _entries_of_columns(columns: dict[Any, Any]) -> list[Any] | None:
    """Turn a list of scores for each label, as Detoxify gives, into a mapping for each text."""
    are_lists = all(
        isinstance(column, list | tuple) or is_instance(column, "pandas", "Series") for column in columns.values()
    )
    if not are_lists or len(set(map(len, columns.values()))) != 1:
        return None
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _are_fasttext_labels(labels: Any) -> bool:
    """Return whether this is a list of labels for each text, as the first half of fastText's reply is."""
    if not isinstance(labels, list | tuple):
        return False
    return all(isinstance(row, list | tuple) and all(isinstance(label, str) for label in row) for row in labels)


def _plain(value: Any) -> Any:
    """Return an array or a tensor as lists and Python numbers, and anything else as it is."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic | torch.Tensor) else value
