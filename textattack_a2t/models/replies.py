"""From whatever a served model says of a text to a row of scores."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from textattack_a2t.data.cells import key_of
from textattack_a2t.engine.victims.function import are_probabilities
from textattack_a2t.errors import A2TError

Scores = dict[str | int, float]  # By a class's name or number.


class Replies:
    """The first replies settle what the classes and the scores are, and later ones must agree."""

    def __init__(self, name: str, first: Sequence[Any]) -> None:
        self.name = name
        self._scalar = any(isinstance(reply, float) for reply in first)  # Then 1 is a score, as JSON may write it.
        self._first = list(map(self._scores, first))
        self.partial = any(len(scores) < 2 or scores.keys() != self._first[0].keys() for scores in self._first)
        values = np.array([value for scores in self._first for value in scores.values()])
        self.are_shares = bool((abs(values - 0.5) <= 0.5 + 1e-6).all())
        self.classes: list[str | int] = []

    def settle(self, names: Sequence[str] | None, in_data: Sequence[str], more: Iterable[Any] = ()) -> None:
        """`names` set the order. A model that gives only its best classes may have more, which the data may name."""
        seen = {one for scores in (*self._first, *map(self._scores, more)) for one in scores}
        if all(isinstance(one, int) for one in seen):
            count = len(names or in_data) if self.partial else 0
            self.classes = list(range(max(2, count, *(int(one) + 1 for one in seen))))
            return
        own, listed = {key_of(one): one for one in seen}, {key_of(one): one for one in names or in_data}
        if own.keys() == listed.keys() or (self.partial and own.keys() < listed.keys()):
            own = listed | own
        self.classes = [own[key] for key in (listed if names and own.keys() == listed.keys() else sorted(own))]
        if len(self.classes) < 2:
            raise A2TError(f"{self.name} names only the class {self.classes[0]!r}. Name all with --label-names.")

    @property
    def sum_to_one(self) -> bool:
        return self.partial or are_probabilities(np.array([list(scores.values()) for scores in self._first]))

    def rows(self, replies: Sequence[Any], *, shares: bool, rivals: bool) -> np.ndarray:
        places = {key_of(one): place for place, one in enumerate(self.classes)}
        rows = np.full((len(replies), len(places)), np.nan)
        for row, scores in zip(rows, map(self._scores, replies), strict=True):
            for one, score in scores.items():
                if (place := places.get(key_of(one))) is None:
                    raise A2TError(
                        f"{self.name} answers with the class {one!r}, which is not among {self.classes!r:.200}. "
                        "Name all with --label-names."
                    )
                row[place] = score
            if missing := len(row) - len(scores):
                if not (shares and rivals and self.partial):
                    raise A2TError(f"{self.name} gives {len(scores)} scores for {len(row)} classes. Make it give all.")
                rest = max(0, 1 - sum(scores.values())) / missing
                if missing > 1 and rest > min(scores.values()) + 0.01:
                    raise A2TError(
                        f"{self.name} gives the score of only a class that is not its best. Make it give all."
                    )
                row[np.isnan(row)] = rest if missing == 1 else min(rest, 0.999 * min(scores.values()))
        if shares and not (abs(rows - 0.5) <= 0.5 + 1e-6).all():
            raise A2TError(f"{self.name} first gave scores from 0 to 1, and now others. Make it give probabilities.")
        if shares and rivals and not are_probabilities(rows):
            raise A2TError(
                f"The scores of {self.name} do not always add up to 1. If several may hold, give --multi-label."
            )
        return rows

    def _scores(self, reply: Any) -> Scores:
        try:
            reply = reply.tolist() if hasattr(reply, "tolist") else reply
            scores = _scores(float(reply) if self._scalar and isinstance(reply, int) else reply)
            if scores and np.isfinite(list(scores.values())).all():
                return scores
        except (TypeError, ValueError, LookupError):
            pass
        raise A2TError(
            f"{self.name} answers a text with {reply!r:.120}. Make it give a row of finite scores, a list of "
            '{"label", "score"}, or a label.'
        )


def _scores(reply: Any) -> Scores:
    if isinstance(reply, str | Integral):
        return {_class(reply): 1.0}
    if isinstance(reply, Real):  # The probability of the second of two classes.
        return {0: 1 - float(reply), 1: float(reply)} if 0 <= float(reply) <= 1 else {}
    if isinstance(reply, Mapping):
        if "label" in reply:
            return {_class(reply["label"]): float(reply.get("score", 1))}
        return {_class(name): float(score) for name, score in reply.items()}
    if all(isinstance(item, Mapping) for item in reply):
        return {_class(item["label"]): float(item["score"]) for item in reply}
    if len(reply) == 1:
        return _scores(reply[0] if isinstance(reply[0], list | str) else float(reply[0]))
    return dict(enumerate(map(float, reply)))


def _class(label: Any) -> str | int:
    if isinstance(label, Integral) and int(label) >= 0:
        return int(label)
    return int(number[1]) if (number := re.fullmatch(r"LABEL_(\d+)", str(label))) else str(label)
