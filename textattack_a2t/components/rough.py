"""The cheaper stand-ins for an attack's models that `a2t-turbo` searches with."""

import copy
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import torch
from textattack import Attack
from textattack.shared import logger

from textattack_a2t.components.constraints import SentenceSimilarity
from textattack_a2t.engine.approximation import Unavailable, approximation
from textattack_a2t.engine.scheduler import Service
from textattack_a2t.engine.victim import Columns, Victim

_told: WeakSet[Any] = WeakSet()  # Searches whose user has had the warning.


class Rough:
    """`predict` is None if the victim has no cheaper form."""

    def __init__(self, attack: Attack, victim: Victim) -> None:
        self._search, self._victim = attack.search_method, victim
        self.constraints = list(map(_roughly, attack.constraints))
        self.predict: Service | None = None
        try:
            self._context, self.predict = approximation(attack.goal_function.model.model), self._predict
        except Unavailable as reason:
            self._warn(f"The model cannot be quantised, since {reason}. a2t-turbo goes on in the model's precision.")

    def warn_of_error(self) -> None:
        self._warn("In fewer bits the model's answers are far off on some rows. a2t-turbo searches those exactly.")

    def _predict(self, rows: list[Columns]) -> Sequence[torch.Tensor]:
        with self._context():
            return self._victim.predict(rows)

    def _warn(self, message: str) -> None:
        if self._search not in _told:
            _told.add(self._search)
            logger.warning(message)


def _roughly(constraint: Any) -> Any:
    if type(constraint) is not SentenceSimilarity:
        return constraint
    rough = copy.copy(constraint)
    try:
        rough._encoder = constraint._encoder.approximate()
    except Unavailable:
        return constraint
    return rough
