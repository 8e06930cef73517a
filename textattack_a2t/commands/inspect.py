"""`textattack eval` and `textattack peek-dataset`: TextAttack's own, on data that we read."""

from argparse import Namespace
from typing import Any
from unittest.mock import patch

from textattack import DatasetArgs, ModelArgs
from textattack.commands import eval_model_command, peek_dataset_command

from textattack_a2t.commands import flags, inputs


class EvalModelCommand(eval_model_command.EvalModelCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        self._flags = flags.take(args, flags.DATA)
        super().run(args)

    def test_model_on_dataset(self, args: Any) -> None:
        match_labels = inputs.read_data(args, self._flags, check_hub=False)
        wrapper = inputs.load_model(args)
        # The parent loads both itself, and has no argument for either.
        with (
            patch.object(ModelArgs, "_create_model_from_args", return_value=wrapper),
            patch.object(DatasetArgs, "_create_dataset_from_args", return_value=match_labels(wrapper)),
        ):
            super().test_model_on_dataset(args)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        eval_model_command.EvalModelCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "eval", EvalModelCommand(), flags.DATA)


class PeekDatasetCommand(peek_dataset_command.PeekDatasetCommand):
    @flags.reporting
    def run(self, args: Namespace) -> None:
        ours = flags.take(args, flags.DATA)
        dataset = inputs.read_data(DatasetArgs(**vars(args)), ours, check_hub=False)(None)
        with patch.object(DatasetArgs, "_create_dataset_from_args", return_value=dataset):
            super().run(args)

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        peek_dataset_command.PeekDatasetCommand.register_subcommand(main_parser)
        flags.extend(main_parser, "peek-dataset", PeekDatasetCommand(), flags.DATA)
