"""The stage of `harden` that makes the shield."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from textattack_a2t.bridge.processes import Processes
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.function import single
from textattack_a2t.hardening.rows import Parts
from textattack_a2t.shield import building
from textattack_a2t.shield.calibration import HeldOut
from textattack_a2t.shield.standalone import Predict, Shield, Text
from textattack_a2t.training.broad import is_harmful


def draft(victim: Victim, decision: Decision, dataset: TableDataset, processes: Processes) -> Shield:
    """Return a shield that knows the rows' words and which of them move the model. It is not calibrated yet."""
    texts = [single(columns) for columns in dataset.texts]
    return Shield(processes.on_main(lambda: building.draft_shield(_predict(victim), decision, texts).data))


def make(victim: Victim, decision: Decision, parts: Parts, max_clean_cost: float, folder: Path) -> None:
    """Make the shield for a model, calibrate it on the tuning rows if there are any, and write it to a folder."""
    predict = _predict(victim)
    rough = building.draft_shield(predict, decision, [single(columns) for columns in parts.training.texts])
    held_out = _held_out(parts, decision)
    building.write_shield(building.finish_shield(rough, predict, decision, held_out, max_clean_cost), folder)


def most_questions(parts: Parts, decision: Decision) -> int:
    """Return how many texts `make` sends to the model at most."""
    return building.most_questions(decision, _held_out(parts, decision))


def _held_out(parts: Parts, decision: Decision) -> HeldOut | None:
    """Return the tuning rows as a shield takes them: for a filter, with 1 for a harmful row and 0 for another."""
    if not parts.tuning:
        return None
    labels = parts.tuning.labels
    if decision.evaded:
        labels = [int(is_harmful(label, decision.evaded)) for label in labels]
    return HeldOut([single(columns) for columns in parts.tuning.texts], labels)


def _predict(victim: Victim) -> Predict:
    """Return a model as the function from texts to probabilities that a shield stands in front of."""

    def predict(texts: Sequence[Text]) -> np.ndarray:
        return victim.probabilities([victim.clip((text,) if isinstance(text, str) else tuple(text)) for text in texts])

    return predict
