"""What a training run is given: its settings, its model and rows, and what `harden` adds to those."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textattack.datasets import Dataset

from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.objective import Editor
from textattack_a2t.training.steps import FastSteps
from textattack_a2t.training.workers import Workers

# From the broad mode's editor, the model in training and the original model, to the editor that is used.
EditorWrapper = Callable[[Editor, TransformerVictim, TransformerVictim], Editor]


@dataclass(frozen=True)
class Stage:
    """What makes a run one stage of a longer piece of work.

    Attributes:
        title: The stage's name on the progress bar.
        decision: How the model is served, if not by its likeliest class. The broad mode defends its evaded labels,
            and keeps its threshold's false-positive rate.
        calibration_rows: Where there are no evaluation rows, those to calibrate on in place of the training rows.
        wrap_editor: Adds to the broad mode's edits.
        identity: What else a resumed run must share, by the name under which a difference is reported.
        record: More entries for training_args.json and the model's card.
    """

    title: str
    decision: Decision | None = None
    calibration_rows: Dataset | None = None
    wrap_editor: EditorWrapper | None = None
    identity: Mapping[str, Any] = field(default_factory=dict)
    record: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    """One run, checked and ready to start.

    Attributes:
        trainer: Holds the model, the attack and the rows, and takes the steps that a subclass may override.
        record: The content of training_args.json.
        adapted: The PEFT model whose adapter is saved beside the merged weights, if there is one.
        stage: None for a run that stands alone.
    """

    trainer: FastSteps
    args: TrainingArgs
    workers: Workers
    record: dict[str, Any]
    adapted: Any = None
    stage: Stage | None = None

    @property
    def folder(self) -> Path:
        """The run's output folder."""
        return Path(self.args.output_dir)

    @property
    def clean_epochs(self) -> int:
        """How many epochs come before the adversarial ones. With no attack, that is all of them."""
        return self.args.num_clean_epochs if self.trainer.attack else self.args.num_epochs

    def is_adversarial(self, epoch: int) -> bool:
        """Return whether the epoch with this number, from 1, trains on more than the clean rows."""
        return epoch > self.clean_epochs
