"""Adversarial training, as a TextAttack trainer."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import textattack
import torch
from textattack.datasets import Dataset
from textattack.models.wrappers import ModelWrapper

from textattack_a2t import __version__
from textattack_a2t.attacks import catalog
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.plans import keep_windows
from textattack_a2t.training import adapters, output
from textattack_a2t.training.args import TrainingArgs, completed
from textattack_a2t.training.checks import check_trainer
from textattack_a2t.training.folder import check_inputs, claimed, open_run
from textattack_a2t.training.run import Run
from textattack_a2t.training.state import FIRST_REVISION, check_agreement, identity_of, revision_of
from textattack_a2t.training.steps import FastSteps
from textattack_a2t.training.updates import reseed
from textattack_a2t.training.workers import Workers


class Trainer(FastSteps):
    """Clean epochs, then adversarial ones. With no attack, all are clean.

    Takes the arguments of `textattack.Trainer`, and calls the same public methods for a subclass to override.
    """

    def __init__(
        self,
        model_wrapper: ModelWrapper,
        task_type: str = "classification",
        attack: textattack.Attack | None = None,
        train_dataset: Dataset | None = None,
        eval_dataset: Dataset | None = None,
        training_args: textattack.TrainingArgs | None = None,
    ) -> None:
        args = training_args or TrainingArgs()
        super().__init__(model_wrapper, task_type, attack, train_dataset, eval_dataset, args)

    def train(self) -> None:
        args, workers, model = completed(self.training_args), Workers(), self.model_wrapper.model
        args.mixed_precision = args.mixed_precision or os.environ.get("ACCELERATE_MIXED_PRECISION", "no")
        workers.warn_if_alone()
        self._revision = workers.on_main(lambda: revision_of(args))
        if self.attack and self._revision == FIRST_REVISION:
            keep_windows(self.attack)
        check_trainer(self, args, workers.size)
        identity, record = identity_of(self, args, workers.size), self._record(args)
        check_agreement(workers.gather([identity]))
        workers.on_main(lambda: check_inputs(args, [record["base_model"], *record["assets"].values()]))
        folder = Path(args.output_dir)
        with ExitStack() as stack:
            workers.on_main(lambda: stack.enter_context(claimed(folder)))
            state = workers.on_main(lambda: open_run(args, identity, record, self._revision))
            stack.enter_context(output.logging_to(folder, is_main=workers.is_main))
            if len(getattr(model, "hf_device_map", ())) <= 1:  # A model that is spread over devices stays so.
                model.to(workers.device)
                if self.attack and workers.device.type == "cuda":
                    self.attack.cuda_()
            reseed(args.random_seed, "adapter")
            adapted = stack.enter_context(adapters.lora(model, args.lora_rank))
            stack.enter_context(_checkpointing(model, args.gradient_checkpointing))
            stack.callback(self._tidy)
            Run(self, args, workers, record, adapted).run(state)

    def _tidy(self) -> None:
        self._mode = None
        self.model_wrapper.model.eval().zero_grad()
        if self.attack:
            self.attack.clear_cache()

    def _record(self, args: Any) -> dict[str, Any]:
        """What training_args.json and the model cards say."""
        attack, model = self.attack, self.model_wrapper.model
        return {
            **vars(args),
            "attack": attack and (getattr(args, "attack", None) or catalog.name_of(attack)),
            "assets": assets_of(attack) if attack else {},
            "word_lists_sha256": attack and fingerprints.of_word_lists(attack),
            "base_model": getattr(model, "name_or_path", None) or type(model).__name__,
            "training_rows": len(self.train_dataset),
            "textattack_a2t": __version__,
        }


@contextmanager
def _checkpointing(model: torch.nn.Module, wanted: bool) -> Iterator[None]:
    if not wanted or model.is_gradient_checkpointing:
        yield
        return
    model.gradient_checkpointing_enable({"use_reentrant": False})  # The other kind gives no gradients at the inputs.
    try:
        yield
    finally:
        model.gradient_checkpointing_disable()
