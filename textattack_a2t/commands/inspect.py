"""`textattack eval` and `textattack peek-dataset`: TextAttack's own, on data that we read."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

import torch
from textattack import DatasetArgs, ModelArgs
from textattack.commands import eval_model_command, peek_dataset_command
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from textattack.shared import AttackedText, logger

from textattack_a2t.commands import flags, inputs
from textattack_a2t.data.cells import integer_of
from textattack_a2t.errors import at_least

_SAMPLE_ROWS = 1000


class EvalModelCommand(eval_model_command.EvalModelCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        self._flags = flags.take(args, flags.DATA)
        super().run(args)

    def test_model_on_dataset(self, args: Any) -> None:
        data = inputs.read_data(args, self._flags, check_hub=False)
        wrapper = inputs.load_model(args, self._flags, data.task)
        dataset = data.matched(wrapper)
        if _needs_thresholds(wrapper, dataset):
            _log_accuracy(wrapper, dataset[: None if args.num_examples == -1 else args.num_examples], args.batch_size)
            return
        # The parent loads both itself, and has no argument for either.
        with (
            patch.object(ModelArgs, "_create_model_from_args", return_value=wrapper),
            patch.object(DatasetArgs, "_create_dataset_from_args", return_value=dataset),
        ):
            super().test_model_on_dataset(args)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        eval_model_command.EvalModelCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "eval", EvalModelCommand(), flags.DATA)


def _outputs(wrapper: ModelWrapper, rows: Sequence[Any]) -> torch.Tensor:
    outputs = wrapper([AttackedText(texts).tokenizer_input for texts, _ in rows])
    return torch.as_tensor(outputs).detach().cpu().reshape(len(rows), -1)


def _needs_thresholds(wrapper: ModelWrapper, dataset: Dataset) -> bool:
    """The parent takes one output for a regression, and several for rival classes."""
    rows = dataset[:_SAMPLE_ROWS]
    if all(isinstance(label, tuple) for _, label in rows):
        return bool(rows)
    task = getattr(getattr(getattr(wrapper, "model", None), "config", None), "problem_type", None)
    binary = task != "regression" and all(integer_of(label) in (0, 1) for _, label in rows)
    return binary and _outputs(wrapper, rows[:1]).numel() == 1


def _log_accuracy(wrapper: ModelWrapper, rows: Sequence[Any], batch_size: int) -> None:
    """A row with several labels is right if just those fire."""
    at_least(1, num_examples=len(rows), batch_size=batch_size)
    outputs = torch.cat([_outputs(wrapper, rows[i : i + batch_size]) for i in range(0, len(rows), batch_size)])
    logits = isinstance(wrapper, HuggingFaceModelWrapper) or outputs.min() < 0 or outputs.max() > 1
    labels = torch.stack([torch.as_tensor(label).reshape(-1) == 1 for _, label in rows])
    right = int(((outputs > (0 if logits else 0.5)) == labels).all(1).sum())
    logger.info(f"Correct {right}/{len(rows)} ({right / len(rows):.2%})")


class PeekDatasetCommand(peek_dataset_command.PeekDatasetCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        ours = flags.take(args, flags.DATA)
        dataset = inputs.read_data(DatasetArgs(**vars(args)), ours, check_hub=False).matched(None)
        with patch.object(DatasetArgs, "_create_dataset_from_args", return_value=dataset):
            super().run(args)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        peek_dataset_command.PeekDatasetCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "peek-dataset", PeekDatasetCommand(), flags.DATA)
