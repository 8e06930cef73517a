"""A loaded model, of whatever kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.data.labels import Classes
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.scheduler import now
from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.models.identity import Identity
from textattack_a2t.models.victims import victim_of

Kind = Literal["folder", "wrapper", "function", "estimator", "pipeline", "service", "setfit", "onnx"]


class Meter(Protocol):
    """The account that is kept of a model for which each text costs something."""

    @property
    def rejected(self) -> int:
        """The number of texts that the model would not score."""

    def announce_cost(self, texts: float) -> None:
        """Tell the user that this many texts may be sent."""

    def finish(self) -> None:
        """Tell the user what was sent, and drop what was kept in case the run was cut off."""


@dataclass(eq=False)
class Model:
    """A classifier that is ready to be attacked. `load_model` makes one from anything that a user may give."""

    wrapper: ModelWrapper  # For TextAttack's recipes and goal functions.
    name: str  # Safe to show: it never holds a service's key.
    kind: Kind
    classes: Classes
    identify: Callable[[], Identity] = field(repr=False)
    can_train: bool = False  # Whether `wrapper.model` is a torch model that gives the answers.
    location: str | None = None  # The folder or hub id of a transformers model that was loaded from one.
    meter: Meter | None = None  # A service has one.

    @cached_property
    def victim(self) -> Victim:
        """The model as the engine asks it. It follows changes to the weights, but not to the tokenizer."""
        return victim_of(self.wrapper)

    @cached_property
    def identity(self) -> Identity:
        """What the model was when this was first read. Hashing reads every weight, so it is done only on demand."""
        return self.identify()

    @property
    def rejected(self) -> int:
        """The number of edited texts that a service would not score, and that were passed over."""
        return self.meter.rejected if self.meter else 0

    def probabilities(self, texts: Sequence[Input]) -> np.ndarray:
        """Return [texts, classes] probabilities. A text that a service rejects gets a row of NaN."""
        if not len(texts):
            return np.zeros((0, self.classes.size or 0))
        return self.victim.probabilities(self._rows(texts))

    def probabilities_again(self, texts: Sequence[Input]) -> np.ndarray:
        """Return probabilities from the model itself, and never from a service's stored answers."""
        logits = now(self.victim.predict_again(self._rows(texts)))
        return Decision(self.victim.multi_label).probabilities(logits)

    def announce_cost(self, texts: float) -> None:
        """Before a run on a service, tell the user that up to this many texts may be sent."""
        if self.meter:
            self.meter.announce_cost(texts)

    def finish(self) -> None:
        """After a whole run on a service, say what was sent and drop the answers that were kept for resuming."""
        if self.meter:
            self.meter.finish()

    def _rows(self, texts: Sequence[Input]) -> list[Columns]:
        """Return texts as the victim takes them, less any part that the model never reads."""
        return [self.victim.clip((text,) if isinstance(text, str) else tuple(text)) for text in texts]
