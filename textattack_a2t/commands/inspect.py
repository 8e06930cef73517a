"""`textattack eval` and `textattack peek-dataset`: TextAttack's own, on data and models that we load."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import torch
from textattack import DatasetArgs, ModelArgs
from textattack.commands import eval_model_command, peek_dataset_command
from textattack.datasets import Dataset
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper
from textattack.shared import AttackedText, logger

from textattack_a2t.commands import flags, inputs
from textattack_a2t.data.cells import integer_of
from textattack_a2t.errors import at_least
from textattack_a2t.escapes import visible
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import flags_of, options_from
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.overrides import replaced

_FLAGS = flags_of(DataOptions)
_SAMPLE_ROWS = 1000


class EvalModelCommand(eval_model_command.EvalModelCommand):
    """Give a model's accuracy on some rows, with no attack."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        """Run the command. The parent calls `test_model_on_dataset` for the model that is named, or for its zoo."""
        self._options = options_from(DataOptions, flags.take(args, _FLAGS))
        super().run(args)

    def test_model_on_dataset(self, args: Any) -> None:
        """Log one model's accuracy or, for a regression, its correlations."""
        data = inputs.read_data(args, self._options)
        model = inputs.load_named_model(args, ModelOptions(), data.task)
        dataset = data.matched(model.classes)
        if _needs_thresholds(model.wrapper, dataset):
            rows = dataset[: None if args.num_examples == -1 else args.num_examples]
            _log_accuracy(model.wrapper, rows, args.batch_size)
            return
        # The parent loads both itself, and has no argument for either.
        with (
            replaced(ModelArgs, "_create_model_from_args", lambda _: model.wrapper),
            replaced(DatasetArgs, "_create_dataset_from_args", lambda _: dataset),
        ):
            super().test_model_on_dataset(args)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        eval_model_command.EvalModelCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "eval", EvalModelCommand(), _FLAGS)


def _outputs(wrapper: ModelWrapper, rows: Sequence[Any]) -> torch.Tensor:
    outputs = wrapper([AttackedText(texts).tokenizer_input for texts, _ in rows])
    return torch.as_tensor(outputs).detach().cpu().reshape(len(rows), -1)


def _needs_thresholds(wrapper: ModelWrapper, dataset: Dataset) -> bool:
    """Tell whether the model is multi-label or has one logit. The parent would misread either."""
    rows = dataset[:_SAMPLE_ROWS]
    if all(isinstance(label, tuple) for _, label in rows):
        return bool(rows)
    is_regression = isinstance(wrapper, HuggingFaceModelWrapper) and wrapper.model.config.problem_type == "regression"
    is_binary = not is_regression and all(integer_of(label) in (0, 1) for _, label in rows)
    return is_binary and _outputs(wrapper, rows[:1]).numel() == 1


def _log_accuracy(wrapper: ModelWrapper, rows: Sequence[Any], batch_size: int) -> None:
    """Log the share of rows on which exactly their own labels fire."""
    at_least(1, num_examples=len(rows), batch_size=batch_size)
    outputs = torch.cat([_outputs(wrapper, rows[i : i + batch_size]) for i in range(0, len(rows), batch_size)])
    are_logits = isinstance(wrapper, HuggingFaceModelWrapper) or outputs.min() < 0 or outputs.max() > 1
    fired = outputs > (0 if are_logits else 0.5)
    labels = torch.stack([torch.as_tensor(label).reshape(-1) == 1 for _, label in rows])
    right = int((fired == labels).all(1).sum())
    logger.info(f"Correct {right}/{len(rows)} ({right / len(rows):.2%})")


class PeekDatasetCommand(peek_dataset_command.PeekDatasetCommand):
    """Show a data set's size, lengths and labels."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        """Run the command."""
        options = options_from(DataOptions, flags.take(args, _FLAGS))
        dataset = inputs.read_data(DatasetArgs(**vars(args)), options).matched(None)
        # The parent loads the data itself, and has no argument for it.
        with replaced(DatasetArgs, "_create_dataset_from_args", lambda _: dataset):
            super().run(args)
        if dataset.label_names:
            names = (f"{number} is {name}" for number, name in enumerate(dataset.label_names))
            logger.info(visible(f"Labels: {', '.join(names)}."))

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        peek_dataset_command.PeekDatasetCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "peek-dataset", PeekDatasetCommand(), _FLAGS)
